/* The passive end. It polls busily while a client is connected. */
#pragma once

#include "cli/perf/request.h"

/* Fills in the port, if the address has none. */
void server_listen(SOCKADDR_INET *address);

/* Serves one connection after another, until a client has had its last. */
void server_run(void);

/*
 * The two ends of a copy. The sender sends the file in pieces and then an empty one; the receiver
 * answers with an empty one once the file has its name. The first to fail prints why.
 */
#pragma once

#include "switch.h"

#define LONGEST_PIECE (1 << 20)

bool send_file(const char *path, const SOCKADDR_IN *receiver, ULONG piece_size);

/* Closes the listener. */
bool receive_file(const char *path, SOCKET listener);

/* False for an error, which is printed if it is the first. */
bool went_well(const char *step, int error);

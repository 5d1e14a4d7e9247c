/*
 * The fork server, which saves each run of a sweep the loading of the program and the start of its
 * sanitizers. If $PINION_FORK_SERVER names a socket, the program stops in the library's first
 * constructor, and forks one run at a time. The first starts at once; each later one is forked
 * ahead, and waits for a request.
 *
 * A request is the run's changes to the environment: "NAME=VALUE" or "NAME", each ending in a null
 * byte. It carries one descriptor, for the run's output. The server answers twice for each run.
 */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/types.h>

#define FORK_SERVER_VARIABLE "PINION_FORK_SERVER"

enum {
    FORK_REQUEST_SIZE = 8192
};

/* Room for the descriptor that a request carries. */
union fork_request_rights {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

struct fork_answer {
    pid_t process; /* leads a process group; stays a zombie until the next request */
    bool has_ended;
    int wait_status;
};

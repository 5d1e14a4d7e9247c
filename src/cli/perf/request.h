/* NDK calls, taken to their outcome. One that fails ends the command. */
#pragma once

#include <pinion.h>
#include <wskndk.h>

struct perf_request {
    KEVENT done;
    NTSTATUS status;
    NDK_OBJECT_HEADER *object;
};

/* Returns the context for one of the two routines that follow it. */
struct perf_request *request_begin(struct perf_request *request);
VOID on_completed(PVOID request, NTSTATUS status);
VOID on_created(PVOID request, NTSTATUS status, NDK_OBJECT_HEADER *object);

/* The outcome of a call that has returned `status`. */
NTSTATUS request_outcome(struct perf_request *request, NTSTATUS status);

void require_success(const char *what, NTSTATUS status);
void close_object(void *object);

#define CALL(object, slot, ...) ((object)->Dispatch->slot(object, ##__VA_ARGS__))

/* Gives the outcome, and leaves a failure to the caller. */
#define TRY(object, slot, ...)                                                                     \
    ({                                                                                             \
        struct perf_request request_;                                                              \
        request_outcome(                                                                           \
            &request_, CALL(object, slot, ##__VA_ARGS__, on_completed, request_begin(&request_))); \
    })

#define REQUEST(object, slot, ...) require_success(#slot, TRY(object, slot, ##__VA_ARGS__))

/* Gives the new object. */
#define CREATE(parent, slot, ...)                                                                  \
    ({                                                                                             \
        struct perf_request request_;                                                              \
        require_success(                                                                           \
            #slot,                                                                                 \
            request_outcome(&request_, CALL(parent, slot, ##__VA_ARGS__, on_created,               \
                                            request_begin(&request_), (void *)&request_.object))); \
        (void *)request_.object;                                                                   \
    })

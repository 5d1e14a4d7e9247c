/* How a call's outcome, or an event, reaches the consumer. */
#pragma once

#include "ndk/object.h"

/* A request whose outcome is known without the peer. It may be the start of a larger structure. */
struct ndk_operation {
    struct ndk_object *object; /* its close waits for the routine, and cancels the request */
    NDK_FN_REQUEST_COMPLETION routine;
    PVOID context;
    NTSTATUS status;

    /*
     * Optional. Has the request's effect, as late as the consumer must expect it, under the
     * engine's lock. If `status` is a failure it only cleans up. It returns the outcome.
     */
    NTSTATUS (*finish)(struct ndk_operation *operation);

    NDK_FN_CREATE_COMPLETION create_routine; /* in place of `routine` */
    enum {
        ROUTE_OF_MACHINE,
        ROUTE_RETURN,
        ROUTE_CALLBACK
    } route; /* an injected failure chooses its own */
};

/* Asks for an injected failure. False, with the operation's status set, if there is one. */
bool operation_may_proceed(struct ndk_operation *operation);

/* Whether the consumer will run on before the operation is finished. */
bool operation_is_late(const struct ndk_operation *operation);

/* Completes it inline, early or late, and returns what the call is to return. Hold no lock. */
NTSTATUS operation_complete(struct ndk_operation *operation, size_t size);

/*
 * The same after `begin`, whose failure is returned at once. That runs under the engine's lock,
 * which an inline operation then keeps until it is finished.
 */
NTSTATUS operation_run(struct ndk_operation *operation, size_t size,
                       NTSTATUS (*begin)(struct ndk_operation *operation));

/* A create call. Set the first four members. */
struct ndk_creation {
    struct ndk_object *parent; /* NULL if the handle was bad */
    NDK_FN_CREATE_COMPLETION routine;
    PVOID context;
    void *output;

    struct ndk_operation operation; /* a failure in its status undoes the object */
    struct ndk_object *object;
};

/* False, with a finding, unless the arguments that all creates share are good. */
bool creation_is_valid(const struct ndk_creation *creation);

/* The new object for the caller to fill in, or NULL. Either way, creation_end comes next. */
void *creation_begin(struct ndk_creation *creation, const struct ndk_object_kind *kind);
NTSTATUS creation_end(struct ndk_creation *creation);

/* A callback that the engine asks for. It comes later, from the kernel's own thread. */
struct ndk_notice {
    struct ndk_object *object;
    const char *what;
    NDK_FN_REQUEST_COMPLETION routine; /* all but two kinds of callback have this type */
    PVOID context;
    void (*call)(struct ndk_notice *notice, NTSTATUS status); /* for those two */
    bool is_completion; /* it is owed even to an object that is closing */

    NTSTATUS status;
    unsigned due;
    struct ke_deferred work;
};

/* Under the engine's lock. Each time gives one callback, unless the object is closed first. */
void notice_raise(struct ndk_notice *notice, NTSTATUS status);

/* Calls that the consumer must not let overlap. */
struct ndk_turnstile {
    atomic_bool is_taken;
};

struct ndk_turn {
    struct ndk_object *object;
    struct ndk_turnstile *taken;
};

struct ndk_turnstile *turnstile_enter(struct ndk_turnstile *turnstile,
                                      const struct ndk_object *object);

static inline struct ndk_turn turn_begin(struct ndk_object *object, struct ndk_turnstile *turnstile)
{
    struct ndk_turn turn = {object, verifying() ? turnstile_enter(turnstile, object) : NULL};

    quick_take(object->lock);
    return turn;
}

/* The turn ends before the lock does, so that a call which this one has caused is no overlap. */
static inline void turn_end(const struct ndk_turn *turn)
{
    if (turn->taken)
        atomic_store_explicit(&turn->taken->is_taken, false, memory_order_release);
    quick_release(turn->object->lock);
}

/* Holds the engine's lock for the rest of the block, and reports an overlap. */
#define SERIALISED(object, turnstile)                                                              \
    SCOPED(struct ndk_turn, turn_end) = turn_begin(object, turnstile)

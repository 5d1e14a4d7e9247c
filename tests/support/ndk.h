/*
 * A small NDK consumer for the conformance tests. Each test runs once for each completion mode.
 * $PINION_TEST_LAYERS is added to every machine, so "nic0.link=NAME" runs them all on that link.
 */
#pragma once

#include <stdatomic.h>
#include <wskndk.h>

#include "support/ndk_link.h"
#include "support/test.h"

enum {
    QUEUE_DEPTH = 16,
    CQ_DEPTH = 64,
    MAX_SGE = 4,
    MAX_INLINE = 64,
    READ_LIMIT = 4,
    ALL_RIGHTS =
        NDK_MR_FLAG_ALLOW_REMOTE_READ | NDK_MR_FLAG_ALLOW_REMOTE_WRITE | NDK_MR_FLAG_RDMA_READ_SINK,
    REMOTE_OP_RIGHTS = NDK_OP_FLAG_ALLOW_REMOTE_READ | NDK_OP_FLAG_ALLOW_REMOTE_WRITE
};

#define NDK_CASE(name) cmocka_unit_test_teardown(name, stop_ndk)

/* An argument, which may have `*` in it, chooses tests by name. */
#define RUN_NDK_TESTS(...)                                                                         \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        int failures = 0;                                                                          \
        cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);                                         \
        while (next_completion_mode())                                                             \
            failures += cmocka_run_group_tests(tests, NULL, NULL);                                 \
        return failures;                                                                           \
    }

/* The calls that a callback has had. Any of the routines below takes one as its context. */
struct calls {
    atomic_int count;
    _Atomic NTSTATUS status;
    _Atomic(void *) object;
    _Atomic KIRQL irql;
};

VOID on_request(PVOID calls, NTSTATUS status);
VOID on_create(PVOID calls, NTSTATUS status, NDK_OBJECT_HEADER *object);
VOID on_close(PVOID calls);
VOID on_connect(PVOID calls, NDK_CONNECTOR *connector);
VOID on_disconnect_ex(PVOID calls, ULONG reason);

/* Zeroed, and good until the test ends. */
struct calls *new_calls(void);

/* Waits for the count, and returns the latest status. */
NTSTATUS await_calls(struct calls *calls, int count);

/* The count, once nothing is left to run. */
int settled_count(struct calls *calls);

/* Keeps the kernel's own thread busy between the two calls, so that nothing late happens. */
void hold_callbacks(void);
void release_callbacks(void);

/* The outcome of a call that has returned `status`, waiting for it if it pends. */
NTSTATUS outcome(NTSTATUS status, struct calls *calls);

#define CALL(object, slot, ...) ((object)->Dispatch->slot(object, ##__VA_ARGS__))

/* A request, to its outcome. */
#define REQUEST(object, slot, ...)                                                                 \
    ({                                                                                             \
        struct calls *calls_ = new_calls();                                                        \
        outcome(CALL(object, slot, ##__VA_ARGS__, on_request, calls_), calls_);                    \
    })

/* A create, to its outcome. The object is closed when the test ends, unless the test closes it. */
#define CREATE(output, parent, slot, ...)                                                          \
    ({                                                                                             \
        struct calls *calls_ = new_calls();                                                        \
        created(CALL(parent, slot, ##__VA_ARGS__, on_create, calls_, output), calls_, output);     \
    })
NTSTATUS created(NTSTATUS status, struct calls *calls, void *output);

/* Has the object closed when the test ends. */
void *adopt(void *object);
NTSTATUS begin_close(void *object, struct calls *calls);
void close_object(void *object);

struct side {
    NDK_PD *pd;
    NDK_CQ *cq; /* for the initiator queue */
    NDK_CQ *receive_cq;
    NDK_QP *qp; /* its context is the side */
    NDK_CONNECTOR *connector;
    struct calls notified, receive_notified, disconnected;
};

extern WSK_PROVIDER_NPI wsk;
extern WSK_PROVIDER_NDK_DISPATCH wsk_ndk;
extern NDK_ADAPTER *adapter;
extern struct side client, server;

bool next_completion_mode(void);
bool completes(const char *mode);

/* Boots `layers` and opens `adapter`. The second also connects `client` to `server`. */
void start_ndk(const char *layers);
void start_connected(const char *layers);
int stop_ndk(void **state);

NDK_ADAPTER *open_adapter(ULONG interface);
NDK_ADAPTER_INFO adapter_info(void);

/* Makes all of a side but its connector, keeping whatever it has already. */
void make_side(struct side *side, NDK_ADAPTER *owner);

SOCKADDR_INET socket_address(const char *ip, USHORT port);
USHORT port_of(const SOCKADDR_INET *address);

struct listener {
    NDK_LISTENER *object;
    SOCKADDR_INET address;
    struct calls events;
    int taken;
};

/* On a port of the provider's choice. */
struct listener *listen_on(NDK_ADAPTER *owner, const char *ip);

/* The connector of the listener's next event. */
NDK_CONNECTOR *next_connector(struct listener *listener);

/* The steps of a connection. The first creates the side's connector, on its QP's adapter. */
NTSTATUS begin_connect(struct side *side, NDK_ADAPTER *owner, const SOCKADDR_INET *to,
                       struct calls *calls);
NTSTATUS begin_accept(struct side *side, struct calls *calls);
NTSTATUS complete_connect(struct side *side);
void connect_sides(struct side *active, NDK_ADAPTER *owner, struct side *passive,
                   struct listener *listener);

/* Locked user memory, registered unless `pd` is NULL. All of it ends with the test. */
struct buffer {
    UCHAR *bytes;
    size_t length;
    PMDL mdl;
    NDK_MR *mr;
    UINT32 token; /* 0 once it is deregistered */
    NDK_LOGICAL_ADDRESS_MAPPING *lam;
};

struct buffer *new_buffer(NDK_PD *pd, size_t length, ULONG rights);
void deregister(struct buffer *buffer);
void build_lam(struct buffer *buffer);
void release_lam(struct buffer *buffer);

NDK_MR *new_mr(NDK_PD *pd);
NDK_MR *new_fast_mr(NDK_PD *pd, ULONG pages, BOOLEAN remote);
UINT32 privileged_token(NDK_PD *pd);

/* Fast-registers all of a buffer that has a mapping, at its own address, and returns the token. */
UINT32 fast_register(struct side *side, NDK_MR *mr, const struct buffer *buffer, ULONG flags);

#define SGE(buffer, offset, length)                                                                \
    (&(NDK_SGE){{.VirtualAddress = (buffer)->bytes + (offset)}, (ULONG)(length), (buffer)->token})
#define WHOLE(buffer) SGE(buffer, 0, (buffer)->length)

NDK_RESULT_EX next_result(NDK_CQ *cq);
void assert_no_result(NDK_CQ *cq);
#define assert_result(cq, expected) assert_status(next_result(cq).Status, expected)

/* Waits for the side's disconnect event, which names a failure if the link can tell of one. */
void assert_aborted(struct side *side);

/* The result of a side's next send or write, or else the refusal that follows it. */
NTSTATUS next_fate(struct side *side);

/* The client posts one request, and these return its fate. */
NTSTATUS write_to(const NDK_SGE *source, const void *address, UINT32 token);
NTSTATUS read_from(const NDK_SGE *sink, const void *address, UINT32 token);

/* An empty message, from the client to a receive that this posts. Both results are left. */
void send_empty(ULONG flags);

void pause_ms(unsigned milliseconds);

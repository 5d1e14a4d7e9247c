/* The plug-and-play manager's IRPs, and the pool in which drivers answer them. */
#pragma once

#include "io/pnp/pnp.h"

/* A minor function, and then designated initialisers for its parameters. */
#define PNP_REQUEST(minor, ...) (&(IO_STACK_LOCATION){.MinorFunction = (minor), __VA_ARGS__})

/* Sends the request to the top of the node's stack, and waits. */
IO_STATUS_BLOCK pnp_send(struct pnp_node *node, const IO_STACK_LOCATION *request);

/* The same for a change of state, which must reach the bus driver unless it may be vetoed. */
NTSTATUS pnp_send_change(struct pnp_node *node, const IO_STACK_LOCATION *request);

struct pnp_answer {
    struct pnp_node *node;
    UCHAR minor;
    void *data; /* NULL if there is none */
    size_t size;
    NTSTATUS status;
};

/* Sends a request that is answered with a block of pool. Anything else is a finding, and no data.
 */
struct pnp_answer pnp_ask(struct pnp_node *node, const IO_STACK_LOCATION *request);
struct pnp_answer pnp_answer_in(struct pnp_node *node, UCHAR minor, void *data);

/* Declares an answer that is freed when the block ends. */
void pnp_answer_free(const struct pnp_answer *answer);
#define SCOPED_ANSWER __attribute__((cleanup(pnp_answer_free))) struct pnp_answer

/* The text follows "the answer to IRP_MN_...". It stands where the driver allocated the answer. */
void report_answer(const struct pnp_answer *answer, const char *format, ...) PRINTF_LIKE(2);

/*
 * One call of a dispatch routine. It ends in two events, in either order and on any threads: the
 * routine returns, and completion passes its stack location. The second compares the two.
 */
#pragma once

#include "io/irp/irp.h"

/* NULL if the host has no memory; the call then goes unchecked. */
struct visit *visit_begin(struct io_irp *packet, PDRIVER_DISPATCH routine);

/* True if the routine gave a final status, though nobody completed the IRP. */
bool visit_returned(struct visit *visit, NTSTATUS status);

/* Completion leaves the current location. `begins_here` if IoCompleteRequest was called at it. */
void visits_completed(struct io_irp *packet, bool begins_here);

/* The dispatch routine that has the IRP now, or NULL. */
const void *visited_routine(const struct io_irp *packet);

/* Forgets the calls of an IRP that ends without passing them. */
void visits_drop(struct io_irp *packet);

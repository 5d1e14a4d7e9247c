/* What all of the I/O manager's files share. */
#pragma once

#include "ke/call.h"
#include "ke/object/process.h"

/* Guards this floor's lists and counts. It is recursive. Never call a driver or wait under it. */
extern pthread_mutex_t io_lock;

/* As DRIVER_CALLBACK; and what the routine allocates is that driver's to free before it unloads. */
#define DRIVER_ROUTINE(driver_object, what, routine)                                               \
    __attribute__((cleanup(ledger_restore_owner), unused)) const void *outer_owner =               \
        ledger_swap_owner(driver_object);                                                          \
    DRIVER_CALLBACK(what, routine)

/* Enters `body` in the ledger as `row`, and as an object with one reference. NULL: as neither. */
struct ke_object *open_counted(struct ledger_row *row, const struct _OBJECT_TYPE *type, void *body,
                               size_t length);

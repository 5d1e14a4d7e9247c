/* The application's process, as a test controls it. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

PINION_BEGIN_DECLS

/*
 * Ends the application's process and starts another, with a new id, to which the test's threads
 * then belong. Process-notify routines hear of both. User memory and open devices stay as they are.
 * On failure there is no new process: STATUS_INSUFFICIENT_RESOURCES, or the CreationStatus with
 * which a routine refused it. The threads then belong to the System process until the next call.
 */
NTSTATUS pinion_restart_process(void);

/*
 * Makes an event that is not set, as an application does in order to give a driver its handle. The
 * test waits for `event` with the kernel's routines, and may use it until it gives `handle` to
 * ZwClose. It is no leak to leave that to the shutdown.
 */
NTSTATUS pinion_create_event(EVENT_TYPE type, HANDLE *handle, PKEVENT *event);

/* Whether the range lies within one buffer from pinion_user_alloc. */
bool pinion_is_user_buffer(const void *address, size_t length);

/*
 * Until shutdown, pinion_user_free shows a secured buffer to `callback`, and frees it if it is then
 * secured no more. That is how a registration cache lets go of it. NULL takes the callback away.
 */
void pinion_on_secured_free(void (*callback)(void *buffer, size_t length));

PINION_END_DECLS

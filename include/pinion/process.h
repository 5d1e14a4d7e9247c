/* The application's process, as a test controls it. */
#pragma once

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

PINION_END_DECLS

/* Runs that cannot end. Each of these expects the scheduler's lock. */
#pragma once

#include "scheduler/thread.h"

/* No thread can ever run again. Ends the run with a finding, if that is certain and wanted. */
void stop_if_deadlocked(void);

/* Ends the run if the main thread has only waited or polled for too long, with nothing done. */
void stop_if_stalled(void);

/* How long that is. */
uint64_t patience_seconds(void);

/*
 * Whether a thread that only seems to poll may sleep for so long. That time must not use up
 * another thread's timeout, and does not count toward a hang.
 */
bool stuck_allow_guess(const struct scheduler_thread *self, uint64_t sleep);

/* Something has been completed or freed, which ends a stall, though not a rut. It needs no lock. */
void stuck_note_release(void);

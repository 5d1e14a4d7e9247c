/* Runs that cannot end. Each of these expects the scheduler's lock. */
#pragma once

#include <stdint.h>

/* No thread can ever run again. Ends the run with a finding, if that is certain and wanted. */
void stop_if_deadlocked(void);

/* Ends the run if the main thread has only waited or polled for too long, with nothing done. */
void stop_if_stalled(void);

/* How long that is. */
uint64_t patience_seconds(void);

/* Something has been completed or freed, so the run is not stalled. It needs no lock. */
void stuck_note_progress(void);

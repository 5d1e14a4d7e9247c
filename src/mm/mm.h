/* Starting and stopping the memory manager; and what its parts share. */
#pragma once

#include "ke/thread.h"
#include "verify/outside.h"

void mm_start(void);
void mm_stop(void);

/* Parts of mm_stop. */
void user_memory_stop(void);
void heap_watch_stop(void);

/* Whether this is code that Pinion called as a driver's. A test's own may do as it likes. */
static inline bool is_driver_running(void)
{
    return current_thread.driver_entry && !is_outside_driver;
}

/* Reports the function that has just been entered, if it overflows a kernel stack. */
void kernel_stack_check(void);

/* Has the free of the heap block around `address`, if there is one, checked for its holders. */
void heap_watch(const void *address);

/* Reports what a driver still has locked for a process that has ended. */
void locks_check_process_end(const struct ke_process *process);

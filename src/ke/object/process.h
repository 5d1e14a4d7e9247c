/* The objects behind PEPROCESS and PKTHREAD. */
#pragma once

#include "ke/object/object.h"

/* In both, the driver's pointer is to `header`. */
struct ke_process {
    struct ke_object object;
    DISPATCHER_HEADER header;
    HANDLE id;
    struct ke_process *older;
};

struct ke_thread_object {
    struct ke_object object;
    DISPATCHER_HEADER header;
    HANDLE id;
    bool is_system;
    _Atomic KPRIORITY priority;
};

/* Never NULL. A thread that Pinion did not start gets its object when it first asks. */
struct ke_process *this_process(void);
struct ke_thread_object *this_thread(void);

/* The process that a thread belongs to, whichever it is attached to. */
struct ke_process *process_of_thread(const struct ke_thread_object *thread);

/* On whose behalf the thread runs. */
struct ke_caller {
    struct ke_process *attached;
    KPROCESSOR_MODE mode;
};

struct ke_caller caller_become_system(void);
struct ke_caller caller_enter_from(KPROCESSOR_MODE mode);
void caller_restore(const struct ke_caller *outer);

/* The rest of the block runs in the System process, as loading and plug and play do on Windows. */
#define AS_SYSTEM() SCOPED(struct ke_caller, caller_restore) = caller_become_system()

/* The rest of the block serves a request from this mode. */
#define CALLED_FROM(mode) SCOPED(struct ke_caller, caller_restore) = caller_enter_from(mode)

/* For a routine that can fail: false if the host has no room for the thread's object. */
bool this_thread_prepare(void);

/* Processes and threads draw their ids from one series. */
HANDLE next_client_id(void);

/* `hook` hears that a process has ended, after the drivers' notify routines. */
void process_set_end_hook(void (*hook)(const struct ke_process *process));

/* False if the host is out of memory. */
bool processes_start(void);

/* Waits for system threads to end, and reports and ends those that do not. */
void system_threads_stop(void);

/* The ledger has been cleared, so each thread that remains needs a new object. */
void thread_objects_forget(void);

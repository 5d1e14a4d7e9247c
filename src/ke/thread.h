/* What the kernel knows of the calling thread. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

#include "ke/chain.h"
#include "scheduler/scheduler.h"

/* How many times over the thread has turned APCs off, in each way. */
struct ke_apc_regions {
    unsigned critical;
    unsigned guarded;
    unsigned mutexes;
};

static inline unsigned regions_depth(struct ke_apc_regions regions)
{
    return regions.critical + regions.guarded + regions.mutexes;
}

struct ke_thread {
    KIRQL irql;
    unsigned processor;
    KAFFINITY affinity; /* 0: any processor */
    bool has_processor; /* to itself */
    bool wants_lock;
    bool has_dpcs;
    bool hides_paged_pool;
    bool in_system_process;
    KPROCESSOR_MODE previous_mode;
    struct ke_process *attached; /* NULL while it runs in its own process */
    struct ke_apc_regions regions;
    struct callback_chain chain;          /* of the DPC or work that it is running */
    void (*evict)(const char *waits_for); /* ends a driver's system thread, and does not return */
    struct pinion_try *innermost_try;
    const char *callback;     /* what the innermost call to the driver is, if there is one */
    const void *driver_entry; /* the frame where Pinion called the driver, if it has */
};

extern _Thread_local struct ke_thread current_thread;

/* Change IRQL with no checks. Lowering may run DPCs. Raising returns the previous level. */
KIRQL irql_raise(KIRQL level);
void irql_lower(KIRQL level);

/* `hook` hears when a thread reaches DISPATCH_LEVEL, and when it has left it. */
void irql_set_hook(void (*hook)(bool raised));

/* A finding if the thread could be suspended while it holds the lock that it asks for. */
void require_apcs_disabled(void);

unsigned current_node(void);

/* Gives the calling thread a processor to itself, or takes that back. */
void processor_claim(void);
void processor_release(void);

/* Which processors the calling thread has and needs. */
struct scheduler_view processor_view(void);

/* Forgets what an aborted test left behind in the calling thread and the processors. */
void processors_reset(void);

/* Runs the DPCs that the calling thread has queued. It is at DISPATCH_LEVEL. */
void dpcs_run_own(void);
void dpcs_stop(void);

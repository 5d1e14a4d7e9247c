/* What an object has the framework do later, in a DPC or in a work item, now or at a time. */
#pragma once

#include "wdf/object/lock.h"

struct wdf_task {
    struct wdf_object *owner; /* NULL until it is initialised */
    wdf_hook *run;            /* gets the owner */
    bool is_passive;
    struct wdf_lock *lock; /* held around `run`, unless it is NULL */

    bool is_queued;
    bool is_stopped;
    unsigned running;
    KDPC dpc;
    struct ke_work work;
    bool has_used_timer;
    KTIMER timer;
    KDPC expiry;
};

void wdf_task_init(struct wdf_task *task, void *owner, wdf_hook *run, bool is_passive);

/* False if it is queued already, or stopped. A DPC may run at once, so hold no framework_lock for
 * one. */
bool wdf_task_queue(struct wdf_task *task);

/* True if a DPC was queued, and now will not run. */
bool wdf_task_dequeue(struct wdf_task *task);

/* Both return whether the timer was set. They may be called under framework_lock. */
bool wdf_task_set_timer(struct wdf_task *task, LONGLONG due, ULONG period_ms);
bool wdf_task_cancel_timer(struct wdf_task *task);

/* Waits until it is neither queued nor running. From the task itself, that is a finding. */
void wdf_task_flush(struct wdf_task *task);

/* Sees that it is never queued again, and flushes it. */
void wdf_task_stop(struct wdf_task *task);

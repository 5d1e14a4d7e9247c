#include "ke/kernel.h"

#include "ke/call.h"
#include "ke/dispatcher.h"
#include "ke/object/process.h"
#include "ke/work/pending.h"
#include "ke/work/worker.h"

bool kernel_start(void)
{
    static const struct scheduler_kernel kernel = {processor_view, dispatcher_stop_deadlocked};

    scheduler_attach(&kernel);
    processors_reset();
    deferred_start();
    return processes_start();
}

void kernel_halt(void)
{
    system_threads_stop();
    work_drain();
    work_end_chains();
    deferred_stop();
    workers_stop();
    timers_stop();
    dpcs_stop();
    work_items_stop();
}

void kernel_stop(void)
{
    lock_order_stop();
    thread_objects_forget();
    processors_reset();
}

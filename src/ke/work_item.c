/* Executive work items. A queued one is on a list through its own List, whose Flink is else NULL.
 */
#include "ke/call.h"
#include "ke/pending.h"
#include "ke/worker.h"

static void run_next(struct work *work);

static pthread_mutex_t items_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_ENTRY items = {&items, &items};
static struct work runner = {.run = run_next};

static void unqueue(PLIST_ENTRY entry)
{
    RemoveEntryList(entry);
    entry->Flink = NULL;
}

/* Queues the runner again first, so that one item may wait for the next. */
static bool take_next(WORK_QUEUE_ITEM *copy)
{
    LOCKED(&items_lock);
    if (IsListEmpty(&items))
        return false;

    PLIST_ENTRY entry = RemoveHeadList(&items);
    entry->Flink = NULL;
    *copy = *CONTAINING_RECORD(entry, WORK_QUEUE_ITEM, List);
    if (!IsListEmpty(&items))
        work_queue(&runner);
    return true;
}

static void run_next(struct work *work)
{
    WORK_QUEUE_ITEM item;

    (void)work;
    if (!take_next(&item))
        return;

    DRIVER_CALLBACK("work item", item.WorkerRoutine);
    item.WorkerRoutine(item.Parameter);
}

VOID ExInitializeWorkItem(PWORK_QUEUE_ITEM Item, PWORKER_THREAD_ROUTINE Routine, PVOID Context)
{
    LIBRARY_CALL();
    if (!REQUIRE_POINTER(Item))
        return;
    work_items_check_freed((struct extent){Item, sizeof *Item});
    *Item = (WORK_QUEUE_ITEM){.WorkerRoutine = Routine, .Parameter = Context};
}

VOID ExQueueWorkItem(PWORK_QUEUE_ITEM WorkItem, WORK_QUEUE_TYPE QueueType)
{
    UNREFERENCED_PARAMETER(QueueType);
    KERNEL_CALL(DISPATCH_LEVEL);
    if (!REQUIRE_POINTER(WorkItem) ||
        !require_pointer((const void *)WorkItem->WorkerRoutine, 0, "the item's routine"))
        return;

    LOCKED(&items_lock);
    if (WorkItem->List.Flink) {
        report(RULE_WORK_ITEM_QUEUED, "%s got an item that is queued already, or not initialised",
               current_routine());
        return;
    }
    InsertTailList(&items, &WorkItem->List);
    work_queue(&runner);
}

void work_items_check_freed(struct extent memory)
{
    LOCKED(&items_lock);
    for (PLIST_ENTRY entry = items.Flink, next; entry && entry != &items; entry = next) {
        next = entry->Flink;
        if (!extent_holds(memory, entry))
            continue;
        report(RULE_PENDING_OBJECT_LOST, "%s got the memory of a work item that is still queued",
               current_routine());
        unqueue(entry);
    }
}

void work_items_stop(void)
{
    LOCKED(&items_lock);
    InitializeListHead(&items);
    runner = (struct work){.run = run_next};
}

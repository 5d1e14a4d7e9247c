/*
 * The plug-and-play manager does one thing at a time. What drivers ask of it meanwhile is noted on
 * the node, and done before the turn ends, so a test that starts a bus finds its children there.
 */
#include "io/pnp/request.h"
#include "ke/work/worker.h"

enum {
    MOST_STEPS_IN_TURN = 256 /* a driver may ask again in each answer */
};

static KEVENT turn_is_free;
static _Thread_local unsigned turn_depth;
static struct ke_work late_turn;

static struct pnp_node *next_with_work(void)
{
    struct pnp_node *node = NULL;

    LOCKED(&io_lock);
    while ((node = node_next(node)) && !node->due)
        continue;
    return node;
}

static enum pnp_work take_work(struct pnp_node *node)
{
    LOCKED(&io_lock);
    enum pnp_work first = node->due & -node->due;

    node->due &= ~first;
    return first;
}

static void do_work(struct pnp_node *node)
{
    switch (take_work(node)) {
    case PNP_WORK_REMOVE:
        pnp_finish_loss(node);
        break;
    case PNP_WORK_STATE:
        pnp_query_state(node, true);
        break;
    case PNP_WORK_EJECT:
        pnp_eject(node);
        break;
    case PNP_WORK_RESTART:
        if (node->state == PNP_STOPPED)
            pnp_start(node);
        break;
    case PNP_WORK_RELATIONS:
        children_enumerate(node);
        break;
    }
}

static void catch_up(void)
{
    struct pnp_node *node;

    for (int step = 0; step < MOST_STEPS_IN_TURN && (node = next_with_work()); step++)
        do_work(node);
}

int pnp_turn_begin(void)
{
    if (!turn_depth)
        KeWaitForSingleObject(&turn_is_free, Executive, KernelMode, FALSE, NULL);
    return (int)++turn_depth;
}

void pnp_turn_end(const int *depth)
{
    if (*depth == 1)
        catch_up();
    if (--turn_depth)
        return;
    KeSetEvent(&turn_is_free, IO_NO_INCREMENT, FALSE);
    if (next_with_work())
        work_queue(&late_turn);
}

/* It must not wait, since whoever has the turn may be draining work. That thread sees to it then.
 */
static void take_turn_if_free(struct ke_work *work)
{
    (void)work;
    if (KeResetEvent(&turn_is_free))
        pnp_turn_end(&(int){(int)++turn_depth});
}

void pnp_turns_start(void)
{
    KeInitializeEvent(&turn_is_free, SynchronizationEvent, TRUE);
    turn_depth = 0;
    late_turn = (struct ke_work){.run = take_turn_if_free};
}

void pnp_schedule(struct pnp_node *node, enum pnp_work work)
{
    LOCKED(&io_lock);
    node->due |= work;
    if (!turn_depth)
        work_queue(&late_turn);
}

static void schedule_for(const DEVICE_OBJECT *pdo, enum pnp_work work)
{
    LOCKED(&io_lock);
    struct pnp_node *node = node_require(pdo);

    if (node && work)
        pnp_schedule(node, work);
}

/* Pinion keeps no other kind of relation, so it has no need to ask for one again. */
VOID IoInvalidateDeviceRelations(PDEVICE_OBJECT DeviceObject, DEVICE_RELATION_TYPE Type)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    schedule_for(DeviceObject, Type == BusRelations ? PNP_WORK_RELATIONS : 0);
}

VOID IoInvalidateDeviceState(PDEVICE_OBJECT PhysicalDeviceObject)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    schedule_for(PhysicalDeviceObject, PNP_WORK_STATE);
}

VOID IoRequestDeviceEject(PDEVICE_OBJECT PhysicalDeviceObject)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    schedule_for(PhysicalDeviceObject, PNP_WORK_EJECT);
}

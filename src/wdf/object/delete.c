/* Deleting a subtree of objects. */
#include <utlist.h>

#include "wdf/object/context.h"
#include "wdf/object/wait.h"

/* NOLINTBEGIN(misc-no-recursion): these follow the tree */

/* Whether this thread could not wait for all that the deletion must. Expects the lock. */
static bool must_defer(const struct wdf_object *object)
{
    const struct wdf_object *child;

    if (wdf_is_inside(object) || (current_thread.irql > PASSIVE_LEVEL && object->ends_at_passive))
        return true;
    DL_FOREACH (object->children, child) {
        if (must_defer(child))
            return true;
    }
    return false;
}

/* A child's cleanup callback may delete its parent, which must then not wait for that child. */
static bool has_no_deletion_under_way(void *object)
{
    const struct wdf_object *child;

    DL_FOREACH (OBJECT_OF(object)->children, child) {
        if (child->is_deletion_root && child->deleter != &current_thread)
            return false;
    }
    return true;
}

static struct wdf_object *claim_child(const struct wdf_object *object,
                                      const struct wdf_object *last)
{
    struct wdf_object *child;

    LOCKED(&framework_lock);
    DL_SEARCH_SCALAR(last ? last->next : object->children, child, life, WDF_ALIVE);
    if (child) {
        child->life = WDF_DELETING;
        child->ended_at = object->ended_at;
    }
    return child;
}

static void leave_device(struct wdf_object *object)
{
    LOCKED(&framework_lock);
    if (object->prev_member)
        DL_DELETE2(OBJECT_OF(object->device)->members, object, prev_member, next_member);
    object->prev_member = NULL;
}

static void dispose(struct wdf_object *object)
{
    if (object->type->quiesce)
        object->type->quiesce(object);
    for (struct wdf_object *child = NULL; (child = claim_child(object, child));)
        dispose(child);
    if (current_thread.irql == PASSIVE_LEVEL)
        wdf_await(has_no_deletion_under_way, object, "the deletion of a child object");
    leave_device(object);
    if (object->type->dispose)
        object->type->dispose(object);
    wdf_contexts_clean_up(object);
}

/* Takes children off until it finds one that is this deletion's, and not another's, to release. */
static struct wdf_object *detach_child(struct wdf_object *object)
{
    LOCKED(&framework_lock);
    for (struct wdf_object *child; (child = object->children);) {
        DL_DELETE(object->children, child);
        child->parent = NULL;
        if (!child->is_deletion_root)
            return child;
    }
    object->life = WDF_DELETED;
    return NULL;
}

static void release_tree(struct wdf_object *object)
{
    for (struct wdf_object *child; (child = detach_child(object)); wdf_release(child))
        release_tree(child);
}

/* NOLINTEND(misc-no-recursion) */

static void detach(struct wdf_object *object)
{
    LOCKED(&framework_lock);
    if (object->parent)
        DL_DELETE(object->parent->children, object);
    object->parent = NULL;
    wdf_changed();
}

static void run_deletion(struct ke_work *work)
{
    struct wdf_object *object = CONTAINING_RECORD(work, struct wdf_object, deletion);

    object->deleter = &current_thread;
    dispose(object);
    release_tree(object);
    detach(object);
    wdf_release(object);
}

static bool begin_deletion(struct wdf_object *object)
{
    LOCKED(&framework_lock);
    if (object->life != WDF_ALIVE)
        return false;
    object->life = WDF_DELETING;
    object->is_deletion_root = true;
    object->ended_at = stack_here();
    object->deletion.run = run_deletion;
    return !(must_defer(object) && work_queue(&object->deletion));
}

void wdf_delete(void *object)
{
    if (begin_deletion(object))
        run_deletion(&OBJECT_OF(object)->deletion);
}

/* A parent's cleanup callback may delete children that the framework has just disposed of. */
VOID WdfObjectDelete(WDFOBJECT Object)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_object *object = wdf_require(NULL, Object);

    if (!object)
        return;
    if (object->is_frameworks || object->was_deleted_by_driver) {
        report_about(RULE_WDF_MISUSE, &object->row, "%s got a %s that %s", current_routine(),
                     object->type->name,
                     object->is_frameworks ? "only the framework may delete"
                                           : "the driver has deleted already");
        return;
    }
    if (object->life == WDF_ALIVE && object->type->allows_delete &&
        !object->type->allows_delete(object))
        return;
    object->was_deleted_by_driver = true;
    wdf_delete(object);
}

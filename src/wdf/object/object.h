/*
 * Framework objects. Each is a ledger row whose address is its handle, in a tree of parents and
 * children. Deleting one first disposes of its whole subtree, and then drops the tree's references.
 */
#pragma once

#include "ke/work/worker.h"
#include "verify/fault.h"
#include "wdf/object/call.h"

/* Guards every framework object. Never call a driver, complete an IRP or wait under it. */
extern struct recursive_lock framework_lock;

struct wdf_object;

/* The struct of each type starts with a struct wdf_object, and these get its address. */
typedef void wdf_hook(void *object);

struct wdf_type {
    const char *name; /* "WDFQUEUE" */
    size_t size;
    bool takes_level;
    bool takes_scope;
    bool has_fixed_parent; /* the attributes may name none but the default one */
    bool stays_in_device;  /* any other parent must lie under the default one's device */
    bool needs_parent;     /* the attributes must name one, which lies under a device */
    bool ends_at_passive;
    enum rule stale_rule; /* RULE_WDF_HANDLE, unless it is set */

    /* All optional. Each must cope with an object whose creation failed half way. */
    bool (*allows_delete)(void *object); /* WdfObjectDelete asks; false comes with a finding */
    wdf_hook *quiesce;                   /* stops its callbacks, before its children go */
    wdf_hook *dispose;                   /* after its children, before its cleanup callbacks */
    wdf_hook *destroy;                   /* after its destroy callbacks */
    wdf_hook *forget;                    /* frees host memory, even at shutdown */
};

enum wdf_life {
    WDF_ALIVE,
    WDF_DELETING,
    WDF_DELETED
};

struct wdf_object {
    struct ledger_row row;
    const struct wdf_type *type;
    PDRIVER_OBJECT driver;
    struct wdf_device *device; /* the nearest among itself and its ancestors, or NULL */
    struct wdf_object *parent;
    struct wdf_object *children, *prev, *next;
    struct wdf_context *contexts;
    WDF_EXECUTION_LEVEL level;
    WDF_SYNCHRONIZATION_SCOPE scope;
    struct wdf_lock *lock; /* a device's or a queue's, for its callbacks */

    enum wdf_life life;
    bool is_frameworks;    /* the driver must not delete it */
    bool ends_at_passive;  /* as its type does, or by its own level or pool */
    bool is_deletion_root; /* its deletion did not come from an ancestor's */
    bool was_deleted_by_driver;
    bool is_of_request;           /* it ends with a request, as that one's buffers do */
    const struct stack *ended_at; /* where its deletion began */
    struct ke_work deletion;
    _Atomic(const void *) deleter; /* the thread that runs it */
    unsigned references;           /* the tree's one, the framework's and the driver's */
    unsigned driver_references;
    const struct stack *referenced_at;

    /* A device lists its queues, interrupts and the like, whatever their parents are. */
    struct wdf_object *members, *prev_member, *next_member;
    size_t member_number; /* rises with each; 0 if it is no member */
};

#define HANDLE_OF(object) ((void *)(object))
#define OBJECT_OF(object) ((struct wdf_object *)(object))

extern const struct ledger_kind wdf_object_kind;

/* The object, which may be deleted but has references; or NULL and a finding. NULL: any type. */
void *wdf_require(const struct wdf_type *type, const void *handle);

/* The same, with no finding. */
void *wdf_find(const struct wdf_type *type, const void *handle);

/* For a routine whose result the driver follows at once: a bad handle ends the run. */
void *wdf_require_or_stop(const void *handle);

/* Checks attributes that are kept for objects to come. `attributes` may be NULL. */
NTSTATUS wdf_check_attributes(const struct wdf_type *type, const WDF_OBJECT_ATTRIBUTES *attributes);

/* A copy of such attributes is zeroed if there were none. */
static inline const WDF_OBJECT_ATTRIBUTES *wdf_kept_attributes(const WDF_OBJECT_ATTRIBUTES *copy)
{
    return copy->Size ? copy : NULL;
}

/*
 * Makes a zeroed object of the type, and stores its address in *made. `parent` counts unless the
 * attributes name one; NULL stands for the driver. Only wdf_create is a place for a failure.
 */
NTSTATUS wdf_create(const struct wdf_type *type, const WDF_OBJECT_ATTRIBUTES *attributes,
                    void *parent, void *made);
NTSTATUS wdf_make(const struct wdf_type *type, const WDF_OBJECT_ATTRIBUTES *attributes,
                  void *parent, void *made);

/* The same for the root of a driver's tree. */
NTSTATUS wdf_create_root(const struct wdf_type *type, const WDF_OBJECT_ATTRIBUTES *attributes,
                         PDRIVER_OBJECT driver, void *made);

/* The root of this driver's tree, or with NULL of the running driver's; or NULL. */
void *wdf_root_of(const DRIVER_OBJECT *driver);

/* Ends a creation. After a failure it deletes the object, with no callback. Returns `status`. */
NTSTATUS wdf_finish_creation(void *object, NTSTATUS status, void *handle);

/* Moves a live object, which is no member, to another parent and that one's device. */
void wdf_reparent(void *object, void *parent);

/* Does nothing to an object that is being deleted already. */
void wdf_delete(void *object);

void wdf_retain(void *object);
void wdf_release(void *object);

/* Adds a reference that the driver must drop with WdfObjectDereference. */
void wdf_give_reference(void *object);

/* Reports what the driver still has references to, and frees it with no callback. */
void wdf_report_references(const DRIVER_OBJECT *driver);

static inline void wdf_release_scoped(void *const *object)
{
    wdf_release(*object);
}

/* Keeps the object from being destroyed for the rest of the block. */
#define RETAINED(object) SCOPED(void *, wdf_release_scoped) = (wdf_retain(object), (void *)(object))

/* The objects whose callbacks the thread is in, and which it must therefore not wait for. */
struct wdf_frame {
    const void *object;
    const struct wdf_frame *outer;
};

void wdf_enter_frame(struct wdf_frame *frame, const void *object);
void wdf_leave_frame(const struct wdf_frame *frame);
bool wdf_is_inside(const void *object);

#define INSIDE(object)                                                                             \
    __attribute__((cleanup(wdf_leave_frame))) struct wdf_frame frame;                              \
    wdf_enter_frame(&frame, object)

/* Lists the object as a member of its device, until it is disposed of. */
void wdf_join_device(void *object);

struct wdf_cursor {
    struct wdf_object *device;
    const struct wdf_type *type;
    bool is_backward;
    struct wdf_object *member; /* with a reference */
};

void *wdf_cursor_next(struct wdf_cursor *cursor);
void wdf_cursor_end(const struct wdf_cursor *cursor);

/* Visits a device's members of one type, in order of creation. The body may call the driver. */
#define WDF_VISIT(member, device, type, is_backward)                                               \
    for (struct wdf_cursor cursor                                                                  \
         __attribute__((cleanup(wdf_cursor_end))) = {OBJECT_OF(device), type, is_backward};        \
         ((member) = wdf_cursor_next(&cursor));)
#define EACH_MEMBER(member, device, type)          WDF_VISIT(member, device, type, false)
#define EACH_MEMBER_BACKWARD(member, device, type) WDF_VISIT(member, device, type, true)

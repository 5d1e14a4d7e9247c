/* From handles to objects, and what a report says of a bad one. */
#include <stdio.h>

#include "wdf/object/object.h"

struct recursive_lock framework_lock;

static void describe(const struct ledger_row *row, char *text, size_t size)
{
    snprintf(text, size, "%s", OBJECT_OF(row)->type->name);
}

static void forget(struct ledger_row *row)
{
    if (OBJECT_OF(row)->type->forget)
        OBJECT_OF(row)->type->forget(row);
}

const struct ledger_kind wdf_object_kind = {
    .name = "framework object",
    .opened = "created",
    .closed = "destroyed",
    .describe = describe,
    .forget = forget,
};

void *wdf_find(const struct wdf_type *type, const void *handle)
{
    struct wdf_object *object = ledger_find(&wdf_object_kind, handle);

    return object && (!type || object->type == type) ? object : NULL;
}

static void explain_stale(struct finding *finding, const struct wdf_object *object)
{
    enum rule rule = object->is_of_request ? RULE_WDF_BUFFER_STALE : object->type->stale_rule;

    if (rule == RULE_NONE || object->was_deleted_by_driver) {
        finding_begin(finding, RULE_WDF_HANDLE, "%s got a %s that has been deleted",
                      current_routine(), object->type->name);
        ledger_add_notes(finding, &object->row);
        return;
    }
    finding_begin(finding, rule, "%s got a %s after %s completion", current_routine(),
                  object->type->name, object->is_of_request ? "its request's" : "its");
    finding_note(finding, object->ended_at, "completed here");
}

static void explain(struct finding *finding, const struct wdf_type *type, const void *handle)
{
    const char *needed = type ? type->name : "framework object";
    const struct wdf_object *other = wdf_find(NULL, handle);
    const struct wdf_object *stale = ledger_find_closed(&wdf_object_kind, handle);

    if (!handle) {
        finding_begin(finding, RULE_WDF_NULL, "%s got NULL for the %s", current_routine(), needed);
    } else if (other) {
        finding_begin(finding, RULE_WDF_HANDLE, "%s needs a %s, but got a %s", current_routine(),
                      needed, other->type->name);
        ledger_add_notes(finding, &other->row);
    } else if (stale) {
        explain_stale(finding, stale);
    } else {
        finding_begin(finding, RULE_WDF_HANDLE, "%s got %p, which is no %s", current_routine(),
                      handle, needed);
        ledger_explain_address(finding, handle);
    }
}

__attribute__((cold, noinline)) static void report_bad(const struct wdf_type *type,
                                                       const void *handle, bool is_fatal)
{
    struct finding finding;

    explain(&finding, type, handle);
    if (is_fatal)
        finding_stop(&finding);
    finding_submit(&finding);
}

void *wdf_require(const struct wdf_type *type, const void *handle)
{
    void *object = wdf_find(type, handle);

    if (!object)
        report_bad(type, handle, false);
    return object;
}

void *wdf_require_or_stop(const void *handle)
{
    void *object = wdf_find(NULL, handle);

    if (!object)
        report_bad(NULL, handle, true);
    return object;
}

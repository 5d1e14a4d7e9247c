/* A device's members, which the framework visits while callbacks create and delete them. */
#include <utlist.h>

#include "wdf/object/object.h"

void wdf_join_device(void *object)
{
    static size_t joined;
    struct wdf_object *member = object;

    LOCKED(&framework_lock);
    member->member_number = ++joined;
    DL_APPEND2(OBJECT_OF(member->device)->members, member, prev_member, next_member);
}

static bool is_ahead(const struct wdf_cursor *cursor, const struct wdf_object *member)
{
    const struct wdf_object *last = cursor->member;

    return member->type == cursor->type &&
           (!last || (cursor->is_backward ? member->member_number < last->member_number
                                          : member->member_number > last->member_number));
}

static struct wdf_object *retain_next(const struct wdf_cursor *cursor)
{
    struct wdf_object *next = NULL;

    LOCKED(&framework_lock);
    for (struct wdf_object *at = cursor->device->members; at; at = at->next_member) {
        if (is_ahead(cursor, at) && (!next || cursor->is_backward))
            next = at;
    }
    if (next)
        wdf_retain(next);
    return next;
}

void *wdf_cursor_next(struct wdf_cursor *cursor)
{
    struct wdf_object *next = retain_next(cursor);

    wdf_cursor_end(cursor);
    return cursor->member = next;
}

void wdf_cursor_end(const struct wdf_cursor *cursor)
{
    if (cursor->member)
        wdf_release(cursor->member);
}

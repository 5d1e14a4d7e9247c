/*
 * Objects that have references and handles, for ObDereferenceObject and ZwClose.
 *
 * An object is a ledger row, known by its body: the address that the driver sees, which may lie
 * inside it or anywhere else. The kernel's own references are only counted. Each of the driver's,
 * and each handle, is a row too, so that a leak names the line that made it.
 */
#pragma once

#include <wdm.h>

#include "verify/ledger.h"

struct ke_object;

struct _OBJECT_TYPE {
    const char *name; /* "thread" */
    /* Optional. The last reference has gone. It runs with no lock held, at the caller's IRQL. */
    void (*destroy)(struct ke_object *object);
    /* Optional. In place of that, for an object that is still there at shutdown. */
    void (*discard)(struct ke_object *object);

    /* Optional. One of its handles has been closed. It runs with no lock held. */
    void (*close)(struct ke_object *object);
};

struct ke_object {
    struct ledger_row row;
    const struct _OBJECT_TYPE *type;
    size_t references;
    size_t driver_references;
    struct reference *newest_reference;
};

/* `size` zeroed bytes that start with an object, or NULL. Until it is opened, free() ends it. */
void *object_create(const struct _OBJECT_TYPE *type, size_t size);

/* Enters the object, with one reference for the caller. False if the host is out of memory. */
bool object_open(struct ke_object *object, void *body);

static inline void *object_body(const struct ke_object *object)
{
    return (void *)object->row.key.address;
}

/* The live object with this body, of `type` unless that is NULL; or NULL, and a finding. */
void *object_of(const void *body, const struct _OBJECT_TYPE *type);

/* The kernel's own references. */
void object_retain(struct ke_object *object);
void object_release(struct ke_object *object);

/* For one found in a list that it leaves as it is destroyed. False if that has begun. */
bool object_retain_if_live(struct ke_object *object);

/* Adds a reference that the driver must drop with ObDereferenceObject. Returns the body. */
void *object_give(struct ke_object *object);

/* A handle that holds a reference of its own until ZwClose, or NULL if the host has no memory. */
HANDLE handle_open(struct ke_object *object, ACCESS_MASK access);

/* The same in the application's table, where UserMode finds it. */
HANDLE handle_open_user(struct ke_object *object, ACCESS_MASK access);

/* ZwClose, without the checks on its caller. */
NTSTATUS handle_close(HANDLE handle);

/*
 * Finds a handle's object, and retains it for the caller. `type` and `access` may be NULL. A bad
 * handle is a finding and STATUS_INVALID_HANDLE; a wrong type is STATUS_OBJECT_TYPE_MISMATCH.
 */
NTSTATUS handle_retain(HANDLE handle, const struct _OBJECT_TYPE *type, struct ke_object **object,
                       ACCESS_MASK *access);

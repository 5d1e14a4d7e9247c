#include "wdf/object/context.h"

#include <utlist.h>

#include "wdf/object/buffer.h"

struct wdf_context {
    struct ledger_row row; /* under the address of the memory, if it has any */
    struct wdf_object *object;
    WDF_OBJECT_ATTRIBUTES attributes;
    void *memory;
    struct wdf_context *next;
};

static const struct ledger_kind link_kind = {
    .name = "context of a framework object",
    .null_rule = RULE_WDF_NULL,
    .unknown_rule = RULE_WDF_HANDLE,
    .stale_rule = RULE_WDF_HANDLE,
};
static const struct ledger_kind memory_kind = WDF_BUFFER_KIND("context");

static size_t size_of(const WDF_OBJECT_ATTRIBUTES *attributes)
{
    return max(attributes->ContextSizeOverride, attributes->ContextTypeInfo->ContextSize);
}

static void *find_memory(const struct wdf_object *object, PCWDF_OBJECT_CONTEXT_TYPE_INFO type)
{
    LOCKED(&framework_lock);
    for (const struct wdf_context *context = object->contexts; context; context = context->next) {
        PCWDF_OBJECT_CONTEXT_TYPE_INFO has = context->attributes.ContextTypeInfo;

        if (has == type || (has && strcmp(has->ContextName, type->ContextName) == 0))
            return context->memory;
    }
    return NULL;
}

NTSTATUS wdf_contexts_add(struct wdf_object *object, const WDF_OBJECT_ATTRIBUTES *attributes,
                          void **memory)
{
    if (!attributes->ContextTypeInfo && !attributes->EvtCleanupCallback &&
        !attributes->EvtDestroyCallback)
        return STATUS_SUCCESS;

    struct wdf_context *context = ledger_new(&link_kind, sizeof *context);
    void *bytes = context && attributes->ContextTypeInfo
                      ? wdf_buffer_allocate(&memory_kind, NonPagedPoolNx | POOL_ZERO_ALLOCATION,
                                            max(size_of(attributes), 1))
                      : NULL;
    if (!context || (attributes->ContextTypeInfo && !bytes) ||
        !ledger_open(&context->row, bytes ? bytes : context, 0)) {
        wdf_buffer_free(&memory_kind, bytes);
        free(context);
        return STATUS_INSUFFICIENT_RESOURCES;
    }
    context->object = object;
    context->attributes = *attributes;
    context->memory = bytes;
    if (memory)
        *memory = bytes;

    LOCKED(&framework_lock);
    LL_APPEND(object->contexts, context);
    return STATUS_SUCCESS;
}

void wdf_contexts_clean_up(struct wdf_object *object)
{
    for (const struct wdf_context *context = object->contexts; context; context = context->next)
        TELL_DRIVER(object, context->attributes, EvtCleanupCallback, object);
}

void wdf_contexts_call_destroy(struct wdf_object *object)
{
    for (const struct wdf_context *context = object->contexts; context; context = context->next)
        TELL_DRIVER(object, context->attributes, EvtDestroyCallback, object);
}

void wdf_contexts_drop_callbacks(struct wdf_object *object)
{
    for (struct wdf_context *context = object->contexts; context; context = context->next)
        context->attributes.EvtCleanupCallback = context->attributes.EvtDestroyCallback = NULL;
}

void wdf_contexts_free(struct wdf_object *object)
{
    for (struct wdf_context *context; (context = object->contexts);) {
        object->contexts = context->next;
        ledger_close(&context->row);
        wdf_buffer_free(&memory_kind, context->memory);
    }
}

void *wdf_contexts_first(const struct wdf_object *object, size_t *size)
{
    const struct wdf_context *context = object->contexts;

    while (context && !context->memory)
        context = context->next;
    *size = context ? size_of(&context->attributes) : 0;
    return context ? context->memory : NULL;
}

PVOID WdfObjectGetTypedContextWorker(WDFOBJECT Handle, PCWDF_OBJECT_CONTEXT_TYPE_INFO TypeInfo)
{
    LIBRARY_CALL_NAMED("a context's accessor");
    require_machine();

    const struct wdf_object *object = wdf_require_or_stop(Handle);
    return WDF_POINTER(TypeInfo) ? find_memory(object, TypeInfo) : NULL;
}

NTSTATUS WdfObjectAllocateContext(WDFOBJECT Handle, PWDF_OBJECT_ATTRIBUTES ContextAttributes,
                                  PVOID *Context)
{
    WDF_CALL(DISPATCH_LEVEL);
    static const struct wdf_type context_type = {"context"};
    struct wdf_object *object = wdf_require(NULL, Handle);

    if (!object || !WDF_POINTER(ContextAttributes) || !WDF_OPTIONAL(Context))
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(wdf_check_attributes(&context_type, ContextAttributes));
    if (ContextAttributes->ParentObject)
        return wdf_refuse(STATUS_WDF_PARENT_ASSIGNMENT_NOT_ALLOWED, "takes no ParentObject");
    if (!ContextAttributes->ContextTypeInfo)
        return wdf_refuse(STATUS_OBJECT_NAME_INVALID, "got attributes with no context type");

    void *existing = find_memory(object, ContextAttributes->ContextTypeInfo);
    if (existing && Context)
        *Context = existing;
    if (existing)
        return STATUS_OBJECT_NAME_EXISTS;
    if (object->life != WDF_ALIVE)
        return STATUS_DELETE_PENDING;
    return fault_injected() ? STATUS_INSUFFICIENT_RESOURCES
                            : wdf_contexts_add(object, ContextAttributes, Context);
}

WDFOBJECT WdfObjectContextGetObject(PVOID ContextPointer)
{
    WDF_CALL(HIGH_LEVEL);
    const struct wdf_context *context = ledger_require(&link_kind, ContextPointer);

    return context ? context->object : NULL;
}

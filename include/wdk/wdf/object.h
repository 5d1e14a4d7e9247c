/* Framework objects: their attributes, contexts and lifetime, and collections of them. */
#pragma once

#include <wdk/wdf/types.h>

PINION_BEGIN_DECLS

typedef enum _WDF_EXECUTION_LEVEL {
    WdfExecutionLevelInvalid,
    WdfExecutionLevelInheritFromParent,
    WdfExecutionLevelPassive,
    WdfExecutionLevelDispatch
} WDF_EXECUTION_LEVEL;

typedef enum _WDF_SYNCHRONIZATION_SCOPE {
    WdfSynchronizationScopeInvalid,
    WdfSynchronizationScopeInheritFromParent,
    WdfSynchronizationScopeDevice,
    WdfSynchronizationScopeQueue,
    WdfSynchronizationScopeNone
} WDF_SYNCHRONIZATION_SCOPE;

/* Cleanup runs at the deletion, children first. Destroy runs when the last reference has gone. */
PINION_WDF_EVENT(VOID, OBJECT_CONTEXT_CLEANUP, WDFOBJECT Object);
PINION_WDF_EVENT(VOID, OBJECT_CONTEXT_DESTROY, WDFOBJECT Object);
PINION_WDF_EVENT(VOID, DEVICE_CONTEXT_CLEANUP, WDFOBJECT Device);
PINION_WDF_EVENT(VOID, DEVICE_CONTEXT_DESTROY, WDFOBJECT Device);
PINION_WDF_EVENT(VOID, IO_QUEUE_CONTEXT_CLEANUP_CALLBACK, WDFOBJECT Queue);
PINION_WDF_EVENT(VOID, IO_QUEUE_CONTEXT_DESTROY_CALLBACK, WDFOBJECT Queue);
PINION_WDF_EVENT(VOID, FILE_CONTEXT_CLEANUP_CALLBACK, WDFOBJECT FileObject);
PINION_WDF_EVENT(VOID, FILE_CONTEXT_DESTROY_CALLBACK, WDFOBJECT FileObject);

typedef const struct _WDF_OBJECT_CONTEXT_TYPE_INFO *PCWDF_OBJECT_CONTEXT_TYPE_INFO;
typedef PCWDF_OBJECT_CONTEXT_TYPE_INFO (*PFN_GET_UNIQUE_CONTEXT_TYPE)(void);

/* Each source file has its own copy of this, and the name is what tells one type from another. */
typedef struct _WDF_OBJECT_CONTEXT_TYPE_INFO {
    ULONG Size;
    PCSTR ContextName;
    size_t ContextSize;
    PCWDF_OBJECT_CONTEXT_TYPE_INFO UniqueType;
    PFN_GET_UNIQUE_CONTEXT_TYPE EvtDriverGetUniqueContextType;
} WDF_OBJECT_CONTEXT_TYPE_INFO, *PWDF_OBJECT_CONTEXT_TYPE_INFO;

typedef struct _WDF_OBJECT_ATTRIBUTES {
    ULONG Size;
    PFN_WDF_OBJECT_CONTEXT_CLEANUP EvtCleanupCallback;
    PFN_WDF_OBJECT_CONTEXT_DESTROY EvtDestroyCallback;
    WDF_EXECUTION_LEVEL ExecutionLevel;
    WDF_SYNCHRONIZATION_SCOPE SynchronizationScope;
    WDFOBJECT ParentObject;
    size_t ContextSizeOverride;
    PCWDF_OBJECT_CONTEXT_TYPE_INFO ContextTypeInfo;
} WDF_OBJECT_ATTRIBUTES, *PWDF_OBJECT_ATTRIBUTES;

PINION_INLINE VOID WDF_OBJECT_ATTRIBUTES_INIT(PWDF_OBJECT_ATTRIBUTES Attributes)
{
    PINION_WDF_CLEAR(Attributes);
    Attributes->ExecutionLevel = WdfExecutionLevelInheritFromParent;
    Attributes->SynchronizationScope = WdfSynchronizationScopeInheritFromParent;
}

#define WDF_TYPE_NAME_TO_TYPE_INFO(Type) _WDF_##Type##_TYPE_INFO
#define WDF_TYPE_NAME_POINTER_TYPE(Type) WDF_POINTER_TYPE_##Type
#define WDF_GET_CONTEXT_TYPE_INFO(Type)  (&WDF_TYPE_NAME_TO_TYPE_INFO(Type))
#define WDF_OBJECT_ATTRIBUTES_SET_CONTEXT_TYPE(Attributes, Type)                                   \
    ((Attributes)->ContextTypeInfo = WDF_GET_CONTEXT_TYPE_INFO(Type))
/* The semicolon is part of this macro, since drivers are written both with one and without. */
#define WDF_OBJECT_ATTRIBUTES_INIT_CONTEXT_TYPE(Attributes, Type)                                  \
    WDF_OBJECT_ATTRIBUTES_INIT(Attributes),                                                        \
        WDF_OBJECT_ATTRIBUTES_SET_CONTEXT_TYPE(Attributes, Type);

/* NULL if the object has no context of that type. A bad handle ends the run. */
PVOID WdfObjectGetTypedContextWorker(WDFOBJECT Handle, PCWDF_OBJECT_CONTEXT_TYPE_INFO TypeInfo);
#define WdfObjectGetTypedContext(Handle, Type)                                                     \
    ((WDF_TYPE_NAME_POINTER_TYPE(Type))WdfObjectGetTypedContextWorker(                             \
        (WDFOBJECT)(Handle), WDF_GET_CONTEXT_TYPE_INFO(Type)))

/* NOLINTBEGIN(bugprone-macro-parentheses): Type is a type */
#define WDF_DECLARE_CONTEXT_TYPE_WITH_NAME(Type, Accessor)                                         \
    typedef Type *WDF_TYPE_NAME_POINTER_TYPE(Type);                                                \
    static const WDF_OBJECT_CONTEXT_TYPE_INFO WDF_TYPE_NAME_TO_TYPE_INFO(Type) = {                 \
        sizeof(WDF_OBJECT_CONTEXT_TYPE_INFO), #Type, sizeof(Type),                                 \
        WDF_GET_CONTEXT_TYPE_INFO(Type), NULL};                                                    \
    PINION_INLINE __attribute((unused)) Type *Accessor(WDFOBJECT Handle)                           \
    {                                                                                              \
        return WdfObjectGetTypedContext(Handle, Type);                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define WDF_DECLARE_CONTEXT_TYPE(Type) WDF_DECLARE_CONTEXT_TYPE_WITH_NAME(Type, WdfObjectGet_##Type)

/* Contexts are zeroed nonpaged pool. STATUS_OBJECT_NAME_EXISTS gives the one that was there. */
NTSTATUS WdfObjectAllocateContext(WDFOBJECT Handle, PWDF_OBJECT_ATTRIBUTES ContextAttributes,
                                  PVOID *Context);
WDFOBJECT WdfObjectContextGetObject(PVOID ContextPointer);

NTSTATUS WdfObjectCreate(PWDF_OBJECT_ATTRIBUTES Attributes, WDFOBJECT *Object);

/* Deletes the object and its children. What must wait for PASSIVE_LEVEL is left to a work item. */
VOID WdfObjectDelete(WDFOBJECT Object);

/* A reference keeps the handle and its contexts valid after the deletion, and nothing else. */
VOID WdfObjectReferenceActual(WDFOBJECT Handle, PVOID Tag, LONG Line, PCSTR File);
VOID WdfObjectDereferenceActual(WDFOBJECT Handle, PVOID Tag, LONG Line, PCSTR File);
#define WdfObjectReferenceWithTag(Handle, Tag)                                                     \
    WdfObjectReferenceActual(Handle, Tag, __LINE__, __FILE__)
#define WdfObjectDereferenceWithTag(Handle, Tag)                                                   \
    WdfObjectDereferenceActual(Handle, Tag, __LINE__, __FILE__)
#define WdfObjectReference(Handle)   WdfObjectReferenceWithTag(Handle, NULL)
#define WdfObjectDereference(Handle) WdfObjectDereferenceWithTag(Handle, NULL)

/* A collection has a reference to each item, and deletes none. Past the end an item is NULL. */
NTSTATUS WdfCollectionCreate(PWDF_OBJECT_ATTRIBUTES CollectionAttributes,
                             WDFCOLLECTION *Collection);
NTSTATUS WdfCollectionAdd(WDFCOLLECTION Collection, WDFOBJECT Object);
VOID WdfCollectionRemove(WDFCOLLECTION Collection, WDFOBJECT Item);
VOID WdfCollectionRemoveItem(WDFCOLLECTION Collection, ULONG Index);
ULONG WdfCollectionGetCount(WDFCOLLECTION Collection);
WDFOBJECT WdfCollectionGetItem(WDFCOLLECTION Collection, ULONG Index);
WDFOBJECT WdfCollectionGetFirstItem(WDFCOLLECTION Collection);
WDFOBJECT WdfCollectionGetLastItem(WDFCOLLECTION Collection);

PINION_END_DECLS

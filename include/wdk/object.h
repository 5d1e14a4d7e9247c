/* Handles and references. Each one that a driver still has at unload is a leak. */
#pragma once

#include <wdk/types.h>

PINION_BEGIN_DECLS

#define DELETE                   0x00010000U
#define READ_CONTROL             0x00020000U
#define WRITE_DAC                0x00040000U
#define WRITE_OWNER              0x00080000U
#define SYNCHRONIZE              0x00100000U
#define STANDARD_RIGHTS_READ     READ_CONTROL
#define STANDARD_RIGHTS_WRITE    READ_CONTROL
#define STANDARD_RIGHTS_EXECUTE  READ_CONTROL
#define STANDARD_RIGHTS_REQUIRED 0x000F0000U
#define STANDARD_RIGHTS_ALL      0x001F0000U
#define MAXIMUM_ALLOWED          0x02000000U
#define GENERIC_ALL              0x10000000U
#define GENERIC_EXECUTE          0x20000000U
#define GENERIC_WRITE            0x40000000U
#define GENERIC_READ             0x80000000U

#define OBJ_INHERIT            0x002U
#define OBJ_PERMANENT          0x010U
#define OBJ_EXCLUSIVE          0x020U
#define OBJ_CASE_INSENSITIVE   0x040U
#define OBJ_OPENIF             0x080U
#define OBJ_KERNEL_HANDLE      0x200U
#define OBJ_FORCE_ACCESS_CHECK 0x400U

#define EVENT_QUERY_STATE  0x1U
#define EVENT_MODIFY_STATE 0x2U
#define EVENT_ALL_ACCESS   (STANDARD_RIGHTS_REQUIRED | SYNCHRONIZE | 0x3U)

typedef struct _OBJECT_TYPE *POBJECT_TYPE;
extern POBJECT_TYPE *ExEventObjectType;

typedef struct _OBJECT_ATTRIBUTES {
    ULONG Length;
    HANDLE RootDirectory;
    PUNICODE_STRING ObjectName;
    ULONG Attributes;
    PVOID SecurityDescriptor;
    PVOID SecurityQualityOfService;
} OBJECT_ATTRIBUTES, *POBJECT_ATTRIBUTES;

typedef struct _OBJECT_HANDLE_INFORMATION {
    ULONG HandleAttributes;
    ACCESS_MASK GrantedAccess;
} OBJECT_HANDLE_INFORMATION, *POBJECT_HANDLE_INFORMATION;

#define InitializeObjectAttributes(target, name, attributes, root, security)                       \
    {                                                                                              \
        (target)->Length = sizeof(OBJECT_ATTRIBUTES);                                              \
        (target)->RootDirectory = (root);                                                          \
        (target)->ObjectName = (name);                                                             \
        (target)->Attributes = (attributes);                                                       \
        (target)->SecurityDescriptor = (security);                                                 \
        (target)->SecurityQualityOfService = NULL;                                                 \
    }

#define NtCurrentProcess() ((HANDLE)(LONG_PTR)-1)
#define NtCurrentThread()  ((HANDLE)(LONG_PTR)-2)
#define ZwCurrentProcess() NtCurrentProcess()
#define ZwCurrentThread()  NtCurrentThread()

/* These return the new count. Dropping a reference that the driver never got is a finding. */
LONG_PTR ObReferenceObject(PVOID Object);
LONG_PTR ObDereferenceObject(PVOID Object);
#define ObfReferenceObject                      ObReferenceObject
#define ObfDereferenceObject                    ObDereferenceObject
#define ObDereferenceObjectDeferDelete(Object)  ((void)ObDereferenceObject(Object))
#define ObReferenceObjectWithTag(Object, Tag)   ((void)(Tag), ObReferenceObject(Object))
#define ObDereferenceObjectWithTag(Object, Tag) ((void)(Tag), ObDereferenceObject(Object))

/*
 * A NULL ObjectType accepts any; another type gives STATUS_OBJECT_TYPE_MISMATCH. UserMode finds
 * only the application's handles and the current process and thread; for any other value it gives
 * STATUS_INVALID_HANDLE, with no finding. KernelMode with an application's handle is a finding.
 */
NTSTATUS ObReferenceObjectByHandle(HANDLE Handle, ACCESS_MASK DesiredAccess,
                                   POBJECT_TYPE ObjectType, KPROCESSOR_MODE AccessMode,
                                   PVOID *Object, POBJECT_HANDLE_INFORMATION HandleInformation);
NTSTATUS ObReferenceObjectByPointer(PVOID Object, ACCESS_MASK DesiredAccess,
                                    POBJECT_TYPE ObjectType, KPROCESSOR_MODE AccessMode);

NTSTATUS ZwClose(HANDLE Handle);

/* With UserMode, any value but an application's handle gives STATUS_INVALID_HANDLE. */
NTSTATUS ObCloseHandle(HANDLE Handle, KPROCESSOR_MODE PreviousMode);

PINION_END_DECLS

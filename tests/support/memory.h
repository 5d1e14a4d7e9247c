/* What the tests of the memory manager share. */
#pragma once

#include "support/test.h"

#define FOUR_GIB (4 * GIB)
#define ANYWHERE address_of(MAXULONG64)

/* The status that the statement raises, or STATUS_SUCCESS. */
#define RAISED_BY(...)                                                                             \
    ({                                                                                             \
        volatile NTSTATUS raised = STATUS_SUCCESS;                                                 \
        __try {                                                                                    \
            __VA_ARGS__;                                                                           \
        } __except (EXCEPTION_EXECUTE_HANDLER) {                                                   \
            raised = GetExceptionCode();                                                           \
        }                                                                                          \
        raised;                                                                                    \
    })

#define AT_IRQL(level, ...)                                                                        \
    do {                                                                                           \
        KIRQL before = KfRaiseIrql(level);                                                         \
        __VA_ARGS__;                                                                               \
        KeLowerIrql(before);                                                                       \
    } while (0)

#define DEVICE_LEVEL (DISPATCH_LEVEL + 1)

/* The statement, and nothing before it, makes one finding. It has this name or code. */
#define assert_reports(rule, ...)                                                                  \
    do {                                                                                           \
        assert_no_findings();                                                                      \
        __VA_ARGS__;                                                                               \
        assert_finding(rule);                                                                      \
        assert_no_findings();                                                                      \
    } while (0)

/* Fails the test if it gets nothing, as each allocator below does. */
static inline void *required(void *result)
{
    assert_non_null(result);
    return result;
}

static inline char *nonpaged(size_t length)
{
    return required(ExAllocatePool2(POOL_FLAG_NON_PAGED, length, TEST_TAG));
}

static inline char *paged(size_t length)
{
    return required(ExAllocatePool2(POOL_FLAG_PAGED, length, TEST_TAG));
}

static inline char *user_buffer(size_t length)
{
    return required(pinion_user_alloc(length));
}

static inline char *system_address(PMDL mdl)
{
    return required(MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority | MdlMappingNoExecute));
}

static inline PMDL describe(void *buffer, size_t length)
{
    return required(IoAllocateMdl(buffer, (ULONG)length, FALSE, FALSE, NULL));
}

static inline PMDL describe_nonpaged(void *buffer, size_t length)
{
    PMDL mdl = describe(buffer, length);

    MmBuildMdlForNonPagedPool(mdl);
    return mdl;
}

static inline PMDL describe_part(PMDL source, size_t offset, size_t length)
{
    void *start = (void *)((uintptr_t)MmGetMdlVirtualAddress(source) + offset);
    PMDL part = describe(start, length);

    IoBuildPartialMdl(source, part, start, (ULONG)length);
    return part;
}

static inline PMDL allocate_pages(size_t length)
{
    return required(MmAllocatePagesForMdl(address_of(0), ANYWHERE, address_of(0), length));
}

static inline void free_pages(PMDL mdl)
{
    MmFreePagesFromMdl(mdl);
    ExFreePool(mdl);
}

static inline uint64_t physical(const void *address)
{
    return (uint64_t)MmGetPhysicalAddress((PVOID)address).QuadPart;
}

static inline int node_at(const void *address)
{
    return pinion_physical_node(MmGetPhysicalAddress((PVOID)address));
}

static inline size_t page_count(PMDL mdl)
{
    return ADDRESS_AND_SIZE_TO_SPAN_PAGES(MmGetMdlVirtualAddress(mdl), MmGetMdlByteCount(mdl));
}

static inline uint64_t page_at(PMDL mdl, size_t index)
{
    return MmGetMdlPfnArray(mdl)[index] * PAGE_SIZE;
}

/* Whether the first device, which must have no IOMMU, can read this physical address. */
static inline bool is_pinned(uint64_t address)
{
    char byte;

    if (NT_SUCCESS(pinion_dma_read(pinion_device(NULL), address_of(address), &byte, 1)))
        return true;
    assert_finding("0xE6/26");
    return false;
}

static inline void run_on_node(USHORT node)
{
    GROUP_AFFINITY affinity;

    KeQueryNodeActiveAffinity(node, &affinity, NULL);
    KeSetSystemGroupAffinityThread(&affinity, NULL);
}

/* Runs `routine` to its end in a thread of the System process. It must not use cmocka. */
static inline void run_as_driver(PKSTART_ROUTINE routine, void *context)
{
    HANDLE thread;
    PVOID object;

    assert_success(
        PsCreateSystemThread(&thread, THREAD_ALL_ACCESS, NULL, NULL, NULL, routine, context));
    assert_success(ObReferenceObjectByHandle(thread, 0, *PsThreadType, KernelMode, &object, NULL));
    assert_success(KeWaitForSingleObject(object, Executive, KernelMode, FALSE, NULL));
    ObDereferenceObject(object);
    assert_success(ZwClose(thread));
}

/* Runs `body` in a child process, which it must end. Returns its standard error. */
static inline const char *fatal_report_of(void (*body)(void))
{
    int status;
    const char *report = run_in_child(body, &status);

    assert_int_not_equal(status, 0);
    return report;
}

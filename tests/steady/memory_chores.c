/* Allocating and mapping. */
#include "steady/chores.h"

#define ANYWHERE address_of(MAXULONG64)

static NTSTATUS use_block(void *block, size_t length, unsigned seed, VOID (*free_block)(PVOID))
{
    if (!block)
        return NO_RESOURCES;
    stamp(block, length, seed);
    EXPECT(has_stamp(block, length, seed));
    free_block(block);
    return STATUS_SUCCESS;
}

static NTSTATUS use_lookaside_list(unsigned seed)
{
    LOOKASIDE_LIST_EX list;

    RETURN_IF_FAILED(
        ExInitializeLookasideListEx(&list, NULL, NULL, NonPagedPoolNx, 0, 300, TEST_TAG, 0));

    void *entry = ExAllocateFromLookasideListEx(&list);
    if (entry) {
        stamp(entry, 300, seed);
        ExFreeToLookasideListEx(&list, entry);
    }
    ExDeleteLookasideListEx(&list);
    return entry ? STATUS_SUCCESS : NO_RESOURCES;
}

NTSTATUS use_pool(unsigned seed)
{
    ULONG length = length_for(seed, 32 * KIB);

    RETURN_IF_FAILED(use_block(ExAllocatePool2(POOL_FLAG_NON_PAGED, length, TEST_TAG), length, seed,
                               ExFreePool));
    RETURN_IF_FAILED(
        use_block(ExAllocatePool2(POOL_FLAG_PAGED, length, TEST_TAG), length, seed, ExFreePool));
    RETURN_IF_FAILED(use_block(MmAllocateContiguousMemory(length, ANYWHERE), length, seed,
                               MmFreeContiguousMemory));
    return use_lookaside_list(seed);
}

static void *system_address(PMDL mdl)
{
    return MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority | MdlMappingNoExecute);
}

static NTSTATUS map_part(PMDL whole, unsigned seed)
{
    void *start = MmGetMdlVirtualAddress(whole);
    ULONG length = length_for(seed + 1, whole->ByteCount + 128) % whole->ByteCount + 1;
    PMDL part = IoAllocateMdl(start, length, FALSE, FALSE, NULL);

    if (!part)
        return NO_RESOURCES;
    IoBuildPartialMdl(whole, part, start, length);

    void *mapped = system_address(part);
    EXPECT(!mapped || has_stamp(mapped, length, seed));
    IoFreeMdl(part);
    return mapped ? STATUS_SUCCESS : NO_RESOURCES;
}

NTSTATUS map_user_memory(unsigned seed)
{
    PMDL mdl = lock_user_memory(length_for(seed, 64 * KIB));

    if (!mdl)
        return NO_RESOURCES;
    stamp(MmGetMdlVirtualAddress(mdl), mdl->ByteCount, seed);

    NTSTATUS status = map_part(mdl, seed);
    void *mapped = system_address(mdl);
    EXPECT(!mapped || has_stamp(mapped, mdl->ByteCount, seed));
    free_user_memory(mdl);
    return mapped ? status : NO_RESOURCES;
}

static void *user_address(PMDL mdl)
{
    void *address = NULL;

    __try {
        address = MmMapLockedPagesSpecifyCache(mdl, UserMode, MmCached, NULL, FALSE,
                                               NormalPagePriority | MdlMappingNoExecute);
    } __except (EXCEPTION_EXECUTE_HANDLER) {
        EXPECT(GetExceptionCode() == NO_RESOURCES);
    }
    return address;
}

static NTSTATUS map_twice(PMDL mdl, unsigned seed)
{
    void *in_kernel = system_address(mdl);

    if (!in_kernel)
        return NO_RESOURCES;
    stamp(in_kernel, mdl->ByteCount, seed);

    void *in_process = user_address(mdl);
    if (in_process) {
        EXPECT(has_stamp(in_process, mdl->ByteCount, seed));
        MmUnmapLockedPages(in_process, mdl);
    }
    MmUnmapLockedPages(in_kernel, mdl);
    return in_process ? STATUS_SUCCESS : NO_RESOURCES;
}

static NTSTATUS map_at_reserved_address(PMDL mdl, unsigned seed)
{
    void *reserved = MmAllocateMappingAddress(mdl->ByteCount, TEST_TAG);

    if (!reserved)
        return NO_RESOURCES;

    void *mapped = MmMapLockedPagesWithReservedMapping(reserved, TEST_TAG, mdl, MmCached);
    if (mapped) {
        stamp(mapped, mdl->ByteCount, seed);
        MmUnmapReservedMapping(mapped, TEST_TAG, mdl);
    }
    MmFreeMappingAddress(reserved, TEST_TAG);
    return mapped ? STATUS_SUCCESS : NO_RESOURCES;
}

static NTSTATUS with_pages(NTSTATUS (*use)(PMDL, unsigned), unsigned seed)
{
    PMDL mdl = MmAllocatePagesForMdlEx(address_of(0), ANYWHERE, address_of(0),
                                       ROUND_TO_PAGES(length_for(seed, 64 * KIB)), MmCached,
                                       MM_ALLOCATE_FULLY_REQUIRED);

    if (!mdl)
        return NO_RESOURCES;

    NTSTATUS status = use(mdl, seed);
    MmFreePagesFromMdl(mdl);
    ExFreePool(mdl);
    return status;
}

NTSTATUS map_pages(unsigned seed)
{
    return with_pages(map_twice, seed);
}

NTSTATUS map_reserved_pages(unsigned seed)
{
    return with_pages(map_at_reserved_address, seed);
}

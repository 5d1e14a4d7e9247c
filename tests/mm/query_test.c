/* ZwQueryVirtualMemory, and user memory on adjacent frames. */
#include <sys/mman.h>

#include "support/memory.h"

static NTSTATUS try_query(void *address, MEMORY_BASIC_INFORMATION *information)
{
    return ZwQueryVirtualMemory(ZwCurrentProcess(), address, MemoryBasicInformation, information,
                                sizeof *information, NULL);
}

static MEMORY_BASIC_INFORMATION query(void *address)
{
    MEMORY_BASIC_INFORMATION information;

    assert_success(try_query(address, &information));
    assert_ptr_equal(information.BaseAddress, PAGE_ALIGN(address));
    return information;
}

/* MM-123 */
TEST(a_user_buffer_is_one_allocation_until_it_is_freed)
{
    boot("default");
    char *buffer = user_buffer(3 * PAGE_SIZE);
    MEMORY_BASIC_INFORMATION found = query(buffer + PAGE_SIZE + 5);

    assert_ptr_equal(found.AllocationBase, buffer);
    assert_int_equal(found.RegionSize, 2 * PAGE_SIZE);
    assert_true(found.State == MEM_COMMIT && found.Type == MEM_PRIVATE);
    assert_true(found.Protect == PAGE_READWRITE && found.AllocationProtect == PAGE_READWRITE);
    assert_true(pinion_user_free(buffer));
    found = query(buffer);
    assert_true(found.State == MEM_FREE && !found.AllocationBase);
}

/* MM-123 */
TEST(a_user_mapping_has_its_own_extent_and_rights)
{
    boot("default");
    PMDL mdl = allocate_pages(2 * PAGE_SIZE);
    char *mapped = MmMapLockedPagesSpecifyCache(mdl, UserMode, MmCached, NULL, FALSE,
                                                NormalPagePriority | MdlMappingNoWrite);
    MEMORY_BASIC_INFORMATION found = query(mapped + PAGE_SIZE);

    assert_ptr_equal(found.AllocationBase, mapped);
    assert_true(found.RegionSize == PAGE_SIZE && found.Protect == PAGE_READONLY);
    MmUnmapLockedPages(mapped, mdl);
    free_pages(mdl);
}

/* MM-123 */
TEST(borrowed_memory_is_as_the_host_has_it)
{
    boot("default");
    char *pages = mmap(NULL, 6 * PAGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    assert_int_equal(mprotect(pages + PAGE_SIZE, 2 * PAGE_SIZE, PROT_READ), 0);
    assert_int_equal(munmap(pages + 4 * PAGE_SIZE, PAGE_SIZE), 0);

    MEMORY_BASIC_INFORMATION found = query(pages + PAGE_SIZE);
    assert_true(found.RegionSize == 2 * PAGE_SIZE && found.Protect == PAGE_READONLY);
    assert_true(found.State == MEM_COMMIT && found.Type == MEM_PRIVATE);
    assert_int_equal(query(pages).State, MEM_RESERVE);
    found = query(pages + 4 * PAGE_SIZE);
    assert_true(found.State == MEM_FREE && found.RegionSize == PAGE_SIZE);
    assert_int_equal(query(NULL).State, MEM_FREE);
    found = query((void *)query);
    assert_true(found.Type == MEM_IMAGE && found.Protect == PAGE_EXECUTE_READ);
    munmap(pages, 6 * PAGE_SIZE);
}

/* MM-123 */
TEST(what_a_query_refuses)
{
    MEMORY_BASIC_INFORMATION found;
    SIZE_T size;

    boot("default");
    char *pool = nonpaged(8);
    assert_status(try_query(pool, &found), STATUS_INVALID_PARAMETER);
    assert_status(try_query((void *)-1, &found), STATUS_INVALID_PARAMETER);
    assert_status(ZwQueryVirtualMemory(ZwCurrentProcess(), &size, 1, &found, 48, NULL),
                  STATUS_INVALID_INFO_CLASS);
    assert_status(ZwQueryVirtualMemory(ZwCurrentProcess(), &size, 0, &found, 47, NULL),
                  STATUS_INFO_LENGTH_MISMATCH);
    assert_status(ZwQueryVirtualMemory(NULL, &size, 0, &found, 48, NULL), STATUS_INVALID_HANDLE);
    assert_success(ZwQueryVirtualMemory(ZwCurrentProcess(), &size, 0, &found, 48, &size));
    assert_int_equal(size, 48);
    assert_reports("bad-pointer", try_query(&size, NULL));
    assert_reports("irql-too-high", AT_IRQL(APC_LEVEL, try_query(&size, &found)));
    ExFreePool(pool);
}

static size_t adjacent_pages(char *buffer, size_t length)
{
    PMDL mdl = lock_buffer(required(buffer), length);
    size_t count = 1;

    while (count < page_count(mdl) && page_at(mdl, count) == page_at(mdl, 0) + count * PAGE_SIZE)
        count++;
    unlock_buffer(mdl);
    return count;
}

TEST(user_memory_is_contiguous_only_on_request)
{
    boot("default");
    assert_int_equal(adjacent_pages(pinion_user_alloc_contiguous(2 * MIB), 2 * MIB), 512);
    assert_int_equal(adjacent_pages(pinion_user_alloc(2 * MIB), 2 * MIB), 1);
    boot("fragmented");
    assert_null(pinion_user_alloc_contiguous(2 * MIB));
}

RUN_TESTS(CASE(a_user_buffer_is_one_allocation_until_it_is_freed),
          CASE(a_user_mapping_has_its_own_extent_and_rights),
          CASE(borrowed_memory_is_as_the_host_has_it), CASE(what_a_query_refuses),
          CASE(user_memory_is_contiguous_only_on_request))

/* Partial MDLs, and advancing an MDL. */
#include "support/memory.h"

enum {
    LENGTH = 4 * PAGE_SIZE
};

static char *buffer;

/* The MDL starts 100 bytes into its first page. */
static PMDL boot_with_source(const char *machine)
{
    boot(machine);
    buffer = user_buffer(LENGTH + 100) + 100;
    fill_pattern(buffer, LENGTH, 1);
    return lock_buffer(buffer, LENGTH);
}

static void assert_describes(PMDL mdl, size_t offset, size_t length)
{
    assert_ptr_equal(MmGetMdlVirtualAddress(mdl), buffer + offset);
    assert_int_equal(MmGetMdlByteCount(mdl), length);
    assert_int_equal(page_at(mdl, 0) + MmGetMdlByteOffset(mdl), physical(buffer + offset));
    assert_memory_equal(system_address(mdl), buffer + offset, length);
}

/* MM-40, MM-G10 */
TEST(a_source_must_have_pinned_pages_for_as_long_as_the_part_is_used)
{
    PMDL source = boot_with_source("default");
    PMDL part = describe_part(source, 0, LENGTH);
    char *pool = nonpaged(64);
    PMDL others[] = {describe_nonpaged(pool, 64), allocate_pages(64), part};

    for (size_t i = 0; i < RTL_NUMBER_OF(others); i++) {
        PMDL piece = describe_part(others[i], 8, 8);

        assert_int_equal(page_at(piece, 0), page_at(others[i], 0));
        IoFreeMdl(piece);
    }
    assert_describes(part, 0, LENGTH);
    MmUnlockPages(source);
    assert_reports("0xC4/85", assert_null(MmGetSystemAddressForMdlSafe(part, NormalPagePriority)));
    assert_reports("mdl-not-pinned", IoFreeMdl(describe_part(source, 8, 8)));
    IoFreeMdl(part);
    IoFreeMdl(source);
    IoFreeMdl(others[0]);
    free_pages(others[1]);
    ExFreePool(pool);
}

/* MM-41, MM-42 */
TEST(a_part_lies_inside_its_source_and_fits_its_target)
{
    PMDL source = boot_with_source("default");
    PMDL target = describe(NULL, 2 * PAGE_SIZE);
    struct {
        MDL mdl;
        PFN_NUMBER frames[2];
    } own;

    assert_reports("0x12E", IoBuildPartialMdl(source, target, buffer - 1, 2));
    assert_reports("0x12E", IoBuildPartialMdl(source, target, buffer + LENGTH - 1, 2));
    assert_reports("0x12E", IoBuildPartialMdl(source, target, system_address(source), 2));
    assert_reports("0x40", IoBuildPartialMdl(source, target, buffer, 2 * PAGE_SIZE - 99));
    IoBuildPartialMdl(source, target, buffer, 2 * PAGE_SIZE - 100);
    assert_describes(target, 0, 2 * PAGE_SIZE - 100);
    IoBuildPartialMdl(source, target, buffer + LENGTH - 500, 0);
    assert_describes(target, LENGTH - 500, 500);
    assert_reports("mdl-freed-locked", IoBuildPartialMdl(target, source, buffer + LENGTH - 1, 1));

    MmInitializeMdl(&own.mdl, NULL, PAGE_SIZE);
    assert_reports("mdl-too-small", IoBuildPartialMdl(source, &own.mdl, buffer, PAGE_SIZE));
    IoBuildPartialMdl(source, &own.mdl, buffer + 7, 9);
    assert_describes(&own.mdl, 7, 9);
    IoFreeMdl(target);
    unlock_buffer(source);
}

/* MM-43, MM-45, MM-G9 */
TEST(a_part_of_a_mapped_source_shares_its_mapping)
{
    PMDL source = boot_with_source("default");
    char *whole = system_address(source);
    PMDL part = describe_part(source, PAGE_SIZE, 10);

    assert_ptr_equal(system_address(part), whole + PAGE_SIZE);
    assert_reports("0xC4/B5", MmUnmapLockedPages(whole + PAGE_SIZE, part));
    MmPrepareMdlForReuse(part);
    MmPrepareMdlForReuse(source);
    IoFreeMdl(part);
    assert_true(source->MdlFlags & MDL_MAPPED_TO_SYSTEM_VA);
    assert_true(has_pattern(whole, LENGTH, 1));
    unlock_buffer(source);
}

/* MM-43, MM-44, MM-G8, MM-G9 */
TEST(a_part_of_an_unmapped_source_gets_its_own_mapping)
{
    PMDL source = boot_with_source("default");
    PMDL part = describe_part(source, PAGE_SIZE, 10);

    assert_false(part->MdlFlags & MDL_MAPPED_TO_SYSTEM_VA);
    char *address = system_address(part);
    assert_false(source->MdlFlags & MDL_MAPPED_TO_SYSTEM_VA);
    MmPrepareMdlForReuse(part);
    assert_false(MmIsAddressValid(address));

    IoBuildPartialMdl(source, part, buffer, 10);
    MmUnmapLockedPages(system_address(part), part);
    assert_describes(part, 0, 10);
    assert_reports("partial-reused-mapped", IoBuildPartialMdl(source, part, buffer + 20, 10));
    address = system_address(part);
    assert_true(MmIsAddressValid(address));
    IoFreeMdl(part);
    assert_false(MmIsAddressValid(address));
    unlock_buffer(source);
}

/* MM-46, MM-47 */
TEST(advancing_moves_the_start_and_unlocks_what_is_left_behind)
{
    PMDL mdl = boot_with_source("default");
    char *mapped = system_address(mdl);
    uint64_t first = page_at(mdl, 0) + 100;

    assert_success(MmAdvanceMdl(mdl, PAGE_SIZE - 101));
    assert_describes(mdl, PAGE_SIZE - 101, LENGTH - PAGE_SIZE + 101);
    assert_true(is_pinned(first));
    assert_success(MmAdvanceMdl(mdl, 1));
    assert_false(is_pinned(first));
    assert_false(MmIsAddressValid(mapped));
    assert_success(MmAdvanceMdl(mdl, 2 * PAGE_SIZE + 100));
    assert_describes(mdl, 3 * PAGE_SIZE, PAGE_SIZE);
    assert_ptr_equal(system_address(mdl), mapped + 3 * PAGE_SIZE);
    assert_true(is_pinned(physical(buffer + LENGTH - 1)));
    MmUnmapLockedPages(system_address(mdl), mdl);
    unlock_buffer(mdl);
    assert_false(is_pinned(physical(buffer + LENGTH - 1)));
}

/* MM-48, MM-G13 */
TEST(advancing_must_leave_a_byte)
{
    PMDL mdl = boot_with_source("default");

    assert_status(MmAdvanceMdl(mdl, LENGTH + 1), STATUS_INVALID_PARAMETER_2);
    assert_status(MmAdvanceMdl(mdl, LENGTH), STATUS_INVALID_PARAMETER_2);
    assert_describes(mdl, 0, LENGTH);
    assert_success(MmAdvanceMdl(mdl, LENGTH - 1));
    assert_describes(mdl, LENGTH - 1, 1);
    unlock_buffer(mdl);
}

RUN_TESTS(CASE(a_source_must_have_pinned_pages_for_as_long_as_the_part_is_used),
          CASE(a_part_lies_inside_its_source_and_fits_its_target),
          CASE(a_part_of_a_mapped_source_shares_its_mapping),
          CASE(a_part_of_an_unmapped_source_gets_its_own_mapping),
          CASE(advancing_moves_the_start_and_unlocks_what_is_left_behind),
          CASE(advancing_must_leave_a_byte))

/* Describing part of a buffer: partial MDLs, and advancing an MDL's start. */
#include "ke/call.h"
#include "machine/machine.h"
#include "mm/mdl_state.h"
#include "mm/pool.h"

enum {
    FLAGS_KEPT = MDL_ALLOCATED_FIXED_SIZE | MDL_ALLOCATED_MUST_SUCCEED,
    FLAGS_INHERITED =
        MDL_MAPPED_TO_SYSTEM_VA | MDL_SOURCE_IS_NONPAGED_POOL | MDL_IO_PAGE_READ | MDL_IO_SPACE,
};

/* Only Size tells how large an MDL is that lies in the driver's own storage. It wraps at 64 KiB. */
static bool require_size(const MDL *target, size_t pages)
{
    size_t size = sizeof *target + pages * sizeof(PFN_NUMBER);

    if (size <= (USHORT)target->Size || size > MAXUSHORT || ledger_find(&mdl_kind, target) ||
        ledger_find(&pool_kind, target))
        return true;
    report(RULE_MDL_TOO_SMALL, "%s needs an MDL of %zu bytes, but the target's Size is %d",
           current_routine(), size, target->Size);
    return false;
}

static bool require_target(PMDL target, size_t pages)
{
    const struct ledger_row *lock = ledger_find(&lock_kind, target);
    const struct ledger_row *mapping = ledger_find(&mapping_kind, target);

    if (lock) {
        report_about(RULE_MDL_FREED_LOCKED, lock, "%s got a target whose pages are still locked",
                     current_routine());
        return false;
    }
    if (mapping) {
        report_about(RULE_PARTIAL_REUSED_MAPPED, mapping,
                     "%s got a target that still has its own mapping: no MmPrepareMdlForReuse",
                     current_routine());
        system_mapping_end(target);
    }
    return mdl_require_room(target, pages) && require_size(target, pages);
}

static void describe_part(const MDL *source, PMDL target, size_t offset, ULONG length)
{
    const MDL whole = *source;
    size_t start = whole.ByteOffset + offset;

    memmove(MmGetMdlPfnArray(target), mdl_frames(source) + start / PAGE_SIZE,
            pages_spanned(start, length) * sizeof(PFN_NUMBER));
    target->StartVa = (PVOID)((uintptr_t)whole.StartVa + ALIGN_DOWN_BY(start, PAGE_SIZE));
    target->ByteOffset = BYTE_OFFSET(start);
    target->ByteCount = length;
    target->Process = whole.Process;
    target->MappedSystemVa =
        mdl_has_system_address(&whole) ? (char *)whole.MappedSystemVa + offset : NULL;
}

static void report_bad_range(const MDL *source, size_t offset, ULONG length)
{
    struct finding finding;

    finding_begin(&finding, RULE_MDL_BAD_RANGE,
                  "%s got %u bytes at offset %td of a source of %u bytes", current_routine(),
                  length, (ptrdiff_t)offset, source->ByteCount);
    mdl_add_ranges(&finding, source);
    finding_access(&finding, SPACE_VIRTUAL, (uintptr_t)MmGetMdlVirtualAddress(source) + offset,
                   length, "partial MDL");
    finding_submit(&finding);
}

VOID IoBuildPartialMdl(PMDL SourceMdl, PMDL TargetMdl, PVOID VirtualAddress, ULONG Length)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    if (!mdl_require(SourceMdl) || !mdl_require(TargetMdl))
        return;

    size_t offset = (uintptr_t)VirtualAddress - (uintptr_t)MmGetMdlVirtualAddress(SourceMdl);
    if (offset > SourceMdl->ByteCount || Length > SourceMdl->ByteCount - offset) {
        report_bad_range(SourceMdl, offset, Length);
        return;
    }

    ULONG length = Length ? Length : SourceMdl->ByteCount - (ULONG)offset;
    if ((!mdl_is_pinned(SourceMdl, offset, length) &&
         !mdl_require_pinned(SourceMdl, RULE_MDL_NOT_PINNED)) ||
        !require_target(TargetMdl, pages_spanned(SourceMdl->ByteOffset + offset, length)))
        return;

    int inherited = SourceMdl->MdlFlags & FLAGS_INHERITED;
    describe_part(SourceMdl, TargetMdl, offset, length);
    TargetMdl->MdlFlags =
        (CSHORT)((TargetMdl->MdlFlags & FLAGS_KEPT) | inherited | MDL_PARTIAL |
                 (inherited & MDL_MAPPED_TO_SYSTEM_VA ? MDL_PARENT_MAPPED_SYSTEM_VA : 0));
}

VOID MmPrepareMdlForReuse(PMDL Mdl)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    if (mdl_require(Mdl) && Mdl->MdlFlags & MDL_PARTIAL_HAS_BEEN_MAPPED)
        system_mapping_end(Mdl);
}

/* The driver may have changed ByteCount, so the hold can be shorter than the MDL says. */
static size_t advance_hold(struct page_hold *hold, size_t length)
{
    size_t pages_before = hold->count;

    if (length < hold->length)
        hold_advance(hold, length);
    return pages_before - hold->count;
}

NTSTATUS MmAdvanceMdl(PMDL Mdl, ULONG NumberOfBytes)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    if (!mdl_require(Mdl) || !mdl_require_room(Mdl, mdl_page_count(Mdl)))
        return STATUS_INVALID_PARAMETER_1;
    if (NumberOfBytes >= Mdl->ByteCount)
        return STATUS_INVALID_PARAMETER_2;

    struct mdl_system_mapping *mapping = ledger_find(&mapping_kind, Mdl);
    struct mdl_lock *lock = ledger_find(&lock_kind, Mdl);
    if (mapping) {
        size_t passed = advance_hold(&mapping->hold, NumberOfBytes);

        mapping->address += NumberOfBytes;
        if (mapping->view)
            view_advance(mapping->view, passed);
    }
    if (lock)
        advance_hold(&lock->hold, NumberOfBytes);
    describe_part(Mdl, Mdl, NumberOfBytes, Mdl->ByteCount - NumberOfBytes);
    return STATUS_SUCCESS;
}

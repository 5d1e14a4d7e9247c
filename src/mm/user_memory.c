/* An application's memory that Pinion owns, and so can map twice; and securing it. */
#include <pinion.h>
#include <utlist.h>

#include "ke/call.h"
#include "ke/object/process.h"
#include "machine/machine.h"
#include "machine/view.h"
#include "mm/block.h"
#include "mm/mm.h"
#include "mm/probe.h"
#include "mm/user_watch.h"
#include "verify/fault.h"

struct user_buffer {
    struct ledger_row row;
    struct mm_block block;
    struct securing *securings;
};

/* Its handle is its own address. */
struct securing {
    struct ledger_row row;
    const struct ke_process *process;
    struct user_buffer *buffer; /* NULL for memory whose end Pinion does not see */
    struct securing *prev, *next;
};

/* A process that ends unsecures what it had, so this is never a leak. */
static const struct ledger_kind securing_kind = {
    .name = "secured range",
    .opened = "secured",
    .closed = "unsecured",
};

static void (*_Atomic on_secured_free)(void *buffer, size_t length);

static bool has_ended(const struct ke_process *process)
{
    return process->header.SignalState;
}

static bool is_secured(const struct user_buffer *buffer)
{
    const struct securing *securing;

    DL_FOREACH (buffer->securings, securing) {
        if (!has_ended(securing->process))
            return true;
    }
    return false;
}

/* An application may free what a driver has locked: the pages just outlive their addresses. */
static void discard_user_buffer(struct ledger_row *row)
{
    LOCKED(&memory_lock);
    span_drop_user(((struct user_buffer *)row)->block.span);
}

static const struct ledger_kind user_buffer_kind = {
    .name = "user buffer",
    .is_memory = true,
    .discard = discard_user_buffer,
};

static void *allocate(size_t length, bool is_contiguous)
{
    LOCKED(&memory_lock);
    struct user_buffer *buffer = ledger_new(&user_buffer_kind, sizeof *buffer);
    struct mm_block_request request = {
        .what = "user buffer",
        .kind = MEMORY_USER,
        .length = ROUND_TO_PAGES(length),
        .placement = ordinary_placement(current_node()),
        .cache = MmCached,
        .zeroed = true,
    };

    request.placement.contiguous = is_contiguous;
    if (buffer && block_allocate(&buffer->block, &request)) {
        if (ledger_open(&buffer->row, buffer->block.address, length))
            return buffer->block.address;
        discard_user_buffer(&buffer->row);
    }
    free(buffer);
    return NULL;
}

void *pinion_user_alloc(size_t length)
{
    KERNEL_CALL(HIGH_LEVEL);
    return allocate(length, false);
}

void *pinion_user_alloc_contiguous(size_t length)
{
    KERNEL_CALL(HIGH_LEVEL);
    return allocate(length, true);
}

void pinion_on_secured_free(void (*callback)(void *buffer, size_t length))
{
    KERNEL_CALL(HIGH_LEVEL);
    on_secured_free = callback;
}

void user_memory_stop(void)
{
    on_secured_free = NULL;
}

/* 0 unless it is a buffer that is secured. */
static size_t secured_length(const void *address)
{
    LOCKED(&memory_lock);
    const struct user_buffer *buffer = ledger_find(&user_buffer_kind, address);

    return buffer && is_secured(buffer) ? ROUND_TO_PAGES(buffer->row.length) : 0;
}

bool pinion_user_free(void *buffer)
{
    struct securing *securing;

    KERNEL_CALL(HIGH_LEVEL);
    void (*callback)(void *, size_t) = on_secured_free;
    size_t secured = callback ? secured_length(buffer) : 0;
    if (secured)
        callback(buffer, secured);

    LOCKED(&memory_lock);
    struct user_buffer *owned = buffer ? ledger_require(&user_buffer_kind, buffer) : NULL;

    if (!owned || is_secured(owned))
        return false;
    DL_FOREACH (owned->securings, securing)
        securing->buffer = NULL;
    discard_user_buffer(&owned->row);
    ledger_close(&owned->row);
    return true;
}

static struct user_buffer *buffer_around(const void *address)
{
    struct machine_location location = locate(address);

    return location.page && !location.view
               ? ledger_find(&user_buffer_kind, location.page->span->address)
               : NULL;
}

bool pinion_is_user_buffer(const void *address, size_t length)
{
    KERNEL_CALL(HIGH_LEVEL);
    LOCKED(&memory_lock);
    const struct user_buffer *buffer = buffer_around(address);

    return buffer && length <= ROUND_TO_PAGES(buffer->row.length) -
                                   ((uintptr_t)address - (uintptr_t)buffer->block.address);
}

static HANDLE secure(const void *address, size_t length, ULONG mode, ULONG flags)
{
    if ((mode != PAGE_READONLY && mode != PAGE_READWRITE) || flags >= 2 * MM_SECURE_NO_INHERIT) {
        report(RULE_BAD_ARGUMENT,
               "%s needs PAGE_READONLY or PAGE_READWRITE and known flags, but got 0x%X and 0x%X",
               current_routine(), mode, flags);
        return NULL;
    }

    LOCKED(&memory_lock);
    struct user_buffer *buffer = buffer_around(address);
    if (length == 0 || probe_range(address, length, UserMode, mode == PAGE_READWRITE).refusal ||
        (flags & MM_SECURE_EXCLUSIVE && buffer && is_secured(buffer)) || fault_injected())
        return NULL;

    struct securing *securing = ledger_new(&securing_kind, sizeof *securing);
    if (!securing || !ledger_open(&securing->row, securing, length)) {
        free(securing);
        return NULL;
    }
    user_watch_probed(address, length);
    securing->process = this_process();
    securing->buffer = buffer;
    if (buffer)
        DL_APPEND(buffer->securings, securing);
    return securing;
}

HANDLE MmSecureVirtualMemory(PVOID Address, SIZE_T Size, ULONG ProbeMode)
{
    KERNEL_CALL(APC_LEVEL);
    return secure(Address, Size, ProbeMode, 0);
}

HANDLE MmSecureVirtualMemoryEx(PVOID Address, SIZE_T Size, ULONG ProbeMode, ULONG Flags)
{
    KERNEL_CALL(APC_LEVEL);
    return secure(Address, Size, ProbeMode, Flags);
}

VOID MmUnsecureVirtualMemory(HANDLE SecureHandle)
{
    KERNEL_CALL(APC_LEVEL);
    LOCKED(&memory_lock);
    struct securing *securing = ledger_require(&securing_kind, SecureHandle);

    if (!securing)
        return;
    if (securing->process != this_process())
        report_about(RULE_WRONG_PROCESS, &securing->row,
                     "%s is called in process %zu, but the range was secured in process %zu%s",
                     current_routine(), (size_t)this_process()->id, (size_t)securing->process->id,
                     has_ended(securing->process) ? ", which has ended" : "");
    if (securing->buffer)
        DL_DELETE(securing->buffer->securings, securing);
    ledger_close(&securing->row);
}

/* Mapping a device's registers. A mapping is reserved addresses that stand for a BAR. */
#include "io/registers.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <utlist.h>

#include "io/io.h"
#include "ke/exception.h"
#include "machine/gate.h"
#include "mm/block.h"
#include "verify/fault.h"

struct window {
    struct ledger_row row;
    struct bar_location first; /* of the mapped bytes */
    char *reserved;            /* whole pages, and one more that stays inaccessible */
    size_t reserved_length;
    struct window *prev, *next;
};

static struct window *windows;

static void discard_window(struct ledger_row *row)
{
    (void)row;
    windows = NULL;
}

static void forget_window(struct ledger_row *row)
{
    munmap(((struct window *)row)->reserved, ((struct window *)row)->reserved_length);
}

static const struct ledger_kind window_kind = {
    .name = "register mapping",
    .release = "MmUnmapIoSpace",
    .opened = "mapped",
    .closed = "unmapped",
    .is_memory = true,
    .discard = discard_window,
    .forget = forget_window,
};

static void *reserve(void *at, size_t length)
{
    return mmap(at, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
}

static bool open_window(struct window *window, size_t length)
{
    size_t skipped = BYTE_OFFSET(window->first.offset);
    size_t pages_length = ROUND_TO_PAGES(skipped + length);

    window->reserved_length = pages_length + PAGE_SIZE;
    window->reserved = reserve(NULL, window->reserved_length);
    if (window->reserved == MAP_FAILED)
        return false;
    if (!bus_of(window->first.device)
             ->map_bar(window->first.device, window->first.bar, window->first.offset - skipped,
                       pages_length, window->reserved) ||
        !ledger_open(&window->row, window->reserved + skipped, length)) {
        forget_window(&window->row);
        return false;
    }

    traps_set_emulator(registers_emulate);

    LOCKED(&io_lock);
    DL_APPEND(windows, window);
    return true;
}

static bool require_in_bar(struct window *window, uint64_t start, size_t length)
{
    size_t room = bus_find_bar(start, false, &window->first) ? window->first.room : 0;

    if (!room)
        report_limit("%s got 0x%" PRIX64 ", but Pinion maps only a device's memory resources",
                     current_routine(), start);
    else if (!length || length > room)
        report(RULE_REGISTER_RANGE, "%s got %zu bytes, where %s's BAR %u has %zu",
               current_routine(), length, window->first.device->settings->name, window->first.bar,
               room);
    return length && length <= room;
}

static void *map_registers(PHYSICAL_ADDRESS start, size_t length)
{
    struct window *window = ledger_new(&window_kind, sizeof *window);

    if (window && require_in_bar(window, (uint64_t)start.QuadPart, length) && !fault_injected() &&
        open_window(window, length))
        return (void *)window->row.key.address;
    free(window);
    return NULL;
}

PVOID MmMapIoSpace(PHYSICAL_ADDRESS PhysicalAddress, SIZE_T NumberOfBytes,
                   MEMORY_CACHING_TYPE CacheType)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return require_cache_type(CacheType) ? map_registers(PhysicalAddress, NumberOfBytes) : NULL;
}

PVOID MmMapIoSpaceEx(PHYSICAL_ADDRESS PhysicalAddress, SIZE_T NumberOfBytes, ULONG Protect)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    ULONG caching = Protect & (PAGE_NOCACHE | PAGE_WRITECOMBINE);
    ULONG rights = Protect - caching;

    if (__builtin_popcount(rights) == 1 && rights > PAGE_NOACCESS &&
        rights <= PAGE_EXECUTE_READWRITE && __builtin_popcount(caching) < 2)
        return map_registers(PhysicalAddress, NumberOfBytes);
    report(RULE_BAD_ARGUMENT, "%s got 0x%X, which is no protection", current_routine(), Protect);
    return NULL;
}

VOID MmUnmapIoSpace(PVOID BaseAddress, SIZE_T NumberOfBytes)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&io_lock);
    struct window *window = ledger_require(&window_kind, BaseAddress);

    if (!window)
        return;
    if (ADDRESS_AND_SIZE_TO_SPAN_PAGES(BaseAddress, NumberOfBytes) !=
        ADDRESS_AND_SIZE_TO_SPAN_PAGES(BaseAddress, window->row.length))
        report_about(RULE_REGISTER_RANGE, &window->row, "%s got %zu bytes, but %zu were mapped",
                     current_routine(), NumberOfBytes, window->row.length);
    DL_DELETE(windows, window);
    reserve(window->reserved, window->reserved_length);
    ledger_close(&window->row);
}

static const struct window *window_around(const void *address)
{
    const struct window *window;

    LOCKED(&io_lock);
    DL_FOREACH (windows, window) {
        if ((uintptr_t)address - (uintptr_t)window->reserved < window->reserved_length)
            break;
    }
    return window;
}

bool registers_locate(const void *address, size_t length, struct bar_location *found)
{
    const struct window *window = window_around(address);
    size_t at = window ? (uintptr_t)address - (uintptr_t)window->row.key.address : 0;

    if (!window || at >= window->row.length || length > window->row.length - at)
        return false;
    *found = window->first;
    found->offset += at;
    found->room -= at;
    return true;
}

/* A refused read gives all ones, as one that no device claims does. */
static uint64_t access_register(const volatile void *Register, unsigned width, bool write,
                                uint64_t value)
{
    char *address = (char *)Register;
    const struct window *window = window_around(address);

    KeMemoryBarrier();
    if (!window) {
        if (!require_pointer(address, width, "Register"))
            return UINT64_MAX;
        memcpy(write ? address : (char *)&value, write ? (char *)&value : address, width);
        return value;
    }

    size_t at = (uintptr_t)address - (uintptr_t)window->row.key.address;
    if (at >= window->row.length || width > window->row.length - at || (uintptr_t)address % width) {
        report_about(RULE_REGISTER_RANGE, &window->row,
                     "%s got offset 0x%zX of a mapping of 0x%zX bytes, which is %s",
                     current_routine(), at, window->row.length,
                     (uintptr_t)address % width ? "misaligned" : "outside it");
        return UINT64_MAX;
    }

    if (!write)
        return gate_read(window->first.device, window->first.bar, window->first.offset + at, width);
    gate_write(window->first.device, window->first.bar, window->first.offset + at, width, value);
    return value;
}

static void access_registers(const volatile void *first, unsigned width, bool write, void *Buffer,
                             size_t count)
{
    if (count && !require_pointer(Buffer, count * width, "Buffer"))
        return;
    for (size_t at = 0; at < count * width; at += width) {
        uint64_t value = 0;

        memcpy(&value, (char *)Buffer + at, width);
        value = access_register((const volatile char *)first + at, width, write, value);
        if (!write)
            memcpy((char *)Buffer + at, &value, width);
    }
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define REGISTER_ROUTINES(TYPE)                                                                    \
    TYPE READ_REGISTER_##TYPE(volatile TYPE *Register)                                             \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        return (TYPE)access_register(Register, sizeof(TYPE), false, 0);                            \
    }                                                                                              \
    VOID WRITE_REGISTER_##TYPE(volatile TYPE *Register, TYPE Value)                                \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        access_register(Register, sizeof(TYPE), true, Value);                                      \
    }                                                                                              \
    VOID READ_REGISTER_BUFFER_##TYPE(volatile TYPE *Register, TYPE *Buffer, ULONG Count)           \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        access_registers(Register, sizeof(TYPE), false, Buffer, Count);                            \
    }                                                                                              \
    VOID WRITE_REGISTER_BUFFER_##TYPE(volatile TYPE *Register, TYPE *Buffer, ULONG Count)          \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        access_registers(Register, sizeof(TYPE), true, Buffer, Count);                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

REGISTER_ROUTINES(UCHAR)
REGISTER_ROUTINES(USHORT)
REGISTER_ROUTINES(ULONG)
REGISTER_ROUTINES(ULONG64)

/* What lies at an address of the application's. */
#include <pinion.h>
#include <stdio.h>

#include "ke/call.h"
#include "machine/machine.h"
#include "machine/view.h"

#define END_OF_USER_SPACE ((char *)0x7FFFFFFFF000)

/* Pages with the same attributes, in an allocation that begins at `start`. */
struct area {
    char *start, *end;
    ULONG state, protection, type;
};

static ULONG protection_of(const char *rights)
{
    bool runs = rights[2] == 'x';

    if (rights[1] == 'w')
        return runs ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE;
    if (rights[0] == 'r')
        return runs ? PAGE_EXECUTE_READ : PAGE_READONLY;
    return runs ? PAGE_EXECUTE : 0;
}

/* The first of the host's mappings that ends above `page`. */
static bool next_host_area(FILE *maps, const char *page, struct area *area)
{
    char rights[5], inode[2];

    while (fscanf(maps, "%p-%p %4s %*s %*s %1s%*[^\n]", (void **)&area->start, (void **)&area->end,
                  rights, inode) == 4) {
        if (area->end <= page)
            continue;
        area->protection = protection_of(rights);
        area->state = area->protection ? MEM_COMMIT : MEM_RESERVE;
        area->type = rights[3] == 's' ? MEM_MAPPED : inode[0] == '0' ? MEM_PRIVATE : MEM_IMAGE;
        return area->start < END_OF_USER_SPACE;
    }
    return false;
}

static struct area free_until(char *end)
{
    return (struct area){NULL, end, MEM_FREE, PAGE_NOACCESS};
}

static NTSTATUS describe_borrowed(const char *page, struct area *area)
{
    FILE *maps = fopen("/proc/self/maps", "re");

    if (!maps)
        return STATUS_INSUFFICIENT_RESOURCES;
    if (!next_host_area(maps, page, area))
        *area = free_until(END_OF_USER_SPACE);
    else if (area->start > page)
        *area = free_until(area->start);
    fclose(maps);
    return STATUS_SUCCESS;
}

static struct area describe_ours(char *page, struct machine_location location)
{
    const struct page_view *view = location.view;

    if (!location.page)
        return free_until(page + PAGE_SIZE);

    const struct page_span *span = location.page->span;
    char *start = view ? view->base + view->first * PAGE_SIZE : span->address;
    size_t pages = view ? view->hold->count : span->count;
    return (struct area){start, start + pages * PAGE_SIZE, MEM_COMMIT, pinion_page_protection(page),
                         MEM_PRIVATE};
}

static NTSTATUS describe(char *page, struct area *area)
{
    LOCKED(&memory_lock);
    struct machine_location location = locate(page);

    if (page >= END_OF_USER_SPACE || (location.ours && !location.is_user))
        return STATUS_INVALID_PARAMETER;
    if (!location.ours)
        return describe_borrowed(page, area);
    *area = describe_ours(page, location);
    return STATUS_SUCCESS;
}

NTSTATUS ZwQueryVirtualMemory(HANDLE ProcessHandle, PVOID BaseAddress,
                              MEMORY_INFORMATION_CLASS MemoryInformationClass,
                              PVOID MemoryInformation, SIZE_T MemoryInformationLength,
                              PSIZE_T ReturnLength)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    PMEMORY_BASIC_INFORMATION information = MemoryInformation;
    char *page = PAGE_ALIGN(BaseAddress);
    struct area area;

    if (MemoryInformationClass != MemoryBasicInformation)
        return STATUS_INVALID_INFO_CLASS;
    if (MemoryInformationLength < sizeof *information)
        return STATUS_INFO_LENGTH_MISMATCH;
    if (ProcessHandle != ZwCurrentProcess())
        return STATUS_INVALID_HANDLE;
    if (!require_pointer(information, sizeof *information, "MemoryInformation") ||
        (ReturnLength && !REQUIRE_POINTER(ReturnLength)))
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status = describe(page, &area);
    if (!NT_SUCCESS(status))
        return status;
    *information = (MEMORY_BASIC_INFORMATION){
        .BaseAddress = page,
        .AllocationBase = area.start,
        .AllocationProtect = area.start ? (area.protection ?: PAGE_NOACCESS) : 0,
        .RegionSize = (SIZE_T)(area.end - page),
        .State = area.state,
        .Protect = area.protection,
        .Type = area.type,
    };
    if (ReturnLength)
        *ReturnLength = sizeof *information;
    return STATUS_SUCCESS;
}

/* What a driver can ask of the system as a whole. */
#include <wdk/native.h>

#include "base/threads.h"
#include "ke/call.h"
#include "ke/object/process.h"

enum {
    EXTENDED_HANDLE_INFORMATION = 0x40
};

struct handle_table {
    ULONG_PTR count;
    ULONG_PTR reserved;
    struct handle_entry {
        PVOID object;
        HANDLE process_id;
        HANDLE value;
        ACCESS_MASK access;
        ULONG unused[3];
    } entries[];
};

struct handle_listing {
    struct handle_table *table;
    size_t room; /* in entries */
    size_t count;
};

static void list_handle(HANDLE value, const struct ke_object *object, ACCESS_MASK access,
                        void *context)
{
    struct handle_listing *listing = context;
    const struct ke_thread_object owner = {.is_system = (LONG_PTR)value < 0};

    if (listing->count < listing->room)
        listing->table->entries[listing->count] =
            (struct handle_entry){.object = object_body(object),
                                  .process_id = process_of_thread(&owner)->id,
                                  .value = value,
                                  .access = access};
    listing->count++;
}

NTSTATUS ZwQuerySystemInformation(ULONG SystemInformationClass, PVOID SystemInformation,
                                  ULONG SystemInformationLength, PULONG ReturnLength)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct handle_listing listing = {.table = SystemInformation};

    if (SystemInformationClass != EXTENDED_HANDLE_INFORMATION)
        return STATUS_INVALID_INFO_CLASS;
    if (SystemInformationLength &&
        !require_pointer(SystemInformation, SystemInformationLength, "SystemInformation"))
        return STATUS_INVALID_PARAMETER;
    if (SystemInformationLength >= sizeof(struct handle_table))
        listing.room =
            (SystemInformationLength - sizeof(struct handle_table)) / sizeof(struct handle_entry);
    handles_each(list_handle, &listing);

    size_t needed = sizeof(struct handle_table) + listing.count * sizeof(struct handle_entry);
    if (ReturnLength)
        *ReturnLength = (ULONG)needed;
    if (SystemInformationLength < needed)
        return STATUS_INFO_LENGTH_MISMATCH;
    *listing.table = (struct handle_table){.count = listing.count};
    return STATUS_SUCCESS;
}

NTSTATUS ZwYieldExecution(void)
{
    KERNEL_CALL(APC_LEVEL);
    thread_yield();
    return STATUS_SUCCESS;
}

NTSTATUS MmIsVerifierEnabled(PULONG VerifierFlags)
{
    KERNEL_CALL(APC_LEVEL);
    if (REQUIRE_POINTER(VerifierFlags))
        *VerifierFlags = 0;
    return STATUS_NOT_SUPPORTED;
}

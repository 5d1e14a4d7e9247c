/* DMA transactions. Each moves one buffer, in as many transfers as its adapter needs. */
#pragma once

#include "wdf/dma/enabler.h"
#include "wdf/io/request.h"

/* The numbers are those of bug check 0x10D/8. */
enum transaction_state {
    DMA_CREATED = 1,
    DMA_RESERVED,
    DMA_INITIALIZED,
    DMA_TRANSFERRING,
    DMA_COMPLETED,
    DMA_FAILED,
    DMA_RELEASED,
    DMA_DELETED
};
#define STATE(name)   (1U << DMA_##name)
#define UNUSED_STATES (STATE(CREATED) | STATE(RESERVED) | STATE(RELEASED))
#define ANY_STATE     (STATE(DELETED) - 1) /* but that one */

/* Some bytes of a chain of MDLs, which begin in `mdl`. */
struct transaction_range {
    PMDL mdl;
    size_t offset;
    size_t length;
};

struct wdf_transaction {
    struct wdf_object object;
    struct wdf_enabler *enabler;
    const struct enabler_adapter *adapter;
    _Atomic enum transaction_state state;
    const struct stack *changed_at; /* where it came into that state */
    bool needs_single_transfer;
    bool is_immediate;
    bool was_cancelled;

    struct transaction_range whole;
    WDF_DMA_DIRECTION direction;
    PFN_WDF_PROGRAM_DMA EvtProgramDma;
    WDFCONTEXT context;
    struct wdf_request *request;
    struct buffer_user use;
    size_t maximum_length;
    size_t transferred;

    struct transaction_range current; /* the transfer; empty if there is none */
    bool is_waiting;                  /* for the adapter's callback, with a reference */
    bool is_mapped;
    PSCATTER_GATHER_LIST list;
    void *list_buffer;
    size_t list_buffer_size;
    ULONG64 transfer_context[DMA_TRANSFER_CONTEXT_SIZE_V1 / sizeof(ULONG64)];

    /* For a packet profile. */
    PVOID register_base;
    ULONG register_count;
    const struct enabler_adapter *reserved_from; /* NULL unless the driver has reserved them */
    PFN_WDF_RESERVE_DMA EvtReserveDma;
    PVOID reserve_context;
};

/* The transaction; or NULL and a finding, also if it is in none of `states`. */
struct wdf_transaction *wdf_transaction_require(WDFDMATRANSACTION handle, unsigned states);
void wdf_transaction_set_state(struct wdf_transaction *transaction, enum transaction_state state);

/* False, and a finding, for an enabler of version 2. */
bool wdf_transaction_require_version_3(const struct wdf_transaction *transaction);

/* range.c. The part from `skipped` on, of at most `length` bytes. */
struct transaction_range wdf_range_part(struct transaction_range range, size_t skipped,
                                        size_t length);
size_t wdf_range_pages(struct transaction_range range);

/* Leaves out the MDLs from the first that would take it past `pages`. */
struct transaction_range wdf_range_within_pages(struct transaction_range range, size_t pages);

/* How many of the bytes the chain really has; or 0, and a finding, for a bad MDL. */
size_t wdf_range_bytes_present(struct transaction_range range);

static inline void *range_address(struct transaction_range range)
{
    return (char *)MmGetMdlVirtualAddress(range.mdl) + range.offset;
}

/* transfer.c. Begins the next transfer. After success the transaction may have ended already. */
NTSTATUS wdf_transfer_stage(struct wdf_transaction *transaction);

/* Unmaps the current transfer, of which the device has moved `length` bytes. */
void wdf_transfer_unmap(struct wdf_transaction *transaction, size_t length);

/* Gives back what the transaction has of the adapter's, a reservation apart, and of the request's.
 */
void wdf_transfer_end_all(struct wdf_transaction *transaction, enum transaction_state state);

/* Version 3: true if it was waiting for the adapter, and now is not. */
bool wdf_transfer_cancel_wait(struct wdf_transaction *transaction);

NTSTATUS wdf_registers_reserve(struct wdf_transaction *transaction, ULONG count);
void wdf_registers_give_back(struct wdf_transaction *transaction);

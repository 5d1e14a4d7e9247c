/* What a test uses to stand in for the machine, the application and the hardware. */
#pragma once

#include <pinion/driver.h>
#include <pinion/far_side.h>
#include <pinion/model.h>
#include <pinion/process.h>
#include <stdbool.h>
#include <wdm.h>

PINION_BEGIN_DECLS

/*
 * Starts a machine: a comma-separated list of layers (docs/machines.md). NULL means
 * $PINION_MACHINE, or else "default". A bad list prints its cause and gives
 * STATUS_INVALID_PARAMETER; with a machine running already, STATUS_INVALID_DEVICE_STATE.
 */
NTSTATUS pinion_boot(const char *machine);

/*
 * Lets pending callbacks finish, reports what is still allocated as leaks, and frees all of it.
 * Returns the number of errors since the boot that have not been taken.
 */
size_t pinion_shutdown(void);

/*
 * Removes errors and warnings that a test expects, and returns how many there were. `rule` is a
 * rule's name, a code such as "0xE6/26" or "0xE6", or NULL for all. After a shutdown it takes the
 * leaks.
 */
size_t pinion_take_findings(const char *rule);

/* Keeps injected failures out of a test's own set-up. Each shutdown turns them on again. */
void pinion_set_faults(bool enabled);

/* The ways in which a call that acquires something can be made to fail. */
enum pinion_fault {
    PINION_FAULT_NONE = 0,
    PINION_FAULT_FAIL = 1,  /* the call fails */
    PINION_FAULT_SHORT = 2, /* a page allocator succeeds with fewer pages */
    PINION_FAULT_LATE = 4,  /* the call pends, and fails through its callback */
    PINION_FAULT_CUT = 8,   /* the connection is lost in the middle of a transfer */
};

/* Makes the next call that can fail in this way do so. PINION_FAULT_NONE takes that back. */
void pinion_fail_next(enum pinion_fault fault);

/* Returns when no callback, DPC or work item is left to run, endless chains apart. */
void pinion_drain(void);

/* Zeroed, page-aligned user memory that Pinion owns, or NULL. Shutdown frees what is left. */
void *pinion_user_alloc(size_t length);

/* The same on adjacent frames, as an application gets them with large pages. */
void *pinion_user_alloc_contiguous(size_t length);

/* False if `buffer` is not such memory, or is secured. Locked pages outlive the call. */
bool pinion_user_free(void *buffer);

/* The physical device object of the named device, or of the first for NULL; or else NULL. */
PDEVICE_OBJECT pinion_device(const char *name);

/* The NDIS_HANDLE of the device's miniport; or else of a bus master with 64-bit DMA registered. */
PVOID pinion_ndis_adapter(PDEVICE_OBJECT device);

/*
 * The device reads or writes memory at a logical address. A refused access moves nothing, is a
 * finding, and gives STATUS_ACCESS_VIOLATION. While a driver keeps the device's bus-master bit
 * clear, nothing moves either, but that is no finding and gives STATUS_DEVICE_NOT_READY.
 */
NTSTATUS pinion_dma_read(PDEVICE_OBJECT device, PHYSICAL_ADDRESS logical, void *to, size_t length);
NTSTATUS pinion_dma_write(PDEVICE_OBJECT device, PHYSICAL_ADDRESS logical, const void *from,
                          size_t length);

/*
 * Resets a device, without a word to its driver. It keeps its BARs, its messages and its command
 * register, as a bus driver would restore them. STATUS_NOT_SUPPORTED for a real device, and for a
 * model that has no `reset`.
 */
NTSTATUS pinion_reset_device(PDEVICE_OBJECT device);

/*
 * The adapter breaks down under an NDK_CQ, NDK_SRQ or NDK_QP. A CQ or SRQ notifies
 * STATUS_INTERNAL_ERROR and takes its QPs with it; a QP is flushed and loses its connection.
 */
NTSTATUS pinion_ndk_break(PVOID queue);

/* The NUMA node that holds a physical address, or -1 if it is not RAM. */
int pinion_physical_node(PHYSICAL_ADDRESS physical);

/*
 * The attributes recorded for an address in pool, a block or a mapping: a PAGE_ protection, with
 * PAGE_NOCACHE or PAGE_WRITECOMBINE if it is not cached. 0 for memory that Pinion does not own.
 */
ULONG pinion_page_protection(const void *address);

/* Reports that the routine `name` was called but does not exist, and ends the run. */
DECLSPEC_NORETURN void pinion_missing_routine(const char *name);

PINION_END_DECLS

/* A test gives a device its registers, its configuration space and its interrupt. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

PINION_BEGIN_DECLS

#define PINION_MAX_MESSAGES 32

struct pinion_bar {
    ULONG64 length; /* a power of two from 16 up; 0 if the device does not have this one */
    bool is_memory; /* plain zeroed memory, which needs no callbacks; a must above 4 GiB */
    bool is_ports;  /* I/O ports, from 4 to 256 of them */
    bool is_64_bit; /* it lies above 4 GiB, and the next BAR must be left unused */
    bool is_prefetchable;
};

/*
 * A PCI function. The callbacks run on the driver's thread, at its IRQL, and on several threads at
 * once if the driver does. They may call pinion_dma_read, pinion_dma_write and the routines below.
 */
struct pinion_model {
    USHORT vendor_id;
    USHORT device_id;
    USHORT subsystem_vendor_id;
    USHORT subsystem_id;
    ULONG class_code; /* base class, subclass and interface, such as 0x020000 */
    UCHAR revision;
    struct pinion_bar bars[PCI_TYPE0_ADDRESSES];
    ULONG messages; /* how many message-signalled interrupts it has; 0: only a line */

    /* `width` is 1, 2, 4 or 8 bytes. */
    ULONG64 (*read)(void *context, unsigned bar, ULONG offset, unsigned width);
    void (*write)(void *context, unsigned bar, ULONG offset, unsigned width, ULONG64 value);

    /* Optional. Pinion keeps 4096 bytes; these may change what is read, and see what is written. */
    void (*read_config)(void *context, ULONG offset, void *bytes, ULONG length);
    void (*write_config)(void *context, ULONG offset, const void *bytes, ULONG length);

    /* The messages are entries of an MSI-X table, which is said to start this memory BAR. */
    bool msi_x;
    unsigned msi_x_bar;

    /*
     * Optional. The device comes back from D3, or the test calls pinion_reset_device. Pinion has
     * zeroed the BARs that are plain memory. A model without this keeps its state, and those too.
     */
    void (*reset)(void *context);
};

/*
 * Gives a device a copy of `model`, once in each boot. Do it before the device is started. A device
 * that the machine names with `vfio` or `qemu` takes the model's place, so that one test serves
 * both: the callbacks are then never called.
 */
NTSTATUS pinion_attach_model(PDEVICE_OBJECT device, const struct pinion_model *model,
                             void *context);

/*
 * How many messages the device's driver has, after `max_messages` and its own filter. 0: it has the
 * line, so the model must use that. With fewer than the model has, several share one.
 */
ULONG pinion_granted_messages(PDEVICE_OBJECT device);

/* The service routine is called, on another thread, for as long as the line is asserted. */
void pinion_set_interrupt_line(PDEVICE_OBJECT device, bool asserted);

/* The service routine is called once. A message that is sent again before that counts once. */
void pinion_send_interrupt_message(PDEVICE_OBJECT device, ULONG message);

PINION_END_DECLS

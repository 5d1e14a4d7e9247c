/* Interrupts, from a device's bus to its driver's service routine. */
#pragma once

#include "io/io.h"
#include "machine/bus.h"

enum {
    DEVICE_IRQL = 7,
    FIRST_VECTOR = 0x100
};

static inline ULONG vector_of(const struct machine_device *device, unsigned message)
{
    return (ULONG)(FIRST_VECTOR + device->index * PINION_MAX_MESSAGES + message);
}

static inline KAFFINITY every_processor(void)
{
    return MAXULONG_PTR >> (64 - machine_settings->processors);
}

struct _KINTERRUPT {
    struct ledger_row row;
    const struct machine_device *device;
    unsigned message;
    PDRIVER_OBJECT driver;
    PKSERVICE_ROUTINE routine; /* one of these two */
    PKMESSAGE_SERVICE_ROUTINE message_routine;
    PVOID context;
    KIRQL irql;
    PKSPIN_LOCK lock; /* NULL in a request for its own */
    KSPIN_LOCK own_lock;
    unsigned masks;
};

/* Connects a copy of `wanted`, which may be called at once. `made` is set before that. */
NTSTATUS interrupt_connect(const struct _KINTERRUPT *wanted, PKINTERRUPT *made);
void interrupt_disconnect(PKINTERRUPT interrupt);

/* Holds the interrupt back, as its controller would, until each mask has been taken off again. */
void interrupt_mask(PKINTERRUPT interrupt, bool masked);

PKINTERRUPT interrupt_require(const struct _KINTERRUPT *interrupt);

bus_interrupt_handler interrupt_signal;

/* The device has power again: delivers what it signalled meanwhile. */
void interrupts_resume(const struct machine_device *device);

void interrupts_start(void);

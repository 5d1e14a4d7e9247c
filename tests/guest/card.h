/* Drives one of the guest's devices from a test, with no driver. vfio_test.py has bound them. */
#pragma once

#include "../../examples/edu/hardware.h"
#include "support/dma.h"

#define EDU        "0000:00:04.0"
#define TWIN_A     "0000:00:05.0" /* two more, in one IOMMU group */
#define TWIN_B     "0000:00:05.1"
#define E1000E     "0000:00:07.0"
#define VIRTIO_RNG "0000:00:08.0"

#define REAL(address) "nic0.vfio=" address

struct card {
    PDEVICE_OBJECT pdo;
    BUS_INTERFACE_STANDARD bus;
    char *registers; /* the start of BAR 0, if that is memory */
};

/* nic0, once card_boot has booted `machine`, started it and got `dma_adapter`. */
extern struct card card;
void card_boot(const char *machine);

#define CARD_CASE(name) cmocka_unit_test_teardown(name, card_shut_down)
int card_shut_down(void **state);

void card_open(struct card *opened, const char *name);
void card_close(struct card *opened);

ULONG config_read(ULONG offset, ULONG length);
void config_write(ULONG offset, USHORT value);

/* Asks the host, and not Pinion. */
bool is_bus_master(const char *address);

static inline volatile ULONG *register_at(ULONG offset)
{
    return (volatile ULONG *)(card.registers + offset);
}

/* An edu device copies between RAM and its own memory, and they wait for it. */
void edu_reads(const struct card *edu, PHYSICAL_ADDRESS from, size_t length);
void edu_writes(const struct card *edu, PHYSICAL_ADDRESS to, size_t length);

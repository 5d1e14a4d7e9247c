#include "guest/card.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <wdmguid.h>

enum {
    MAPPED_LENGTH = 16 * PAGE_SIZE
};

struct card card;

static void query_bus(struct card *opened)
{
    IO_STATUS_BLOCK result;
    KEVENT done;

    KeInitializeEvent(&done, NotificationEvent, FALSE);

    PIRP irp = IoBuildSynchronousFsdRequest(IRP_MJ_PNP, opened->pdo, NULL, 0, NULL, &done, &result);
    PIO_STACK_LOCATION request = IoGetNextIrpStackLocation(irp);
    irp->IoStatus.Status = STATUS_NOT_SUPPORTED;
    request->MinorFunction = IRP_MN_QUERY_INTERFACE;
    request->Parameters.QueryInterface.InterfaceType = &GUID_BUS_INTERFACE_STANDARD;
    request->Parameters.QueryInterface.Size = sizeof opened->bus;
    request->Parameters.QueryInterface.Version = 1;
    request->Parameters.QueryInterface.Interface = (PINTERFACE)&opened->bus;
    assert_success(IoCallDriver(opened->pdo, irp));
}

void card_open(struct card *opened, const char *name)
{
    PCI_COMMON_HEADER header;

    *opened = (struct card){pinion_device(name)};
    assert_success(pinion_start_device(opened->pdo));
    query_bus(opened);
    opened->bus.GetBusData(opened->bus.Context, PCI_WHICHSPACE_CONFIG, &header, 0, sizeof header);

    ULONG bar = header.u.type0.BaseAddresses[0];
    if (bar & PCI_ADDRESS_IO_SPACE)
        return;
    opened->registers = MmMapIoSpace(address_of(bar & ~0xFU), MAPPED_LENGTH, MmNonCached);
    assert_non_null(opened->registers);
}

void card_close(struct card *opened)
{
    if (opened->registers)
        MmUnmapIoSpace(opened->registers, MAPPED_LENGTH);
    if (opened->bus.Context)
        opened->bus.InterfaceDereference(opened->bus.Context);
    *opened = (struct card){0};
}

void card_boot(const char *machine)
{
    card_close(&card);
    start(machine, 64);
    card_open(&card, NULL);
}

int card_shut_down(void **state)
{
    card_close(&card);
    return put_and_shut_down(state);
}

ULONG config_read(ULONG offset, ULONG length)
{
    ULONG value = 0;

    card.bus.GetBusData(card.bus.Context, PCI_WHICHSPACE_CONFIG, &value, offset, length);
    return value;
}

void config_write(ULONG offset, USHORT value)
{
    card.bus.SetBusData(card.bus.Context, PCI_WHICHSPACE_CONFIG, &value, offset, sizeof value);
}

bool is_bus_master(const char *address)
{
    char path[64];
    USHORT command;

    snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/config", address);

    int file = open(path, O_RDONLY);
    assert_int_equal(pread(file, &command, 2, offsetof(PCI_COMMON_HEADER, Command)), 2);
    close(file);
    return command & PCI_ENABLE_BUS_MASTER;
}

static void edu_copies(const struct card *edu, ULONG64 from, ULONG64 to, size_t length,
                       ULONG direction)
{
    volatile ULONG64 *command = (ULONG64 *)(edu->registers + EDU_COMMAND);

    WRITE_REGISTER_ULONG64((ULONG64 *)(edu->registers + EDU_SOURCE), from);
    WRITE_REGISTER_ULONG64((ULONG64 *)(edu->registers + EDU_DESTINATION), to);
    WRITE_REGISTER_ULONG64((ULONG64 *)(edu->registers + EDU_COUNT), length);
    WRITE_REGISTER_ULONG64(command, EDU_COMMAND_RUN | direction);
    while (READ_REGISTER_ULONG64(command) & EDU_COMMAND_RUN)
        usleep(20000);
}

void edu_reads(const struct card *edu, PHYSICAL_ADDRESS from, size_t length)
{
    edu_copies(edu, (ULONG64)from.QuadPart, EDU_MEMORY_BASE, length, 0);
}

void edu_writes(const struct card *edu, PHYSICAL_ADDRESS to, size_t length)
{
    edu_copies(edu, EDU_MEMORY_BASE, (ULONG64)to.QuadPart, length, EDU_COMMAND_TO_RAM);
}

#include "support/pci.h"

#include <string.h>

enum {
    MOST_OBJECTS = 8,
    WAIT_SECONDS = 30
};

static struct {
    struct test_object {
        struct test_ring memory; /* a mapping of a BAR has no logical address */
        size_t length;
    } objects[MOST_OBJECTS];
    size_t count;
    IO_DISCONNECT_INTERRUPT_PARAMETERS connection;
    void (*lower)(void);
    KEVENT served[PINION_MAX_MESSAGES];
} held;

static void release(void)
{
    if (!dma_adapter)
        return;
    pinion_stop_device(pdo);
    if (held.connection.Version)
        IoDisconnectInterruptEx(&held.connection);
    pinion_drain();
    for (const struct test_object *object = held.objects; object < held.objects + held.count;
         object++) {
        if (object->memory.logical)
            DMA(FreeCommonBuffer, (ULONG)object->length, address_of(object->memory.logical),
                object->memory.bytes, TRUE);
        else
            MmUnmapIoSpace(object->memory.bytes, object->length);
    }
    memset(&held, 0, sizeof held);
}

void start_function(const char *machine)
{
    release();
    start(machine, 64);
    assert_success(pinion_start_device(pdo));
}

int end_function(void **state)
{
    release();
    return put_and_shut_down(state);
}

static struct test_ring keep(struct test_ring memory, size_t length)
{
    assert_non_null(memory.bytes);
    assert_true(held.count < MOST_OBJECTS);
    held.objects[held.count++] = (struct test_object){memory, length};
    return memory;
}

ULONG config_dword(ULONG offset)
{
    IO_STATUS_BLOCK result;
    ULONG value = 0;
    KEVENT done;

    KeInitializeEvent(&done, NotificationEvent, FALSE);

    PIRP irp = IoBuildSynchronousFsdRequest(IRP_MJ_PNP, pdo, NULL, 0, NULL, &done, &result);
    PIO_STACK_LOCATION request = IoGetNextIrpStackLocation(irp);
    request->MinorFunction = IRP_MN_READ_CONFIG;
    request->Parameters.ReadWriteConfig.Buffer = &value;
    request->Parameters.ReadWriteConfig.Offset = offset;
    request->Parameters.ReadWriteConfig.Length = sizeof value;
    assert_success(IoCallDriver(pdo, irp));
    return value;
}

char *map_bar(unsigned bar, size_t length)
{
    ULONG offset = offsetof(PCI_COMMON_HEADER, u.type0.BaseAddresses) + 4 * bar;
    ULONG64 address = config_dword(offset);

    if (address & PCI_TYPE_64BIT)
        address |= (ULONG64)config_dword(offset + 4) << 32;
    return keep(
               (struct test_ring){MmMapIoSpace(address_of(address & ~0xFULL), length, MmNonCached)},
               length)
        .bytes;
}

struct test_ring common_buffer(ULONG length)
{
    PHYSICAL_ADDRESS logical;
    char *bytes = DMA(AllocateCommonBuffer, length, &logical, TRUE);
    struct test_ring ring = keep((struct test_ring){bytes, (ULONG64)logical.QuadPart}, length);

    RtlZeroMemory(bytes, length);
    return ring;
}

static VOID set_event(PKDPC dpc, PVOID event, PVOID first, PVOID second)
{
    (void)dpc, (void)first, (void)second;
    KeSetEvent(event, IO_NO_INCREMENT, FALSE);
}

static KDPC dpcs[PINION_MAX_MESSAGES];

static BOOLEAN serve_message(PKINTERRUPT interrupt, PVOID context, ULONG message)
{
    (void)interrupt, (void)context;
    KeInsertQueueDpc(&dpcs[message], NULL, NULL);
    return TRUE;
}

static BOOLEAN serve_line(PKINTERRUPT interrupt, PVOID context)
{
    held.lower();
    return serve_message(interrupt, context, 0);
}

void connect_interrupts(void (*lower)(void))
{
    IO_CONNECT_INTERRUPT_PARAMETERS parameters = {
        CONNECT_MESSAGE_BASED, .MessageBased = {pdo,
                                                {&held.connection.ConnectionContext.Generic},
                                                serve_message,
                                                .FallBackServiceRoutine = serve_line}};

    held.lower = lower;
    for (size_t i = 0; i < PINION_MAX_MESSAGES; i++) {
        KeInitializeEvent(&held.served[i], SynchronizationEvent, FALSE);
        KeInitializeDpc(&dpcs[i], set_event, &held.served[i]);
    }
    assert_success(IoConnectInterruptEx(&parameters));
    held.connection.Version = parameters.Version;
}

void await_interrupt(ULONG message)
{
    LARGE_INTEGER patience = {.QuadPart = WAIT_SECONDS * -10000000LL};

    assert_success(
        KeWaitForSingleObject(&held.served[message], Executive, KernelMode, FALSE, &patience));
}

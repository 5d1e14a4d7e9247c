/*
 * Plays the card, the application and the peer, and compares every byte. The driver may fail when
 * memory is short, but whatever it calls a success must be right.
 */
#include <pinion.h>
#include <stdio.h>

#include "nic.h"
#include "rdma.h"

enum {
    FRAMES = 3 * NIC_RING_ENTRIES,
    CAPTURE_SIZE = 8 * PAGE_SIZE,
    REGION_SIZE = 100000
};

static NIC_REGISTERS registers;

static UCHAR byte_at(size_t index, unsigned seed)
{
    return (UCHAR)(index + index / 251 + seed * 37);
}

static void fill(UCHAR *bytes, size_t length, unsigned seed)
{
    for (size_t i = 0; i < length; i++)
        bytes[i] = byte_at(i, seed);
}

/* ASSERT, unlike a test's own assertion, counts against a run even after an injected failure. */
static void expect(const UCHAR *bytes, size_t length, unsigned seed)
{
    size_t same = 0;

    while (same < length && bytes[same] == byte_at(same, seed))
        same++;
    ASSERT(same == length);
}

static void card_reads(ULONG64 address, void *to, size_t length)
{
    pinion_dma_read(pinion_device(NULL), (PHYSICAL_ADDRESS){.QuadPart = (LONGLONG)address}, to,
                    length);
}

static void card_writes(ULONG64 address, const void *from, size_t length)
{
    pinion_dma_write(pinion_device(NULL), (PHYSICAL_ADDRESS){.QuadPart = (LONGLONG)address}, from,
                     length);
}

static void card_receives(unsigned number, const UCHAR *frame, ULONG length)
{
    ULONG64 slot = registers.RingBase + number % NIC_RING_ENTRIES * sizeof(NIC_DESCRIPTOR);
    NIC_DESCRIPTOR descriptor = {0};

    card_reads(slot, &descriptor, sizeof descriptor);
    ASSERT(descriptor.Status == NIC_DESCRIPTOR_EMPTY);
    card_writes(descriptor.Buffer, frame, length);
    descriptor.Length = length;
    descriptor.Status = NIC_DESCRIPTOR_DONE;
    card_writes(slot, &descriptor, sizeof descriptor);
}

static void test_receive(NIC *nic)
{
    UCHAR on_the_wire[NIC_BUFFER_SIZE];
    UCHAR received[NIC_BUFFER_SIZE];

    for (unsigned number = 0; number < FRAMES; number++) {
        ULONG length = NIC_BUFFER_SIZE - number * 10;

        fill(on_the_wire, length, number);
        card_receives(number, on_the_wire, length);
        ULONG received_length = NicReceive(nic, received);
        ASSERT(received_length == length);
        expect(received, received_length, number);
    }
}

static NTSTATUS test_capture(NIC *nic)
{
    static UCHAR in_the_card[CAPTURE_SIZE];
    UCHAR *buffer = pinion_user_alloc(CAPTURE_SIZE);

    fill(buffer, CAPTURE_SIZE, 1);
    NTSTATUS status = NicBeginCapture(nic, buffer, CAPTURE_SIZE);
    if (!NT_SUCCESS(status))
        return status;
    printf("capture goes through %s\n",
           nic->Capture.Address == nic->CallerPages ? "the caller's own pages" : "a copy");

    card_reads(registers.CaptureBase, in_the_card, registers.CaptureLength);
    expect(in_the_card, CAPTURE_SIZE, 1);
    fill(in_the_card, CAPTURE_SIZE, 2);
    card_writes(registers.CaptureBase, in_the_card, registers.CaptureLength);
    NicEndCapture(nic);
    expect(buffer, CAPTURE_SIZE, 2);
    return STATUS_SUCCESS;
}

static NTSTATUS test_card(void)
{
    PDEVICE_OBJECT pdo = pinion_device(NULL);
    NIC nic;
    NTSTATUS status = NicStart(&nic, pdo, pinion_ndis_adapter(pdo), &registers);

    if (!NT_SUCCESS(status))
        return status;
    test_receive(&nic);
    status = test_capture(&nic);
    NicStop(&nic);
    return status;
}

static NTSTATUS peer_reads_and_writes(RDMA_ENDPOINT *peer, UCHAR *peers_buffer, UCHAR *region)
{
    fill(region, REGION_SIZE, 3);
    NTSTATUS status = RdmaRead(peer);
    if (!NT_SUCCESS(status))
        return status;
    expect(peers_buffer, REGION_SIZE, 3);

    fill(peers_buffer, REGION_SIZE, 4);
    status = RdmaWrite(peer);
    /* A write's result says only that it has left. A read behind it shows that it has landed. */
    if (NT_SUCCESS(status))
        status = RdmaRead(peer);
    if (NT_SUCCESS(status))
        expect(region, REGION_SIZE, 4);
    return status;
}

static NTSTATUS test_region(void)
{
    const SOCKADDR_IN address = {.sin_family = AF_INET,
                                 .sin_port = RtlUshortByteSwap(5445),
                                 .sin_addr.s_addr = RtlUlongByteSwap(INADDR_LOOPBACK)};
    UCHAR *region = (UCHAR *)pinion_user_alloc(REGION_SIZE + 100) + 100;
    UCHAR *peers_buffer = pinion_user_alloc(REGION_SIZE);
    RDMA_ENDPOINT driver;
    RDMA_ENDPOINT peer = {0};

    NTSTATUS status = RdmaOpen(&driver, 1, region, REGION_SIZE);
    if (NT_SUCCESS(status))
        status = RdmaListen(&driver, &address);
    if (NT_SUCCESS(status))
        status = RdmaOpen(&peer, 1, peers_buffer, REGION_SIZE);
    if (NT_SUCCESS(status))
        status = RdmaConnect(&peer, address.sin_addr, &address);
    if (NT_SUCCESS(status))
        status = peer_reads_and_writes(&peer, peers_buffer, region);
    RdmaClose(&peer);
    RdmaClose(&driver);
    return status;
}

int main(void)
{
    if (!NT_SUCCESS(pinion_boot(NULL)))
        return 2;

    NTSTATUS status = test_card();
    if (NT_SUCCESS(status))
        status = test_region();
    if (!NT_SUCCESS(status))
        printf("the driver failed with 0x%08X\n", (ULONG)status);
    return pinion_shutdown() != 0 || !NT_SUCCESS(status);
}

#include "support/dma.h"

PDEVICE_OBJECT pdo;
PDMA_ADAPTER dma_adapter;
ULONG register_limit;

static UCHAR scratch[4 * MIB];

DEVICE_DESCRIPTION bus_master(unsigned address_bits)
{
    return (DEVICE_DESCRIPTION){.Version = DEVICE_DESCRIPTION_VERSION3,
                                .Master = TRUE,
                                .ScatterGather = TRUE,
                                .InterfaceType = PCIBus,
                                .MaximumLength = 256 * KIB,
                                .DmaAddressWidth = address_bits};
}

void put_adapter(void)
{
    if (dma_adapter)
        DMA(PutDmaAdapter);
    dma_adapter = NULL;
}

void start_described(const char *machine, DEVICE_DESCRIPTION description)
{
    put_adapter();
    boot(machine);
    pdo = pinion_device(NULL);
    dma_adapter = IoGetDmaAdapter(pdo, &description, &register_limit);
    assert_non_null(dma_adapter);
}

void start(const char *machine, unsigned address_bits)
{
    start_described(machine, bus_master(address_bits));
}

int put_and_shut_down(void **state)
{
    put_adapter();
    return shut_down_clean(state);
}

PMDL user_buffer(size_t offset, size_t length)
{
    UCHAR *pages = pinion_user_alloc(offset + length);

    assert_non_null(pages);
    fill_pattern(pages + offset, length, 1);
    return lock_buffer(pages + offset, length);
}

VOID keep_list(PDEVICE_OBJECT DeviceObject, PIRP Irp, PSCATTER_GATHER_LIST ScatterGather,
               PVOID Context)
{
    (void)DeviceObject;
    (void)Irp;
    *(PSCATTER_GATHER_LIST *)Context = ScatterGather;
}

PSCATTER_GATHER_LIST get_list(PMDL mdl, BOOLEAN write_to_device)
{
    PSCATTER_GATHER_LIST list = NULL;

    AT_DISPATCH
        assert_success(DMA(GetScatterGatherList, pdo, mdl, BYTES_OF(mdl), mdl->ByteCount, keep_list,
                           &list, write_to_device));
    pinion_drain();
    assert_non_null(list);
    return list;
}

void put_list(PSCATTER_GATHER_LIST list, BOOLEAN write_to_device)
{
    AT_DISPATCH
        DMA(PutScatterGatherList, list, write_to_device);
}

size_t device_reads_list(const SCATTER_GATHER_LIST *list, void *to)
{
    size_t done = 0;

    for (ULONG i = 0; i < list->NumberOfElements; done += list->Elements[i++].Length)
        assert_success(pinion_dma_read(pdo, list->Elements[i].Address, (UCHAR *)to + done,
                                       list->Elements[i].Length));
    return done;
}

size_t device_writes_list(const SCATTER_GATHER_LIST *list, const void *from)
{
    size_t done = 0;

    for (ULONG i = 0; i < list->NumberOfElements; done += list->Elements[i++].Length)
        assert_success(pinion_dma_write(pdo, list->Elements[i].Address, (const UCHAR *)from + done,
                                        list->Elements[i].Length));
    return done;
}

bool device_sees(PHYSICAL_ADDRESS logical, size_t length, unsigned seed)
{
    assert_success(pinion_dma_read(pdo, logical, scratch, length));
    return has_pattern(scratch, length, seed);
}

void device_fills(PHYSICAL_ADDRESS logical, size_t length, unsigned seed)
{
    fill_pattern(scratch, length, seed);
    assert_success(pinion_dma_write(pdo, logical, scratch, length));
}

bool device_sees_list(const SCATTER_GATHER_LIST *list, size_t length, unsigned seed)
{
    return device_reads_list(list, scratch) == length && has_pattern(scratch, length, seed);
}

void device_fills_list(const SCATTER_GATHER_LIST *list, size_t length, unsigned seed)
{
    fill_pattern(scratch, length, seed);
    assert_int_equal(device_writes_list(list, scratch), length);
}

/* What the tests of DMA share: an adapter, and a device that follows a list. */
#pragma once

#include "support/test.h"

/* The first device, and the adapter that `start` got for it. */
extern PDEVICE_OBJECT pdo;
extern PDMA_ADAPTER dma_adapter;
extern ULONG register_limit;

/* Calls one of that adapter's routines. */
#define DMA(routine, ...) dma_adapter->DmaOperations->routine(dma_adapter, ##__VA_ARGS__)

/* Runs the statement or block that follows at DISPATCH_LEVEL. */
#define AT_DISPATCH                                                                                \
    for (KIRQL before = KeRaiseIrqlToDpcLevel(), once = 1; once; once = 0, KeLowerIrql(before))

/* A version 3 bus master with scatter/gather, for transfers of up to 256 KiB. */
DEVICE_DESCRIPTION bus_master(unsigned address_bits);

/* Puts the last adapter, boots `machine`, and gets an adapter. */
void start(const char *machine, unsigned address_bits);
void start_described(const char *machine, DEVICE_DESCRIPTION description);

/* Puts the adapter, unless the test has, with put_adapter. */
#define DMA_CASE(name) cmocka_unit_test_teardown(name, put_and_shut_down)
int put_and_shut_down(void **state);
void put_adapter(void);

/* Locked user memory of Pinion's, `offset` bytes into a page, holding the pattern of seed 1. */
PMDL user_buffer(size_t offset, size_t length);
#define BYTES_OF(mdl) ((UCHAR *)MmGetMdlVirtualAddress(mdl))

/* An AdapterListControl routine that stores the list where its context points. */
DRIVER_LIST_CONTROL keep_list;

/* Gets a list for all of one MDL, waiting for it if need be; and puts one. */
PSCATTER_GATHER_LIST get_list(PMDL mdl, BOOLEAN write_to_device);
void put_list(PSCATTER_GATHER_LIST list, BOOLEAN write_to_device);

/* The device moves all the bytes of a list, element by element. They return how many. */
size_t device_reads_list(const SCATTER_GATHER_LIST *list, void *to);
size_t device_writes_list(const SCATTER_GATHER_LIST *list, const void *from);

/* The device reads or writes a pattern, in one access or through a list. */
bool device_sees(PHYSICAL_ADDRESS logical, size_t length, unsigned seed);
void device_fills(PHYSICAL_ADDRESS logical, size_t length, unsigned seed);
bool device_sees_list(const SCATTER_GATHER_LIST *list, size_t length, unsigned seed);
void device_fills_list(const SCATTER_GATHER_LIST *list, size_t length, unsigned seed);

/* What a test needs to play the driver of the first device, on any bus. */
#pragma once

#include "support/dma.h"

/* Boots, starts the device and gets a DMA adapter. The shutdown unmaps and disconnects. */
void start_function(const char *machine);
#define PCI_CASE(name) cmocka_unit_test_teardown(name, end_function)
int end_function(void **state);

ULONG config_dword(ULONG offset);

/* Maps the first `length` bytes of a memory BAR. */
char *map_bar(unsigned bar, size_t length);

/* Connects the messages, or else the line, whose service routine calls `lower`. */
void connect_interrupts(void (*lower)(void));

/* Waits until that message, or for 0 the line, has been served since the last such wait. */
void await_interrupt(ULONG message);

/* A zeroed common buffer. */
struct test_ring {
    char *bytes;
    ULONG64 logical;
};
struct test_ring common_buffer(ULONG length);

/* QEMU's `edu` PCI device: a small memory, and an engine that copies between it and RAM. */
#pragma once

#define EDU_VENDOR_ID    0x1234
#define EDU_DEVICE_ID    0x11E8
#define EDU_BAR_LENGTH   0x100000
#define EDU_ADDRESS_BITS 28

/* 32-bit registers */
#define EDU_IDENTITY              0x00
#define EDU_INTERRUPT_STATUS      0x24
#define EDU_INTERRUPT_ACKNOWLEDGE 0x64

/* 64-bit registers. Writes are ignored while a transfer runs, and nothing can stop one. */
#define EDU_SOURCE      0x80
#define EDU_DESTINATION 0x88
#define EDU_COUNT       0x90
#define EDU_COMMAND     0x98

#define EDU_IDENTITY_VALUE    0x010000ED
#define EDU_INTERRUPT_DMA     0x100
#define EDU_COMMAND_RUN       0x1
#define EDU_COMMAND_TO_RAM    0x2
#define EDU_COMMAND_INTERRUPT 0x4

/* The engine's address for the device's own memory. */
#define EDU_MEMORY_BASE 0x40000

/* The memory has 4096 bytes, but QEMU 7.2 aborts if a transfer includes the last. */
#define EDU_MEMORY_SIZE 4095

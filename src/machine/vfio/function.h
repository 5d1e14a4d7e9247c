/* One PCI function that is open through VFIO, as the files of this folder share it. */
#pragma once

#include <poll.h>
#include <pthread.h>

#include "machine/bus.h"

/* A BAR or the configuration space, as a part of the device's file. */
struct vfio_region {
    off_t offset;
    uint64_t size;
    char *mapped; /* NULL if it can only be read and written */
};

struct vfio_function {
    const struct device_settings *settings; /* NULL unless it is open */
    struct vfio_iommu *iommu;
    bool leads; /* its group, whose other functions share its IOMMU */
    int file;
    struct bus_resources resources;

    struct vfio_region config;
    struct vfio_region bars[BUS_BARS];
    pthread_rwlock_t decoding_lock; /* read for a register access, written for the configuration */
    bool decodes;

    /* One event for each interrupt, after the one that ends the listener. */
    struct pollfd events[1 + PINION_MAX_MESSAGES];
    unsigned event_count;
    pthread_t listener;
    const struct machine_device *device; /* these two are set while the listener runs */
    bus_interrupt_handler *handler;
};

struct vfio_function *function_of(const struct machine_device *device);

/* registers.c. Closing is safe after an open that failed. */
bool registers_open(struct vfio_function *function, struct settings_error *error);
void registers_close(struct vfio_function *function);
uint16_t config_word(const struct vfio_function *function, uint32_t offset);
void function_read_config(const struct machine_device *device, uint32_t offset, void *to,
                          uint32_t length);
void function_write_config(const struct machine_device *device, uint32_t offset, const void *from,
                           uint32_t length);
void function_stop_mastering(const struct machine_device *device);
bool function_map(const struct machine_device *device, unsigned bar, uint64_t offset, size_t length,
                  void *at);
uint64_t function_read(const struct machine_device *device, unsigned bar, uint64_t offset,
                       unsigned width);
void function_write(const struct machine_device *device, unsigned bar, uint64_t offset,
                    unsigned width, uint64_t value);

/* events.c. The same holds. */
bool events_open(struct vfio_function *function, struct settings_error *error);
void events_close(struct vfio_function *function);
void function_listen(const struct machine_device *device, bus_interrupt_handler *handler);
void function_stop_listening(const struct machine_device *device);
void function_line_served(const struct machine_device *device);

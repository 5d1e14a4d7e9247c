/* DMA enablers, each around one adapter or two. */
#pragma once

#include "wdf/device/device.h"

struct enabler_adapter {
    PDMA_ADAPTER wdm;
    ULONG registers;
    size_t fragment_length;
};

struct wdf_enabler {
    struct wdf_object object;
    WDF_DMA_ENABLER_CONFIG config;
    bool is_packet;
    bool is_version_3;
    struct enabler_adapter adapters[2]; /* by direction; the same twice unless it is duplex */
    size_t element_limit;
    ULONG alignment; /* a mask, for common buffers */
    bool has_failed_fill, has_failed_enable;
};

extern const struct wdf_type wdf_enabler_type;

static inline struct wdf_enabler *enabler_require(WDFDMAENABLER handle)
{
    return wdf_require(&wdf_enabler_type, handle);
}

/* Calls one of an adapter's routines. */
#define ADAPTER_CALL(adapter, routine, ...)                                                        \
    (adapter)->wdm->DmaOperations->routine((adapter)->wdm, ##__VA_ARGS__)

static inline bool is_dma_direction(WDF_DMA_DIRECTION direction)
{
    return direction == WdfDmaDirectionReadFromDevice || direction == WdfDmaDirectionWriteToDevice;
}

/* For power management: each calls the callbacks of a device's enablers. */
NTSTATUS wdf_enablers_power_up(struct wdf_device *device);
NTSTATUS wdf_enablers_power_down(struct wdf_device *device);

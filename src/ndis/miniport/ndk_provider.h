/* A miniport's own NDK provider, for WSK to open. Hold no lock. */
#pragma once

#include <ifdef.h>
#include <ndkpi.h>

#include "machine/device.h"

struct ndis_adapter;

static inline NET_LUID luid_of(const struct machine_device *device)
{
    return (NET_LUID){
        .Info = {.NetLuidIndex = device->index + 1, .IfType = IF_TYPE_ETHERNET_CSMACD}};
}

/* The device's adapter, if its miniport has registered a provider; or else NULL. */
struct ndis_adapter *ndk_provider_on(const struct machine_device *device);

NTSTATUS ndk_provider_open(struct ndis_adapter *adapter, NDK_VERSION version, NDK_ADAPTER **opened);

/* False if `handle` never came from a miniport. */
bool ndk_provider_close(NDK_ADAPTER *handle);

/* Refuses further opens, and waits for those that there are to be closed. */
void ndk_provider_disable(struct ndis_adapter *adapter);

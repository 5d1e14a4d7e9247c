/* Plug and play and power, as a driver's callbacks see them. */
#pragma once

#include "wdf/device/device.h"

NTSTATUS wdf_pnp_dispatch(struct wdf_device *device, PIRP irp);
NTSTATUS wdf_power_dispatch(struct wdf_device *device, PIRP irp);

/* Gives a new device with plug and play its first state. */
void wdf_pnp_prepare(struct wdf_device *device);

/* For the rest of the block, no other thread changes the device's state. */
struct wdf_device *wdf_transition_begin(struct wdf_device *device);
void wdf_transition_end(struct wdf_device *const *device);
#define IN_TRANSITION(device)                                                                      \
    SCOPED(struct wdf_device *, wdf_transition_end) = wdf_transition_begin(device)

void wdf_pnp_set_device_state(struct wdf_device *device, WDF_DEVICE_PNP_STATE state);

void wdf_pnp_invalidate_state(const struct wdf_device *device);

/* A change of power has failed, so plug and play is to remove the device. */
void wdf_pnp_fail_device(struct wdf_device *device);

/* Ends a device that is not running: the last callbacks, and then its deletion. */
void wdf_pnp_delete_device(struct wdf_device *device);

/* steps.c. After a failure on the way up, the device is back where it was. */
NTSTATUS wdf_power_up(struct wdf_device *device);
NTSTATUS wdf_power_down(struct wdf_device *device, WDF_POWER_DEVICE_STATE target);

static inline bool is_in_d0(const struct wdf_device *device)
{
    return device->power.state == WdfPowerDeviceD0;
}

/* policy.c. The first is the device's idle task. The second expects the transition. */
void wdf_policy_reconsider(void *object);
NTSTATUS wdf_policy_wake(struct wdf_device *device);

/* query.c: the IRPs that ask about a device, and change nothing. */
NTSTATUS wdf_query_dispatch(struct wdf_device *device, PIRP irp);
DEVICE_CAPABILITIES wdf_query_capabilities(struct wdf_device *device);

/* requirements.c */
NTSTATUS wdf_requirements_filter(struct wdf_device *device, PIRP irp);
NTSTATUS wdf_requirements_answer(struct wdf_device *device, PIRP irp);
NTSTATUS wdf_resources_answer(struct wdf_device *device, PIRP irp);

/* Starts the drivers below, with the resources that are not this one's own additions. */
NTSTATUS wdf_resources_start_lower(struct wdf_device *device, PIRP irp);

/* relations.c */
NTSTATUS wdf_relations_answer(struct wdf_device *device, PIRP irp);

/* Adds a device object, with a reference, to the relations in the IRP. NULL adds none. */
NTSTATUS wdf_relations_add(PIRP irp, PDEVICE_OBJECT object);

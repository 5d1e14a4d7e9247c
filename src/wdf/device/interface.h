/* A device's interfaces: those that applications open, and those that other drivers ask for. */
#pragma once

#include "wdf/device/device.h"

/* Turns each device interface on or off. Only turning on can fail. */
NTSTATUS wdf_interfaces_set(struct wdf_device *device, bool enable);

/* Handles IRP_MN_QUERY_INTERFACE. */
NTSTATUS wdf_answer_query_interface(struct wdf_device *device, PIRP irp);

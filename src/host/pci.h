/* What the host says of its PCI devices, and what keeps one from being used. It changes nothing. */
#pragma once

#include "settings/settings.h"

#define PCI_DEVICES  "/sys/bus/pci/devices"
#define IOMMU_GROUPS "/sys/kernel/iommu_groups"

#define IOMMU_CURE                                                                                 \
    "turn VT-d or AMD-Vi on in the firmware, and boot an Intel host with intel_iommu=on"

/* Each is -1 if the device has none, or does not exist. */
int pci_group(const char *address);
int pci_node(const char *address);

bool pci_is_bound_to_vfio(const char *address);

/* Whether it exists, behind an IOMMU and bound so. If not, `error` has the cause and the cure. */
bool pci_check_binding(const char *address, struct settings_error *error);

/*
 * These open a new VFIO container, and the device's group if it can be used. The device itself is
 * not touched. On failure they return -1, with `error` set likewise.
 */
int pci_open_container(const char *address, struct settings_error *error);
int pci_open_group(const char *address, struct settings_error *error);

/* Whether both of those would succeed now. */
bool pci_is_ready(const char *address, struct settings_error *error);

/* What Pinion knows of QEMU's device models. */
#pragma once

#include "settings/settings.h"

/* What a model needs behind it. */
enum qemu_backend {
    QEMU_NOTHING,
    QEMU_NETWORK,
    QEMU_SERIAL_LINE,
    QEMU_SERIAL_PORTS,
    QEMU_DISK,
    QEMU_MEMORY
};

struct qemu_model {
    const char *name;
    uint16_t vendor;
    uint16_t device;
    enum qemu_backend backend;
    const char
        *properties; /* that it needs here, each after a comma; a machine may override them */
};

/* NULL if Pinion knows of none. */
const struct qemu_model *qemu_model_for(const struct pci_id *id);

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

/* The model that the device's keys ask for, whether or not QEMU is installed; or one with no name.
 */
struct qemu_model qemu_model_of(const struct device_settings *device);

/* Whether the machine leaves the choice to the device's id. */
bool qemu_is_automatic(const struct device_settings *device);

/* Reading and checking the keys. No value can come to be read by QEMU as anything more. */
bool parse_qemu_model(const char *text, char name[SETTINGS_NAME_SIZE]);
bool qemu_add_property(struct device_settings *device, const char *name, const char *value,
                       const char *origin, struct settings_error *error);
bool qemu_check_model(const struct device_settings *device, struct settings_error *error);

/* What a machine's layers put into the registry. */
#pragma once

#include "settings/sections.h"

#define MACHINE_KEY     "\\Registry\\Machine"
#define CONTROL_SET_KEY MACHINE_KEY "\\System\\CurrentControlSet"
#define SERVICES_KEY    CONTROL_SET_KEY "\\Services"

/* Formats for a device's two keys. The first takes its index, and the second its name. */
#define DRIVER_KEY_NAME "{4d36e97e-e325-11ce-bfc1-08002be10318}\\%04zu"
#define DRIVER_KEY      CONTROL_SET_KEY "\\Control\\Class\\" DRIVER_KEY_NAME
#define HARDWARE_KEY    CONTROL_SET_KEY "\\Enum\\PCI\\%s\\Device Parameters"

enum registry_value_form {
    VALUE_DWORD,
    VALUE_QWORD,
    VALUE_BYTES,
    VALUE_TEXT, /* UTF-8, as are the next two; `size` leaves out the last terminator */
    VALUE_EXPANDABLE_TEXT,
    VALUE_TEXT_LIST,
};

struct registry_setting {
    struct registry_setting *prev, *next;
    char *path; /* from \Registry */
    char *name; /* NULL: only the key is wanted */
    enum registry_value_form form;
    size_t size;
    char data[];
};

/* False with the error set. `name` and `value` are both NULL for a key alone. */
bool assign_registry(const struct settings_assignment *to, const char *key, const char *name,
                     const char *value);

/* The last REG_DWORD of this name in the key at `path`, or 0. */
uint32_t registry_number(const struct registry_setting *list, const char *path, const char *name);

/* Sets for `service` all that is set for the service `from`. False with the error set. */
bool registry_copy_service(const struct settings_assignment *to, const char *from,
                           const char *service);

void registry_settings_free(struct registry_setting *list);

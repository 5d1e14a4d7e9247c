#include "host/qemu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "settings/qemu.h"

bool qemu_find(char path[PATH_MAX])
{
    const char *folders = getenv("PATH");

    while (folders && *folders) {
        size_t length = strcspn(folders, ":");

        if (length &&
            snprintf(path, PATH_MAX, "%.*s/" QEMU_PROGRAM, (int)length, folders) < PATH_MAX &&
            access(path, X_OK) == 0)
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

bool device_is_in_qemu(const struct device_settings *device)
{
    char path[PATH_MAX];

    return qemu_model_of(device).name && (!qemu_is_automatic(device) || qemu_find(path));
}

bool qemu_is_ready(const struct device_settings *device, struct settings_error *error)
{
    char path[PATH_MAX];

    return qemu_find(path) ||
           settings_fail(error, device->name,
                         "qemu = %s needs " QEMU_PROGRAM ", which is not in $PATH; " QEMU_CURE,
                         device->qemu);
}

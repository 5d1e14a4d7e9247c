/* The framework's driver object, which is the root of all of a driver's objects. */
#pragma once

#include "wdf/object/object.h"

struct wdf_driver {
    struct wdf_object object;
    WDF_DRIVER_CONFIG config;
    UNICODE_STRING registry_path;
};

extern const struct wdf_type wdf_driver_type;

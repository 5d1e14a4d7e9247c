/* A WDFDEVICE_INIT, which gathers a device's settings until WdfDeviceCreate takes them over. */
#pragma once

#include "wdf/device/driver.h"

enum wdf_role {
    WDF_FDO, /* or a filter */
    WDF_PDO,
    WDF_CONTROL,
    WDF_MINIPORT
};

/* A child's ids are under their BUS_QUERY_ID_TYPE. In a list of them, each has its terminator. */
enum wdf_text {
    WDF_TEXT_NAME = BusQueryContainerID + 1,
    WDF_TEXT_SDDL,
    WDF_TEXT_DESCRIPTION,
    WDF_TEXT_LOCATION,
    WDF_TEXT_LINK,
    WDF_TEXT_MOF,
    WDF_TEXTS
};

struct wdf_preprocessor {
    PFN_WDFDEVICE_WDM_IRP_PREPROCESS routine;
    UCHAR minors[(MAXUCHAR + 1) / 8]; /* a bit for each */
};

/* A structure with a Size of 0 was not given. */
struct wdf_device_settings {
    enum wdf_role role;
    PDEVICE_OBJECT pdo;     /* at the bottom of the stack, if there is one */
    struct wdf_device *bus; /* a child's parent */
    bool is_filter;
    bool is_exclusive;
    bool is_raw;
    bool forwards_to_parent;
    WDF_TRI_STATE owns_policy;
    ULONG flags; /* of the device object */
    DEVICE_TYPE type;
    ULONG characteristics;
    LCID default_locale;
    UNICODE_STRING texts[WDF_TEXTS]; /* host memory */

    WDF_PNPPOWER_EVENT_CALLBACKS pnp;
    WDF_POWER_POLICY_EVENT_CALLBACKS policy;
    WDF_FDO_EVENT_CALLBACKS fdo;
    WDF_PDO_EVENT_CALLBACKS child;
    WDF_FILEOBJECT_CONFIG files;
    WDF_OBJECT_ATTRIBUTES file_attributes;
    WDF_OBJECT_ATTRIBUTES request_attributes;
    WDF_CHILD_LIST_CONFIG child_list;
    WDF_OBJECT_ATTRIBUTES child_list_attributes;
    PFN_WDF_IO_IN_CALLER_CONTEXT EvtIoInCallerContext;
    PFN_WDF_DEVICE_SHUTDOWN_NOTIFICATION EvtDeviceShutdownNotification;
    struct wdf_preprocessor preprocessors[IRP_MJ_MAXIMUM_FUNCTION + 1];
};

struct WDFDEVICE_INIT {
    struct ledger_row row;
    struct wdf_driver *driver;
    struct wdf_device **made; /* where the framework wants to hear of the device, or NULL */
    struct wdf_child *child;  /* the entry of a child list that it is for, or NULL */
    struct wdf_device_settings settings;
};

/* NULL if the host has no memory. With `made`, the init is the framework's to close. */
PWDFDEVICE_INIT wdf_init_open(struct wdf_driver *driver, enum wdf_role role,
                              struct wdf_device **made);

/* The settings of a live init; or NULL, and a finding. */
struct wdf_device_settings *wdf_init_require(PWDFDEVICE_INIT DeviceInit);

/* The same for a routine that serves only one role. */
struct wdf_device_settings *wdf_init_require_for(enum wdf_role role, PWDFDEVICE_INIT DeviceInit);

void wdf_settings_free(struct wdf_device_settings *settings);

/* A place for a failure. `settings` may be NULL, after a finding. */
NTSTATUS wdf_settings_assign_text(struct wdf_device_settings *settings, unsigned which,
                                  PCUNICODE_STRING text);

/* Opens a routine that changes `settings`, and returns from it if there are none. */
#define INIT_CALL(found)                                                                           \
    WDF_CALL(DISPATCH_LEVEL);                                                                      \
    struct wdf_device_settings *settings = (found);                                                \
    if (!settings)                                                                                 \
    return

/* A KMDF driver that a test shapes with two hooks, and whose callbacks leave a trace. */
#pragma once

#include <string.h>
#include <wdf.h>

#include "support/io.h"

extern const GUID rig_interface;

extern struct wdf_rig {
    /* Both optional. They run in EvtDriverDeviceAdd, on either side of WdfDeviceCreate. */
    void (*configure)(PWDFDEVICE_INIT init, PWDF_OBJECT_ATTRIBUTES attributes);
    void (*populate)(void);
    void (*on_step)(const char *step); /* optional: hears each word of the trace */
    const char *failing;               /* the step that fails */
    ULONG messages;                    /* of the device; 0 for a line */

    PDRIVER_OBJECT driver;
    PDEVICE_OBJECT pdo;
    WDFDEVICE device;
    WDFCMRESLIST raw, translated;
    WDF_POWER_DEVICE_STATE power_argument;
    PFILE_OBJECT file;
} rig;

/* Lists a test that uses the rig. */
#define WDF_CASE(name) cmocka_unit_test_setup_teardown(name, rig_reset, shut_down_clean)
int rig_reset(void **state);

/* Each does what the one before does, and more. The last leaves an empty trace. */
void rig_load(const char *machine);
NTSTATUS rig_add(const char *machine);
void rig_start(const char *machine);
void rig_open(const char *machine);

/* Adds a word to the trace. It fails if that is `rig.failing`. */
NTSTATUS step(const char *word);

/* The words since the last look, with a space between each two. */
const char *take_trace(void);
#define assert_trace(words) assert_string_equal(take_trace(), words)

/* Attributes with this parent, which may be NULL. They last until the next call. */
PWDF_OBJECT_ATTRIBUTES under(WDFOBJECT parent);

/* A queue of the rig's device. */
WDFQUEUE create_queue(WDF_IO_QUEUE_CONFIG *config);

/* Makes the default queue a manual one, from which take_request gets the next request. */
void add_manual_queue(void);
WDFREQUEST take_request(void);

#define UNUSED __attribute__((unused))

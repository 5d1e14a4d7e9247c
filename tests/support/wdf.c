#include "support/wdf.h"

#include <pthread.h>
#include <stdio.h>

const GUID rig_interface = {0x72696721, 1, 2, {3}};
struct wdf_rig rig;

static pthread_mutex_t trace_lock = PTHREAD_MUTEX_INITIALIZER;
static char trace[4096];

NTSTATUS step(const char *word)
{
    pthread_mutex_lock(&trace_lock);
    size_t length = strlen(trace);
    snprintf(trace + length, sizeof trace - length, "%s%s", length ? " " : "", word);
    pthread_mutex_unlock(&trace_lock);
    if (rig.on_step)
        rig.on_step(word);
    return rig.failing && strcmp(word, rig.failing) == 0 ? STATUS_IO_DEVICE_ERROR : STATUS_SUCCESS;
}

const char *take_trace(void)
{
    static char taken[sizeof trace];

    pthread_mutex_lock(&trace_lock);
    memcpy(taken, trace, sizeof taken);
    trace[0] = '\0';
    pthread_mutex_unlock(&trace_lock);
    return taken;
}

int rig_reset(void **state)
{
    (void)state;
    rig = (struct wdf_rig){0};
    take_trace();
    return 0;
}

#define POWER_STEP(name)                                                                           \
    static NTSTATUS name(WDFDEVICE device UNUSED, WDF_POWER_DEVICE_STATE state)                    \
    {                                                                                              \
        rig.power_argument = state;                                                                \
        return step(#name);                                                                        \
    }
#define ASKED_STEP(name)                                                                           \
    static NTSTATUS name(WDFDEVICE device UNUSED)                                                  \
    {                                                                                              \
        return step(#name);                                                                        \
    }
#define TOLD_STEP(name, type)                                                                      \
    static VOID name(type handle UNUSED)                                                           \
    {                                                                                              \
        step(#name);                                                                               \
    }

/* clang-format off */
POWER_STEP(D0Entry) POWER_STEP(PostEnable) POWER_STEP(PreDisable) POWER_STEP(D0Exit)
ASKED_STEP(IoInit) ASKED_STEP(IoSuspend) ASKED_STEP(IoRestart)
ASKED_STEP(QueryRemove) ASKED_STEP(QueryStop)
TOLD_STEP(IoFlush, WDFDEVICE) TOLD_STEP(IoCleanup, WDFDEVICE) TOLD_STEP(Surprise, WDFDEVICE)
TOLD_STEP(Cleanup, WDFOBJECT) TOLD_STEP(Destroy, WDFOBJECT)
TOLD_STEP(Unload, WDFDRIVER) TOLD_STEP(DriverCleanup, WDFOBJECT)

static NTSTATUS prepare(WDFDEVICE device UNUSED, WDFCMRESLIST raw, WDFCMRESLIST translated)
/* clang-format on */
{
    rig.raw = raw;
    rig.translated = translated;
    return step("Prepare");
}

static NTSTATUS release(WDFDEVICE device UNUSED, WDFCMRESLIST translated UNUSED)
{
    return step("Release");
}

static NTSTATUS add_device(WDFDRIVER driver UNUSED, PWDFDEVICE_INIT init)
{
    WDF_PNPPOWER_EVENT_CALLBACKS callbacks = {sizeof callbacks, D0Entry,     PostEnable, D0Exit,
                                              PreDisable,       prepare,     release,    IoCleanup,
                                              IoFlush,          IoInit,      IoSuspend,  IoRestart,
                                              Surprise,         QueryRemove, QueryStop};
    WDF_OBJECT_ATTRIBUTES attributes = *under(NULL);

    attributes.EvtCleanupCallback = Cleanup;
    attributes.EvtDestroyCallback = Destroy;
    WdfDeviceInitSetPnpPowerEventCallbacks(init, &callbacks);
    if (rig.configure)
        rig.configure(init, &attributes);

    NTSTATUS status = WdfDeviceCreate(&init, &attributes, &rig.device);
    if (!NT_SUCCESS(status))
        return status;
    assert_success(WdfDeviceCreateDeviceInterface(rig.device, &rig_interface, NULL));
    if (rig.populate)
        rig.populate();
    return step("Add");
}

static NTSTATUS enter(PDRIVER_OBJECT driver, PUNICODE_STRING path)
{
    PWDF_OBJECT_ATTRIBUTES attributes = under(NULL);
    WDF_DRIVER_CONFIG config;

    WDF_DRIVER_CONFIG_INIT(&config, add_device);
    config.EvtDriverUnload = Unload;
    attributes->EvtCleanupCallback = DriverCleanup;
    assert_success(WdfDriverCreate(driver, path, attributes, &config, WDF_NO_HANDLE));
    return rig.failing && strcmp(rig.failing, "Entry") == 0 ? STATUS_IO_DEVICE_ERROR
                                                            : STATUS_SUCCESS;
}

void rig_load(const char *machine)
{
    boot(machine);
    take_trace();
    rig.pdo = pinion_device(NULL);

    struct pinion_model model = {.bars = {{PAGE_SIZE, true}}, .messages = rig.messages};
    assert_success(pinion_attach_model(rig.pdo, &model, NULL));
    pinion_load_driver("rig", enter, &rig.driver);
}

NTSTATUS rig_add(const char *machine)
{
    rig_load(machine);
    return pinion_add_device(rig.driver, rig.pdo);
}

void rig_start(const char *machine)
{
    assert_success(rig_add(machine));
    assert_success(pinion_start_device(rig.pdo));
}

void rig_open(const char *machine)
{
    rig_start(machine);
    assert_success(pinion_open_interface(&rig_interface, &rig.file));
    take_trace();
}

PWDF_OBJECT_ATTRIBUTES under(WDFOBJECT parent)
{
    static _Thread_local WDF_OBJECT_ATTRIBUTES attributes;

    WDF_OBJECT_ATTRIBUTES_INIT(&attributes);
    attributes.ParentObject = parent;
    return &attributes;
}

WDFQUEUE create_queue(WDF_IO_QUEUE_CONFIG *config)
{
    WDFQUEUE queue;

    assert_success(WdfIoQueueCreate(rig.device, config, NULL, &queue));
    return queue;
}

void add_manual_queue(void)
{
    WDF_IO_QUEUE_CONFIG config;

    WDF_IO_QUEUE_CONFIG_INIT_DEFAULT_QUEUE(&config, WdfIoQueueDispatchManual);
    create_queue(&config);
}

WDFREQUEST take_request(void)
{
    WDFREQUEST request;

    assert_success(WdfIoQueueRetrieveNextRequest(WdfDeviceGetDefaultQueue(rig.device), &request));
    return request;
}

#include "io/driver.h"

#include <stdio.h>
#include <utlist.h>

#include "io/file.h"
#include "io/pnp.h"
#include "io/registry.h"
#include "io/text.h"
#include "ke/worker.h"
#include "verify/fault.h"

struct client_extension {
    const void *client;
    struct client_extension *next;
    max_align_t bytes[];
};

static struct driver *loaded_drivers;

static void describe_driver(const struct ledger_row *row, char *text, size_t size)
{
    snprintf(text, size, "driver object of %s", ((const struct driver *)row)->service);
}

static void discard_driver(struct ledger_row *row)
{
    (void)row;
    loaded_drivers = NULL;
}

static void forget_driver(struct ledger_row *row)
{
    struct driver *driver = (struct driver *)row;

    for (struct client_extension *client; (client = driver->clients); free(client))
        driver->clients = client->next;
    free(driver->object.DriverName.Buffer);
    free(driver->extension.ServiceKeyName.Buffer);
    free(driver->service);
}

static const struct ledger_kind driver_kind = {
    .name = "driver object",
    .opened = "loaded",
    .closed = "unloaded",
    .describe = describe_driver,
    .discard = discard_driver,
    .forget = forget_driver,
};

static void destroy_driver(struct object *object)
{
    ledger_close(&driver_from(object_body(object))->row);
}

static const struct _OBJECT_TYPE driver_type = {"driver object", destroy_driver};

struct driver *driver_require(const DRIVER_OBJECT *object)
{
    return ledger_require(&driver_kind, object);
}

bool driver_is_loaded(const DRIVER_OBJECT *object)
{
    const struct driver *driver;

    LOCKED(&io_lock);
    DL_FOREACH (loaded_drivers, driver) {
        if (&driver->object == object)
            break;
    }
    return driver;
}

static NTSTATUS refuse_request(PDEVICE_OBJECT device, PIRP irp)
{
    (void)device;
    irp->IoStatus.Status = STATUS_INVALID_DEVICE_REQUEST;
    IoCompleteRequest(irp, IO_NO_INCREMENT);
    return STATUS_INVALID_DEVICE_REQUEST;
}

struct driver *driver_create(const char *service)
{
    struct driver *driver = ledger_new(&driver_kind, sizeof *driver);
    SCOPED_TEXT name = text_printf("\\Driver\\%s", service);

    if (!driver)
        return NULL;
    driver->object.Type = IO_TYPE_DRIVER;
    driver->object.Size = sizeof driver->object;
    driver->object.DriverExtension = &driver->extension;
    driver->extension.DriverObject = &driver->object;
    for (size_t i = 0; i <= IRP_MJ_MAXIMUM_FUNCTION; i++)
        driver->object.MajorFunction[i] = refuse_request;
    driver->service = strdup(service);
    if (driver->service && unicode_from_text(&driver->object.DriverName, name) &&
        unicode_from_text(&driver->extension.ServiceKeyName, service))
        driver->header = open_counted(&driver->row, &driver_type, &driver->object, 0);
    if (driver->header)
        return driver;
    forget_driver(&driver->row);
    free(driver);
    return NULL;
}

/* What is left of a driver that has gone must not be reached again. */
static void end_driver(struct driver *driver)
{
    ledger_report_leaks_of(&driver->object);
    while (driver->object.DeviceObject)
        device_object_delete(device_object_from(driver->object.DeviceObject));
    {
        LOCKED(&io_lock);
        DL_DELETE(loaded_drivers, driver);
    }
    object_release(driver->header);
}

/* The path lasts only for the call, as on Windows, so a driver that keeps it is caught. */
static NTSTATUS call_entry(struct driver *driver)
{
    SCOPED_TEXT key = text_printf(SERVICES_KEY "\\%s", driver->service);
    UNICODE_STRING path;

    if (!unicode_from_text(&path, key))
        return STATUS_INSUFFICIENT_RESOURCES;

    PWCH buffer = path.Buffer;
    AS_SYSTEM();
    DRIVER_ROUTINE(&driver->object, "DriverEntry", driver->object.DriverInit);
    NTSTATUS status = driver->object.DriverInit(&driver->object, &path);
    free(buffer);
    return status;
}

static NTSTATUS add_driver(const char *service, struct driver **added)
{
    struct driver *driver;

    LOCKED(&io_lock);
    DL_FOREACH (loaded_drivers, driver) {
        if (strcasecmp(driver->service, service) == 0)
            return STATUS_IMAGE_ALREADY_LOADED;
    }
    *added = key_of_service(service, "Parameters") ? driver_create(service) : NULL;
    if (!*added)
        return STATUS_INSUFFICIENT_RESOURCES;
    DL_PREPEND(loaded_drivers, *added);
    return STATUS_SUCCESS;
}

NTSTATUS driver_load(const char *service, PDRIVER_INITIALIZE entry, struct driver **loaded)
{
    struct driver *driver;
    NTSTATUS status = add_driver(service, &driver);

    if (!NT_SUCCESS(status))
        return status;
    driver->object.DriverInit = entry;
    status = call_entry(driver);
    if (!NT_SUCCESS(status)) {
        work_drain();
        end_driver(driver);
        return status;
    }

    LOCKED(&io_lock);
    for (PDEVICE_OBJECT device = driver->object.DeviceObject; device; device = device->NextDevice)
        device->Flags &= ~DO_DEVICE_INITIALIZING;
    *loaded = driver;
    return status;
}

static bool is_in_use(const struct driver *driver)
{
    LOCKED(&io_lock);
    for (PDEVICE_OBJECT device = driver->object.DeviceObject; device; device = device->NextDevice) {
        if (device->AttachedDevice && device->AttachedDevice->DriverObject != &driver->object)
            return true;
    }
    return files_held_by_others(&driver->object);
}

static void call_unload(struct driver *driver)
{
    AS_SYSTEM();
    DRIVER_ROUTINE(&driver->object, "DriverUnload", driver->object.DriverUnload);
    driver->object.DriverUnload(&driver->object);
}

static void wind_down(struct driver *driver)
{
    files_close_on(&driver->object);
    pnp_remove_stacks_of(&driver->object);
    work_drain();
}

NTSTATUS driver_unload(struct driver *driver)
{
    if (!driver->object.DriverUnload)
        return STATUS_INVALID_DEVICE_REQUEST;
    wind_down(driver);
    if (is_in_use(driver))
        return STATUS_DEVICE_BUSY;
    call_unload(driver);
    work_drain();
    end_driver(driver);
    return STATUS_SUCCESS;
}

static bool unload_one(void)
{
    struct driver *driver;

    DL_FOREACH (loaded_drivers, driver) {
        if (NT_SUCCESS(driver_unload(driver)))
            return true;
    }
    return false;
}

void drivers_unload(void)
{
    struct driver *driver;

    files_close_on(NULL);
    while (unload_one())
        continue;
    DL_FOREACH (loaded_drivers, driver) {
        wind_down(driver);
        ledger_excuse_leaks_of(&driver->object);
    }
}

static struct client_extension *find_client(const struct driver *driver, const void *address)
{
    struct client_extension *extension;

    LOCKED(&io_lock);
    LL_SEARCH_SCALAR(driver->clients, extension, client, address);
    return extension;
}

NTSTATUS IoAllocateDriverObjectExtension(PDRIVER_OBJECT DriverObject,
                                         PVOID ClientIdentificationAddress,
                                         ULONG DriverObjectExtensionSize,
                                         PVOID *DriverObjectExtension)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct driver *driver = driver_require(DriverObject);

    if (!driver || !REQUIRE_POINTER(DriverObjectExtension))
        return STATUS_INVALID_PARAMETER;
    *DriverObjectExtension = NULL;

    LOCKED(&io_lock);
    if (find_client(driver, ClientIdentificationAddress))
        return STATUS_OBJECT_NAME_COLLISION;

    struct client_extension *extension =
        fault_injected() ? NULL : calloc(1, sizeof *extension + DriverObjectExtensionSize);
    if (!extension)
        return STATUS_INSUFFICIENT_RESOURCES;
    extension->client = ClientIdentificationAddress;
    LL_PREPEND(driver->clients, extension);
    *DriverObjectExtension = extension->bytes;
    return STATUS_SUCCESS;
}

PVOID IoGetDriverObjectExtension(PDRIVER_OBJECT DriverObject, PVOID ClientIdentificationAddress)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    const struct driver *driver = driver_require(DriverObject);
    struct client_extension *found =
        driver ? find_client(driver, ClientIdentificationAddress) : NULL;

    return found ? found->bytes : NULL;
}

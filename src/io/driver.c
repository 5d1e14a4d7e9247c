#include "io/driver.h"

#include <stdio.h>
#include <utlist.h>

#include "io/text.h"
#include "verify/fault.h"

struct client_extension {
    const void *client;
    struct client_extension *next;
    max_align_t bytes[];
};

struct io_driver *loaded_drivers;

static void describe_driver(const struct ledger_row *row, char *text, size_t size)
{
    snprintf(text, size, "driver object of %s", ((const struct io_driver *)row)->service);
}

static void discard_driver(struct ledger_row *row)
{
    (void)row;
    loaded_drivers = NULL;
}

static void forget_driver(struct ledger_row *row)
{
    struct io_driver *driver = (struct io_driver *)row;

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

static void destroy_driver(struct ke_object *object)
{
    ledger_close(&driver_from(object_body(object))->row);
}

static const struct _OBJECT_TYPE driver_type = {"driver object", destroy_driver};

struct io_driver *driver_require(const DRIVER_OBJECT *object)
{
    return ledger_require(&driver_kind, object);
}

bool driver_is_loaded(const DRIVER_OBJECT *object)
{
    const struct io_driver *driver;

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

struct io_driver *driver_create(const char *service)
{
    struct io_driver *driver = ledger_new(&driver_kind, sizeof *driver);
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

static struct client_extension *find_client(const struct io_driver *driver, const void *address)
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
    struct io_driver *driver = driver_require(DriverObject);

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
    const struct io_driver *driver = driver_require(DriverObject);
    struct client_extension *found =
        driver ? find_client(driver, ClientIdentificationAddress) : NULL;

    return found ? found->bytes : NULL;
}

/* Drivers, their device objects and names, stacks, and files. */
#include <wdmsec.h>

#include "support/io.h"

static UCHAR majors[16];
static size_t major_count;

DISPATCH(note_major)
{
    majors[major_count++] = IoGetCurrentIrpStackLocation(irp)->MajorFunction;
    return succeed(device, irp);
}

static void note_file_requests(PDRIVER_OBJECT driver)
{
    major_count = 0;
    driver->MajorFunction[IRP_MJ_CREATE] = driver->MajorFunction[IRP_MJ_CLEANUP] =
        driver->MajorFunction[IRP_MJ_CLOSE] = note_major;
}

static NTSTATUS try_open(const char *name)
{
    PFILE_OBJECT file;
    NTSTATUS status = pinion_open(name, &file);

    if (file)
        pinion_close(file);
    return status;
}

static NTSTATUS entry_status;

static NTSTATUS create_and_keep(PDRIVER_OBJECT driver, PUNICODE_STRING path)
{
    PDEVICE_OBJECT device;

    assert_true(RtlEqualUnicodeString(
        path, NAME("\\Registry\\Machine\\System\\CurrentControlSet\\Services\\one"), TRUE));
    assert_success(
        IoCreateDevice(driver, 24, NAME(DEVICE_NAME), FILE_DEVICE_NETWORK, 0, FALSE, &device));
    assert_status(try_open(DEVICE_NAME), STATUS_NO_SUCH_DEVICE);
    return entry_status;
}

TEST(driver_entry_readies_its_devices)
{
    PDRIVER_OBJECT driver;

    boot("default");
    entry_status = STATUS_SUCCESS;
    assert_success(pinion_load_driver("one", create_and_keep, &driver));
    assert_true(RtlEqualUnicodeString(&driver->DriverName, NAME("\\Driver\\one"), FALSE));
    assert_int_equal(driver->DeviceObject->Flags, DO_DEVICE_HAS_NAME);
    assert_int_equal(driver->DeviceObject->DeviceType, FILE_DEVICE_NETWORK);
    assert_true(is_filled_with(driver->DeviceObject->DeviceExtension, 24, 0));
    assert_status(try_open(DEVICE_NAME), STATUS_INVALID_DEVICE_REQUEST);

    assert_status(pinion_load_driver("ONE", create_and_keep, NULL), STATUS_IMAGE_ALREADY_LOADED);
    assert_status(pinion_load_driver("a\\b", create_and_keep, NULL), STATUS_OBJECT_NAME_INVALID);

    /* With no DriverUnload it stays loaded, so what it has is no leak. */
    assert_status(pinion_unload_driver(driver), STATUS_INVALID_DEVICE_REQUEST);
}

TEST(what_a_failed_entry_leaves_is_a_leak)
{
    PDRIVER_OBJECT driver;

    boot("default");
    entry_status = STATUS_UNSUCCESSFUL;
    assert_reports("leak", assert_status(pinion_load_driver("one", create_and_keep, &driver),
                                         STATUS_UNSUCCESSFUL));
    assert_null(driver);
    assert_status(try_open(DEVICE_NAME), STATUS_OBJECT_NAME_NOT_FOUND);
}

DISPATCH(leave_a_link)
{
    return complete_irp(irp, IoCreateSymbolicLink(NAME("\\??\\Left"), NAME(DEVICE_NAME)), 0);
}

TEST(unloading_closes_files_and_names_leaks)
{
    PFILE_OBJECT file = boot_and_open("default", leave_a_link, 0);
    PDRIVER_OBJECT driver = file->DeviceObject->DriverObject;

    note_file_requests(driver);
    assert_success(call_empty(file));
    capture_begin();
    assert_reports("leak", assert_success(pinion_unload_driver(driver)));
    assert_contains(capture_end(), "symbolic link \\??\\Left");
    assert_int_equal(major_count, 2);
    assert_reports("stale-object", pinion_unload_driver(driver));
}

TEST(a_driver_has_one_extension_for_each_client)
{
    static char client, other;
    PVOID extension, second;

    boot("default");
    PDRIVER_OBJECT driver = load_bare_driver("one", succeed);
    assert_success(IoAllocateDriverObjectExtension(driver, &client, 40, &extension));
    assert_true(is_filled_with(extension, 40, 0));
    assert_ptr_equal(IoGetDriverObjectExtension(driver, &client), extension);
    assert_null(IoGetDriverObjectExtension(driver, &other));
    assert_status(IoAllocateDriverObjectExtension(driver, &client, 8, &second),
                  STATUS_OBJECT_NAME_COLLISION);
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(IoAllocateDriverObjectExtension(driver, &other, 8, &second),
                  STATUS_INSUFFICIENT_RESOURCES);
}

TEST(links_lead_to_a_device_under_each_spelling)
{
    PFILE_OBJECT file = boot_and_open("default", succeed, 0);

    assert_success(IoCreateSymbolicLink(NAME("\\DosDevices\\Door"), NAME(DEVICE_NAME)));
    assert_status(IoCreateSymbolicLink(NAME("\\??\\DOOR"), NAME(DEVICE_NAME)),
                  STATUS_OBJECT_NAME_COLLISION);
    assert_success(try_open("\\\\.\\door"));
    assert_success(try_open("\\GLOBAL??\\Door"));
    assert_status(try_open("\\\\.\\Doors"), STATUS_OBJECT_NAME_NOT_FOUND);

    assert_success(pinion_open("\\\\.\\Door\\part\\7", &file));
    assert_true(RtlEqualUnicodeString(&file->FileName, NAME("\\part\\7"), FALSE));

    assert_success(IoDeleteSymbolicLink(NAME("\\??\\Door")));
    assert_status(IoDeleteSymbolicLink(NAME("\\??\\Door")), STATUS_OBJECT_NAME_NOT_FOUND);
    assert_status(IoDeleteSymbolicLink(NAME(DEVICE_NAME)), STATUS_OBJECT_NAME_NOT_FOUND);
    assert_status(try_open("\\\\.\\Door"), STATUS_OBJECT_NAME_NOT_FOUND);

    assert_success(IoCreateSymbolicLink(NAME("\\??\\Loop"), NAME("\\??\\Loop")));
    assert_status(try_open("\\\\.\\Loop"), STATUS_OBJECT_NAME_NOT_FOUND);
    assert_success(IoDeleteSymbolicLink(NAME("\\??\\Loop")));
}

static NTSTATUS create_named(PDRIVER_OBJECT driver, PUNICODE_STRING name, ULONG characteristics)
{
    PDEVICE_OBJECT device;

    return IoCreateDevice(driver, sizeof device, name, FILE_DEVICE_UNKNOWN, characteristics, FALSE,
                          &device);
}

TEST(a_name_must_be_whole_and_free)
{
    PDRIVER_OBJECT driver = boot_and_open("default", succeed, 0)->DeviceObject->DriverObject;

    assert_status(create_named(driver, NAME("\\device\\BOTTOM"), 0), STATUS_OBJECT_NAME_COLLISION);
    assert_status(create_named(driver, NAME("bare"), 0), STATUS_OBJECT_PATH_SYNTAX_BAD);
    assert_success(create_named(driver, NULL, FILE_AUTOGENERATED_DEVICE_NAME));
    assert_true(driver->DeviceObject->Flags & DO_DEVICE_HAS_NAME);
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(create_named(driver, NULL, 0), STATUS_INSUFFICIENT_RESOURCES);
}

static NTSTATUS create_secure(PDRIVER_OBJECT driver, PUNICODE_STRING name, PCUNICODE_STRING list)
{
    PDEVICE_OBJECT device;
    NTSTATUS status = IoCreateDeviceSecure(driver, sizeof device, name, FILE_DEVICE_UNKNOWN, 0,
                                           FALSE, list, NULL, &device);

    if (NT_SUCCESS(status))
        device->Flags &= ~DO_DEVICE_INITIALIZING;
    return status;
}

TEST(exclusive_and_kernel_only_devices_refuse_an_open)
{
    PFILE_OBJECT file = boot_and_open("default", succeed, DO_EXCLUSIVE);
    PDRIVER_OBJECT driver = file->DeviceObject->DriverObject;

    assert_status(try_open(DEVICE_NAME), STATUS_ACCESS_DENIED);
    pinion_close(file);
    assert_success(try_open(DEVICE_NAME));

    assert_success(create_secure(driver, NAME("\\Device\\shut"), &SDDL_DEVOBJ_KERNEL_ONLY));
    assert_success(create_secure(driver, NAME("\\Device\\open"), &SDDL_DEVOBJ_SYS_ALL_ADM_ALL));
    assert_status(try_open("\\Device\\shut"), STATUS_ACCESS_DENIED);
    assert_success(try_open("\\Device\\open"));
    assert_status(create_secure(driver, NULL, &SDDL_DEVOBJ_SYS_ALL), STATUS_INVALID_PARAMETER);
    assert_status(create_secure(driver, NAME("\\Device\\x"), NAME("O:")), STATUS_INVALID_PARAMETER);
}

TEST(close_follows_the_last_request)
{
    PFILE_OBJECT file = boot_and_open("default", hold, 0);
    struct pinion_request *request = begin_empty(file);

    note_file_requests(file->DeviceObject->DriverObject);
    pinion_close(file);
    assert_int_equal(major_count, 1);
    assert_int_equal(majors[0], IRP_MJ_CLEANUP);
    assert_reports("stale-object", assert_status(call_empty(file), STATUS_INVALID_HANDLE));

    AT_IRQL(DISPATCH_LEVEL, complete_irp(held_irp, STATUS_SUCCESS, 0));
    assert_success(pinion_wait(request, NULL));
    pinion_drain();
    assert_int_equal(major_count, 2);
    assert_int_equal(majors[1], IRP_MJ_CLOSE);
}

static PFILE_OBJECT kept_file;

static VOID drop_file(PDRIVER_OBJECT driver)
{
    (void)driver;
    ObDereferenceObject(kept_file);
}

static NTSTATUS open_the_other(PDRIVER_OBJECT driver, PUNICODE_STRING path)
{
    PDEVICE_OBJECT top;

    (void)path;
    assert_status(IoGetDeviceObjectPointer(NAME("\\Device\\none"), 0, &kept_file, &top),
                  STATUS_OBJECT_NAME_NOT_FOUND);
    assert_success(IoGetDeviceObjectPointer(NAME(DEVICE_NAME), FILE_READ_DATA, &kept_file, &top));
    assert_ptr_equal(IoGetRelatedDeviceObject(kept_file), top);
    driver->DriverUnload = drop_file;
    return STATUS_SUCCESS;
}

TEST(a_driver_that_another_has_open_stays_loaded)
{
    PDRIVER_OBJECT bottom = boot_and_open("default", succeed, 0)->DeviceObject->DriverObject;
    PDRIVER_OBJECT client;

    assert_success(pinion_load_driver("client", open_the_other, &client));
    assert_status(pinion_unload_driver(bottom), STATUS_DEVICE_BUSY);
    assert_success(pinion_unload_driver(client));
    assert_success(pinion_unload_driver(bottom));
}

TEST(each_attachment_goes_on_top)
{
    PDEVICE_OBJECT bottom = boot_and_open("default", succeed, 0)->DeviceObject;

    bottom->AlignmentRequirement = FILE_QUAD_ALIGNMENT;

    PDEVICE_OBJECT middle = load_filter("middle", bottom, pass_down);
    PDEVICE_OBJECT top = load_filter("top", bottom, pass_down);
    assert_ptr_equal(LOWER(top), middle);
    assert_int_equal(top->StackSize, 3);
    assert_int_equal(top->AlignmentRequirement, FILE_QUAD_ALIGNMENT);
    assert_ptr_equal(IoGetAttachedDevice(bottom), top);
    assert_ptr_equal(IoGetAttachedDeviceReference(middle), top);
    ObDereferenceObject(top);

    assert_status(pinion_unload_driver(middle->DriverObject), STATUS_DEVICE_BUSY);
    assert_success(pinion_unload_driver(top->DriverObject));
    assert_ptr_equal(IoGetAttachedDevice(bottom), middle);
}

TEST(a_stack_is_taken_apart_in_order)
{
    PDEVICE_OBJECT bottom = boot_and_open("default", succeed, 0)->DeviceObject;
    PDEVICE_OBJECT upper = load_filter("upper", bottom, pass_down);
    PDEVICE_OBJECT lower;

    assert_reports("device-stack", assert_null(IoAttachDeviceToDeviceStack(upper, bottom)));
    assert_reports("device-stack", IoDetachDevice(upper));
    IoDetachDevice(bottom);
    assert_reports("device-stack", IoDetachDevice(bottom));

    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(IoAttachDeviceToDeviceStackSafe(upper, bottom, &lower), STATUS_NO_SUCH_DEVICE);
    assert_success(IoAttachDeviceToDeviceStackSafe(upper, bottom, &lower));
    assert_ptr_equal(lower, bottom);
    assert_reports("device-stack", IoDeleteDevice(upper));
    assert_null(bottom->AttachedDevice);
}

TEST(a_deleted_device_lasts_while_it_is_open)
{
    PFILE_OBJECT file = boot_and_open("default", succeed, 0);
    PDEVICE_OBJECT device = file->DeviceObject;

    IoDeleteDevice(device);
    assert_status(try_open(DEVICE_NAME), STATUS_OBJECT_NAME_NOT_FOUND);
    assert_success(call_empty(file));
    assert_reports("stale-object", IoDeleteDevice(device));
    pinion_close(file);
    assert_reports("stale-object", assert_null(IoGetAttachedDevice(device)));
}

TEST(a_drivers_own_device_is_told_from_a_physical_one)
{
    PDEVICE_OBJECT own = boot_and_open("default", succeed, 0)->DeviceObject;
    USHORT node;

    capture_begin();
    assert_reports("bad-pointer", IoGetDeviceNumaNode(own, &node));

    const char *output = capture_end();
    assert_contains(output, "but got one that a driver created");
    assert_contains(output, "note: created here");
}

TEST(a_physical_device_object_is_not_the_drivers_to_delete)
{
    boot("default");
    assert_reports("device-stack", IoDeleteDevice(pinion_device(NULL)));
    assert_success(pinion_add_device(load_pnp_driver("next", pass_pnp_down), pinion_device(NULL)));
}

RUN_TESTS(CASE(driver_entry_readies_its_devices), CASE(what_a_failed_entry_leaves_is_a_leak),
          CASE(unloading_closes_files_and_names_leaks),
          CASE(a_driver_has_one_extension_for_each_client),
          CASE(links_lead_to_a_device_under_each_spelling), CASE(a_name_must_be_whole_and_free),
          CASE(exclusive_and_kernel_only_devices_refuse_an_open),
          CASE(close_follows_the_last_request), CASE(a_driver_that_another_has_open_stays_loaded),
          CASE(each_attachment_goes_on_top), CASE(a_stack_is_taken_apart_in_order),
          CASE(a_deleted_device_lasts_while_it_is_open),
          CASE(a_drivers_own_device_is_told_from_a_physical_one),
          CASE(a_physical_device_object_is_not_the_drivers_to_delete))

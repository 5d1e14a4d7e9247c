#include "wdf/pnp/wmi.h"

#include <wmilib.h>

#include "wdf/device/resources.h"
#include "wdf/support/string.h"

static void deregister(void *object);

static const struct wdf_type provider_type = {"WDFWMIPROVIDER", sizeof(struct wdf_wmi_provider),
                                              .has_fixed_parent = true};
static const struct wdf_type instance_type = {"WDFWMIINSTANCE", sizeof(struct wdf_wmi_instance),
                                              .has_fixed_parent = true, .quiesce = deregister};

struct wdf_wmi_provider *wdf_wmi_provider_at(struct wdf_device *device, ULONG index)
{
    struct wdf_wmi_provider *provider;

    EACH_MEMBER (provider, device, &provider_type) {
        if (index-- == 0)
            break;
    }
    return provider;
}

struct wdf_wmi_instance *wdf_wmi_instance_at(const struct wdf_wmi_provider *provider, ULONG index)
{
    struct wdf_wmi_instance *instance;

    EACH_MEMBER (instance, provider->object.device, &instance_type) {
        if (instance->provider == provider && instance->is_registered && index-- == 0)
            break;
    }
    return instance;
}

ULONG wdf_wmi_index_of(const struct wdf_wmi_provider *provider,
                       const struct wdf_wmi_instance *instance)
{
    ULONG index = 0;

    for (const struct wdf_wmi_instance *at;
         (at = wdf_wmi_instance_at(provider, index)) && at != instance;)
        index++;
    return index;
}

static void update_registration(void *object)
{
    struct wdf_device *device = object;
    bool is_wanted = device->may_register_wmi && wdf_wmi_provider_at(device, 0);
    ULONG action = !is_wanted                   ? WMIREG_ACTION_DEREGISTER
                   : device->has_registered_wmi ? WMIREG_ACTION_REREGISTER
                                                : WMIREG_ACTION_REGISTER;

    AS_PARTS();
    if (is_wanted || device->has_registered_wmi)
        device->has_registered_wmi =
            NT_SUCCESS(IoWMIRegistrationControl(device->wdm, action)) && is_wanted;
}

void wdf_wmi_set_running(struct wdf_device *device, bool is_running)
{
    if (!device->wmi_task.owner)
        wdf_task_init(&device->wmi_task, device, update_registration, true);
    if (device->may_register_wmi == is_running)
        return;
    device->may_register_wmi = is_running;
    wdf_task_flush(&device->wmi_task);
    update_registration(device);
}

static void set_registered(struct wdf_wmi_instance *instance, bool is_registered)
{
    struct wdf_device *device = instance->object.device;

    if (instance->is_registered == is_registered)
        return;
    instance->is_registered = is_registered;
    if (device->may_register_wmi)
        wdf_task_queue(&device->wmi_task);
}

static void deregister(void *object)
{
    set_registered(object, false);
}

NTSTATUS WdfDeviceAssignMofResourceName(WDFDEVICE Device, PCUNICODE_STRING MofResourceName)
{
    WDF_PASSIVE_CALL();
    struct wdf_device *device = wdf_device_require(Device);

    if (!device || !WDF_TEXT(MofResourceName))
        return STATUS_INVALID_PARAMETER;
    if (device->settings.texts[WDF_TEXT_MOF].Buffer)
        return wdf_refuse(STATUS_INVALID_DEVICE_REQUEST,
                          "got a device that has such a name already");
    return wdf_settings_assign_text(&device->settings, WDF_TEXT_MOF, MofResourceName);
}

/* STATUS_OBJECT_NAME_EXISTS gives the provider that the block has already. */
static NTSTATUS create_provider(struct wdf_device *device,
                                const WDF_WMI_PROVIDER_CONFIG *ProviderConfig,
                                const WDF_OBJECT_ATTRIBUTES *attributes,
                                struct wdf_wmi_provider **made)
{
    RETURN_IF_FAILED(device ? WDF_CHECK_SIZED(ProviderConfig) : STATUS_INVALID_PARAMETER);
    if (ProviderConfig->Flags & ~WdfWmiProviderValidFlags)
        return wdf_refuse(STATUS_INVALID_PARAMETER, "got unknown flags");
    for (ULONG i = 0; (*made = wdf_wmi_provider_at(device, i)); i++) {
        if (IsEqualGUID(&(*made)->config.Guid, &ProviderConfig->Guid))
            return STATUS_OBJECT_NAME_EXISTS;
    }
    RETURN_IF_FAILED(wdf_create(&provider_type, attributes, device, made));
    (*made)->object.is_frameworks = true;
    (*made)->config = *ProviderConfig;
    wdf_join_device(*made);
    return STATUS_SUCCESS;
}

NTSTATUS WdfWmiProviderCreate(WDFDEVICE Device, PWDF_WMI_PROVIDER_CONFIG WmiProviderConfig,
                              PWDF_OBJECT_ATTRIBUTES ProviderAttributes,
                              WDFWMIPROVIDER *WmiProvider)
{
    WDF_CALL(DISPATCH_LEVEL);
    return WDF_RESULT(WmiProvider)
               ? create_provider(wdf_device_require_pnp(Device), WmiProviderConfig,
                                 ProviderAttributes, (struct wdf_wmi_provider **)WmiProvider)
               : STATUS_INVALID_PARAMETER;
}

NTSTATUS WdfWmiInstanceCreate(WDFDEVICE Device, PWDF_WMI_INSTANCE_CONFIG InstanceConfig,
                              PWDF_OBJECT_ATTRIBUTES InstanceAttributes, WDFWMIINSTANCE *Instance)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_wmi_instance *instance;
    struct wdf_wmi_provider *provider;

    RETURN_IF_FAILED(!Instance || WDF_RESULT(Instance) ? WDF_CHECK_SIZED(InstanceConfig)
                                                       : STATUS_INVALID_PARAMETER);
    if (!InstanceConfig->Provider == !InstanceConfig->ProviderConfig)
        return wdf_refuse(STATUS_INVALID_PARAMETER, "needs either a Provider or a ProviderConfig");
    if (InstanceConfig->ProviderConfig)
        RETURN_IF_FAILED(create_provider(wdf_device_require_pnp(Device),
                                         InstanceConfig->ProviderConfig, NULL, &provider));
    else if (!(provider = wdf_require(&provider_type, InstanceConfig->Provider)))
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(wdf_create(&instance_type, InstanceAttributes, provider, &instance));
    instance->config = *InstanceConfig;
    instance->provider = provider;
    wdf_join_device(instance);
    set_registered(instance, InstanceConfig->Register);
    return wdf_finish_creation(instance, STATUS_SUCCESS, Instance);
}

NTSTATUS WdfWmiInstanceRegister(WDFWMIINSTANCE WmiInstance)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_wmi_instance *instance = wdf_require(&instance_type, WmiInstance);

    if (!instance || instance->is_registered)
        return STATUS_INVALID_DEVICE_REQUEST;
    set_registered(instance, true);
    return STATUS_SUCCESS;
}

VOID WdfWmiInstanceDeregister(WDFWMIINSTANCE WmiInstance)
{
    WDF_CALL(DISPATCH_LEVEL);
    if (wdf_require(&instance_type, WmiInstance))
        deregister(WmiInstance);
}

WDFDEVICE WdfWmiProviderGetDevice(WDFWMIPROVIDER WmiProvider)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_wmi_provider *provider = wdf_require(&provider_type, WmiProvider);

    return provider ? HANDLE_OF(provider->object.device) : NULL;
}

BOOLEAN WdfWmiProviderIsEnabled(WDFWMIPROVIDER WmiProvider,
                                WDF_WMI_PROVIDER_CONTROL ProviderControl)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_wmi_provider *provider = wdf_require(&provider_type, WmiProvider);

    return provider && ProviderControl <= WdfWmiInstanceControl &&
           provider->is_enabled[ProviderControl];
}

WDFDEVICE WdfWmiInstanceGetDevice(WDFWMIINSTANCE WmiInstance)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_wmi_instance *instance = wdf_require(&instance_type, WmiInstance);

    return instance ? HANDLE_OF(instance->object.device) : NULL;
}

WDFWMIPROVIDER WdfWmiInstanceGetProvider(WDFWMIINSTANCE WmiInstance)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_wmi_instance *instance = wdf_require(&instance_type, WmiInstance);

    return instance ? HANDLE_OF(instance->provider) : NULL;
}

NTSTATUS WdfWmiInstanceFireEvent(WDFWMIINSTANCE WmiInstance, ULONG EventDataSize, PVOID EventData)
{
    WDF_CALL(APC_LEVEL);
    const struct wdf_wmi_instance *instance = wdf_require(&instance_type, WmiInstance);

    if (!instance || (EventDataSize && !wdf_require_pointer(EventData, EventDataSize, "EventData")))
        return STATUS_INVALID_PARAMETER;

    void *copy = EventDataSize ? wdf_allocate_answer(EventDataSize) : NULL;
    if (EventDataSize && !copy)
        return STATUS_INSUFFICIENT_RESOURCES;
    return WmiFireEvent(instance->object.device->wdm, &instance->provider->config.Guid,
                        wdf_wmi_index_of(instance->provider, instance), EventDataSize,
                        copy ? memcpy(copy, EventData, EventDataSize) : NULL);
}

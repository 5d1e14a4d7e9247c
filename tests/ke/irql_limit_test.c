/* Routines at the IRQL that their pages allow, and just beyond it. */
#include <ndis.h>

#include "support/io.h"

#define assert_limit(rule, allowed, beyond, ...)                                                   \
    do {                                                                                           \
        AT_IRQL(allowed, __VA_ARGS__);                                                             \
        assert_reports(rule, AT_IRQL(beyond, __VA_ARGS__));                                        \
    } while (0)
#define assert_advice(...) assert_limit("irql-unsupported", __VA_ARGS__)

static void set_power(PDEVICE_OBJECT device, DEVICE_POWER_STATE state)
{
    PoSetPowerState(device, DevicePowerState, (POWER_STATE){.DeviceState = state});
}

TEST(a_harmless_breach_is_a_warning)
{
    PDEVICE_OBJECT device = boot_and_open("default", succeed, 0)->DeviceObject;
    KEVENT event;
    USHORT node;

    KeInitializeEvent(&event, NotificationEvent, TRUE);
    assert_advice(DISPATCH_LEVEL, DEVICE_LEVEL, KeReadStateEvent(&event));
    assert_advice(PASSIVE_LEVEL, APC_LEVEL, KeSetPriorityThread(KeGetCurrentThread(), 8));
    assert_advice(PASSIVE_LEVEL, APC_LEVEL, IoGetDeviceNumaNode(pinion_device(NULL), &node));
    assert_advice(PASSIVE_LEVEL, APC_LEVEL, NdisSystemProcessorCount());
    assert_advice(PASSIVE_LEVEL, APC_LEVEL, NdisWaitEvent((PNDIS_EVENT)&event, 1));
    assert_advice(DISPATCH_LEVEL, APC_LEVEL, NdisCurrentProcessorIndex());
    assert_advice(APC_LEVEL, DISPATCH_LEVEL, set_power(device, PowerDeviceD3));
    assert_advice(APC_LEVEL, DISPATCH_LEVEL,
                  IoFreeIrp(IoBuildAsynchronousFsdRequest(IRP_MJ_FLUSH_BUFFERS, device, NULL, 0,
                                                          NULL, NULL)));
    assert_limit("irql-too-high", DISPATCH_LEVEL, DEVICE_LEVEL, set_power(device, PowerDeviceD0));

    PIRP irp = required(IoAllocateIrp(1, FALSE));
    assert_advice(DISPATCH_LEVEL, DEVICE_LEVEL,
                  IoSetCompletionRoutine(irp, NULL, NULL, FALSE, FALSE, FALSE));
    IoFreeIrp(irp);
}

TEST(any_other_is_an_error)
{
    ULONG seed = 1;

    boot("default");
    assert_limit("irql-too-high", APC_LEVEL, DISPATCH_LEVEL, RtlRandomEx(&seed));
}

RUN_TESTS(CASE(a_harmless_breach_is_a_warning), CASE(any_other_is_an_error))

/* Callback objects, and the callback that hears of processors. */
#include "support/io.h"

static ULONG_PTR heard[8];
static size_t heard_count;

#define assert_heard(...)                                                                          \
    do {                                                                                           \
        const ULONG_PTR expected[] = {__VA_ARGS__};                                                \
        assert_int_equal(heard_count, RTL_NUMBER_OF(expected));                                    \
        assert_memory_equal(heard, expected, sizeof expected);                                     \
        heard_count = 0;                                                                           \
    } while (0)

static VOID hear(PVOID context, PVOID first, PVOID second)
{
    (void)context;
    heard[heard_count++] = (ULONG_PTR)first;
    heard[heard_count++] = (ULONG_PTR)second;
}

static NTSTATUS open_callback(PUNICODE_STRING name, bool create, PCALLBACK_OBJECT *callback)
{
    return ExCreateCallback(callback, &(OBJECT_ATTRIBUTES){sizeof(OBJECT_ATTRIBUTES), NULL, name},
                            create, FALSE);
}

TEST(a_callback_object_lasts_while_it_is_used)
{
    PCALLBACK_OBJECT callback;

    boot("default");
    assert_success(open_callback(NAME("\\Callback\\Toy"), true, &callback));
    PVOID registration = required(ExRegisterCallback(callback, hear, NULL));
    assert_null(ExRegisterCallback(callback, hear, NULL));
    ObDereferenceObject(callback);
    ExNotifyCallback(callback, (PVOID)1, (PVOID)2);
    assert_heard(1, 2);
    ExUnregisterCallback(registration);
    assert_status(open_callback(NAME("\\Callback\\Toy"), false, &callback),
                  STATUS_OBJECT_NAME_NOT_FOUND);
}

TEST(the_system_tells_of_sleep_and_waking)
{
    PCALLBACK_OBJECT callback;

    boot("default");
    assert_success(open_callback(NAME("\\Callback\\PowerState"), false, &callback));
    assert_non_null(ExRegisterCallback(callback, hear, NULL));
    ObDereferenceObject(callback);
    assert_success(pinion_start_device(pinion_device(NULL)));
    assert_success(pinion_set_power(pinion_device(NULL), PowerSystemSleeping3));
    assert_success(pinion_set_power(pinion_device(NULL), PowerSystemWorking));
    assert_heard(PO_CB_SYSTEM_STATE_LOCK, FALSE, PO_CB_SYSTEM_STATE_LOCK, TRUE);
    pinion_shutdown();
    assert_finding("leak");
}

static VOID hear_of_processor(PVOID refused, PKE_PROCESSOR_CHANGE_NOTIFY_CONTEXT change,
                              PNTSTATUS status)
{
    heard[heard_count++] = change->State * 10 + change->NtNumber;
    if (change->NtNumber == (ULONG_PTR)refused)
        *status = STATUS_UNSUCCESSFUL;
}

TEST(existing_processors_are_added_unless_the_driver_refuses_one)
{
    boot("processors=2");
    KeDeregisterProcessorChangeCallback(KeRegisterProcessorChangeCallback(
        hear_of_processor, (PVOID)9, KE_PROCESSOR_CHANGE_ADD_EXISTING));
    assert_heard(0, 1, 10, 11);
    assert_null(KeRegisterProcessorChangeCallback(hear_of_processor, (PVOID)1,
                                                  KE_PROCESSOR_CHANGE_ADD_EXISTING));
    assert_heard(0, 1, 20);
}

RUN_TESTS(CASE(a_callback_object_lasts_while_it_is_used),
          CASE(the_system_tells_of_sleep_and_waking),
          CASE(existing_processors_are_added_unless_the_driver_refuses_one))

/* Nobody listens to an event provider, but its lifetime is checked. */
#include <TraceLoggingProvider.h>

#include "support/test.h"

TRACELOGGING_DEFINE_PROVIDER(provider, "Ring", (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11),
                             TraceLoggingOptionGroup(0));

TEST(a_handle_lasts_until_it_is_unregistered)
{
    const EVENT_DESCRIPTOR event = {.Id = 1};
    EVENT_DATA_DESCRIPTOR data;
    REGHANDLE handle;

    boot("default");
    EventDataDescCreate(&data, &event, sizeof event);
    assert_success(EtwRegister(&TraceLoggingProviderId(provider), NULL, NULL, &handle));
    assert_false(EtwEventEnabled(handle, &event));
    assert_success(EtwWrite(handle, &event, NULL, 1, &data));
    assert_false(EtwProviderEnabled(handle, 0, 0));
    assert_success(EtwWriteTransfer(handle, &event, NULL, NULL, 1, &data));
    assert_success(EtwUnregister(handle));
    assert_no_findings();
    assert_status(EtwWriteString(handle, 0, 0, NULL, u"late"), STATUS_INVALID_HANDLE);
    assert_finding("stale-object");
}

TEST(a_failed_registration_may_be_ignored)
{
    boot("default");
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(TraceLoggingRegister(provider), STATUS_NO_MEMORY);
    TraceLoggingWrite(provider, "Event", TraceLoggingUInt32(1, "Field"));
    assert_false(TraceLoggingProviderEnabled(provider, 0, 0));
    TraceLoggingUnregister(provider);
}

TEST(a_provider_that_stays_is_a_leak)
{
    boot("default");
    assert_success(TraceLoggingRegister(provider));
    TraceLoggingUnregister(provider);
    assert_success(TraceLoggingRegister(provider));
    pinion_shutdown();
    assert_finding("leak");
}

RUN_TESTS(CASE(a_handle_lasts_until_it_is_unregistered), CASE(a_failed_registration_may_be_ignored),
          CASE(a_provider_that_stays_is_a_leak))

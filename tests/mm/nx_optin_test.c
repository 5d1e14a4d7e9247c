/* A driver that opts in gets pool that cannot be executed, though it asks for NonPagedPool. */
#define POOL_NX_OPTIN 1

#include "support/test.h"

static ULONG protection_of(POOL_TYPE type)
{
    void *block = ExAllocatePoolZero(type, 8, TEST_TAG);
    ULONG protection = pinion_page_protection(block);

    ExFreePool(block);
    return protection;
}

TEST(the_opt_in_starts_with_its_call)
{
    boot("rules.executable-pool=off");
    assert_int_equal(protection_of(NonPagedPool), PAGE_EXECUTE_READWRITE);
    ExInitializeDriverRuntime(DrvRtPoolNxOptIn);
    assert_int_equal(protection_of(NonPagedPool), PAGE_READWRITE);
    assert_int_equal(NonPagedPoolCacheAligned, NonPagedPoolNxCacheAligned);
    assert_int_equal(protection_of(NonPagedPoolExecute), PAGE_EXECUTE_READWRITE);
}

RUN_TESTS(CASE(the_opt_in_starts_with_its_call))

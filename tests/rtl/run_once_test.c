/* One-time initialisation succeeds once, however many threads ask for it. */
#include <pthread.h>

#include "support/test.h"

static RTL_RUN_ONCE once = RTL_RUN_ONCE_INIT;
static LONG attempts;

static ULONG fail_at_first(PRTL_RUN_ONCE run_once, PVOID parameter, PVOID *context)
{
    (void)run_once;
    KeDelayExecutionThread(KernelMode, FALSE, &(LARGE_INTEGER){.QuadPart = -10000});
    *context = parameter;
    return ++attempts > 1;
}

static void *ask(void *parameter)
{
    PVOID context = NULL;

    return NT_SUCCESS(RtlRunOnceExecuteOnce(&once, fail_at_first, parameter, &context)) ? context
                                                                                        : NULL;
}

TEST(after_a_failure_one_other_thread_tries)
{
    pthread_t threads[4];
    size_t served = 0;

    boot("default");
    for (size_t i = 0; i < ARRAYSIZE(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, ask, &attempts), 0);
    for (size_t i = 0; i < ARRAYSIZE(threads); i++) {
        void *context;

        pthread_join(threads[i], &context);
        served += context == &attempts;
    }
    assert_true(attempts == 2 && served == 3);
}

TEST(in_two_steps)
{
    PVOID context;

    boot("default");
    RtlRunOnceInitialize(&once);
    assert_status(RtlRunOnceComplete(&once, 0, NULL), STATUS_UNSUCCESSFUL);
    assert_status(RtlRunOnceBeginInitialize(&once, 0, &context), STATUS_PENDING);
    assert_status(RtlRunOnceBeginInitialize(&once, RTL_RUN_ONCE_CHECK_ONLY, &context),
                  STATUS_UNSUCCESSFUL);
    assert_success(RtlRunOnceComplete(&once, 0, (PVOID)5));
    assert_finding("bad-argument");
    assert_success(RtlRunOnceBeginInitialize(&once, RTL_RUN_ONCE_CHECK_ONLY, &context));
    assert_ptr_equal(context, 4);
}

RUN_TESTS(CASE(after_a_failure_one_other_thread_tries), CASE(in_two_steps))

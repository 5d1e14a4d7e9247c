/* Asking for the channel and map registers, waiting for them, cancelling and freeing. */
#include <pthread.h>

#include "support/dma.h"
#include "support/ke.h"

struct grant {
    IO_ALLOCATION_ACTION action;
    bool asks_again;
    int calls;
    PVOID base;
    PIRP irp;
    KIRQL irql;
    pthread_t thread;
    UCHAR context[DMA_TRANSFER_CONTEXT_SIZE_V1];
};

static IO_ALLOCATION_ACTION control(PDEVICE_OBJECT device, PIRP irp, PVOID base, PVOID context)
{
    struct grant *grant = context;

    grant->calls++;
    grant->base = base;
    grant->irp = irp;
    grant->thread = pthread_self();
    grant->irql = KeGetCurrentIrql();
    if (grant->asks_again)
        DMA(AllocateAdapterChannel, device, 1, control, grant);
    return grant->action;
}

static NTSTATUS ask(struct grant *grant, ULONG count)
{
    NTSTATUS status = STATUS_UNSUCCESSFUL;

    AT_DISPATCH
        status = DMA(AllocateAdapterChannel, pdo, count, control, grant);
    return status;
}

static NTSTATUS ask_ex(struct grant *grant, ULONG count, ULONG flags, PDRIVER_CONTROL routine,
                       PVOID *base)
{
    NTSTATUS status = STATUS_UNSUCCESSFUL;

    AT_DISPATCH
        status =
            DMA(AllocateAdapterChannelEx, pdo, grant->context, count, flags, routine, grant, base);
    return status;
}

static void initialise(struct grant *grant, IO_ALLOCATION_ACTION action)
{
    *grant = (struct grant){action};
    assert_success(DMA(InitializeDmaTransferContext, grant->context));
}

static void free_registers(const struct grant *grant, ULONG count)
{
    AT_DISPATCH
        DMA(FreeMapRegisters, grant->base, count);
}

static void free_channel(void)
{
    AT_DISPATCH
        DMA(FreeAdapterChannel);
}

/* DMA-45, DMA-46, DMA-48, DMA-G21 */
TEST(adapter_control_runs_at_once_with_the_current_irp)
{
    struct grant grant = {DeallocateObject};

    start("default", 64);
    assert_status(ask(&grant, register_limit + 1), STATUS_INSUFFICIENT_RESOURCES);
    assert_finding("0xE6/0C");
    pdo->CurrentIrp = (PIRP)&grant;
    assert_success(ask(&grant, register_limit));
    pdo->CurrentIrp = NULL;
    assert_int_equal(grant.calls, 1);
    assert_ptr_equal(grant.irp, &grant);
    assert_int_equal(grant.irql, DISPATCH_LEVEL);
    assert_no_findings();

    free_registers(&grant, register_limit);
    assert_finding("dma-registers-freed");
    free_channel();
    assert_finding("0xE6/04");
    assert_success(DMA(AllocateAdapterChannel, pdo, 1, control, &grant));
    assert_finding("dma-irql");
}

/* DMA-46, DMA-47, DMA-48 */
TEST(a_kept_channel_makes_the_next_request_wait)
{
    struct grant first = {KeepObject}, second = {DeallocateObject}, third = {DeallocateObject};

    start("default", 64);
    assert_success(ask(&first, 1));
    assert_success(ask(&second, 1));
    assert_int_equal(second.calls, 0);
    assert_no_findings();
    assert_status(ask(&third, 1), STATUS_INVALID_PARAMETER);
    assert_finding("0xE6/0B");
    free_channel();
    assert_int_equal(second.calls, 1);

    third.asks_again = true;
    assert_success(ask(&third, 1));
    assert_finding("0xE6/0B");
    assert_int_equal(third.calls, 1);
}

/* DMA-46, DMA-49, DMA-G21 */
TEST(registers_run_out_and_come_back)
{
    struct grant first = {DeallocateObjectKeepRegisters}, second = first;

    start("scarce", 64);
    assert_success(ask(&first, 10));
    assert_success(ask(&second, 6));
    free_registers(&second, 6);
    assert_no_findings();
    assert_success(ask(&second, 7));
    assert_finding("0xE6/15");
    assert_int_equal(second.calls, 1);
    free_registers(&first, 10);
    assert_int_equal(second.calls, 2);
    free_registers(&second, 6);
    assert_finding("dma-register-count");
}

/* DMA-8 */
TEST(an_adapter_is_not_put_with_its_channel_or_registers)
{
    struct grant first = {KeepObject}, waiting = {DeallocateObject};

    start("default", 64);
    assert_success(ask(&first, 1));
    assert_success(ask(&waiting, 1));
    put_adapter();
    assert_finding("0xE6/08");
    assert_int_equal(pinion_take_findings("0xE6/09"), 2);
    assert_int_equal(waiting.calls, 0);
}

/* DMA-46, DMA-63, DMA-G15 */
TEST(a_late_machine_calls_back_later_unless_told_not_to)
{
    struct grant grant;
    PVOID base;

    start("late", 64);
    initialise(&grant, DeallocateObject);
    assert_success(ask_ex(&grant, 1, DMA_SYNCHRONOUS_CALLBACK, control, &base));
    assert_ptr_equal(base, grant.base);
    assert_success(ask_ex(&grant, 1, DMA_SYNCHRONOUS_CALLBACK, control, NULL));
    assert_int_equal(grant.calls, 2);
    assert_true(pthread_equal(grant.thread, pthread_self()));
    assert_success(ask_ex(&grant, 1, 0, control, NULL));
    pinion_drain();
    assert_int_equal(grant.calls, 3);
    assert_false(pthread_equal(grant.thread, pthread_self()));
    assert_int_equal(grant.irql, DISPATCH_LEVEL);
}

/* DMA-63, DMA-64, DMA-65, DMA-66 */
TEST(a_synchronous_request_never_waits)
{
    struct grant grant, other;

    start("scarce", 64);
    initialise(&grant, KeepObject);
    initialise(&other, DeallocateObject);
    assert_status(ask_ex(&grant, 1, 0, NULL, NULL), STATUS_INVALID_PARAMETER);
    assert_status(ask_ex(&grant, 1, 0, control, &grant.base), STATUS_INVALID_PARAMETER);
    assert_int_equal(pinion_take_findings("bad-argument"), 2);
    assert_status(ask_ex(&grant, 1, DMA_SYNCHRONOUS_CALLBACK, NULL, NULL),
                  STATUS_INVALID_PARAMETER);
    assert_finding("bad-pointer");

    assert_success(ask_ex(&grant, 10, DMA_SYNCHRONOUS_CALLBACK, NULL, &grant.base));
    DMA(FreeAdapterObject, KeepObject);
    assert_status(ask_ex(&other, 1, DMA_SYNCHRONOUS_CALLBACK, control, NULL),
                  STATUS_INSUFFICIENT_RESOURCES);
    DMA(FreeAdapterObject, DeallocateObjectKeepRegisters);
    assert_status(ask_ex(&other, 7, DMA_SYNCHRONOUS_CALLBACK, control, NULL),
                  STATUS_INSUFFICIENT_RESOURCES);
    assert_success(ask_ex(&other, 6, DMA_SYNCHRONOUS_CALLBACK, control, NULL));
    assert_int_equal(other.calls, 1);
    free_registers(&grant, 10);

    assert_success(ask_ex(&grant, 16, DMA_SYNCHRONOUS_CALLBACK, NULL, &grant.base));
    DMA(FreeAdapterObject, DeallocateObject);
}

/* DMA-62, DMA-67, DMA-G24 */
TEST(only_a_request_that_has_not_been_served_can_be_cancelled)
{
    struct grant holder, waiter = {DeallocateObject};

    start("default", 64);
    assert_status(ask_ex(&waiter, 1, 0, control, NULL), STATUS_INVALID_PARAMETER);
    assert_finding("dma-transfer-context");
    initialise(&holder, KeepObject);
    initialise(&waiter, DeallocateObject);
    assert_success(ask_ex(&holder, 1, 0, control, NULL));
    assert_success(ask_ex(&waiter, 1, 0, control, NULL));
    assert_status(ask_ex(&waiter, 1, 0, control, NULL), STATUS_INVALID_PARAMETER);
    assert_finding("dma-transfer-context");
    assert_false(DMA(CancelAdapterChannel, pdo, holder.context));
    assert_true(DMA(CancelAdapterChannel, pdo, waiter.context));
    free_channel();
    assert_int_equal(waiter.calls, 0);

    initialise(&waiter, DeallocateObject);
    assert_true(DMA(CancelAdapterChannel, pdo, waiter.context));
    assert_status(ask_ex(&waiter, 1, 0, control, NULL), STATUS_CANCELLED);
    assert_int_equal(waiter.calls, 0);
}

static void wait_behind(IO_ALLOCATION_ACTION action)
{
    struct grant first = {action}, second = {action};
    KEVENT never;

    start("scarce", 64);
    ask(&first, 10);
    ask(&second, 7);
    KeInitializeEvent(&never, NotificationEvent, FALSE);
    wait_on(&never);
}

static void wait_behind_a_kept_channel(void)
{
    wait_behind(KeepObject);
}

static void wait_behind_kept_registers(void)
{
    wait_behind(DeallocateObjectKeepRegisters);
}

TEST(a_deadlock_says_what_a_request_waits_for)
{
    const char *output = assert_stops(wait_behind_a_kept_channel, "deadlock");

    assert_contains(output, "note: this request waits for the adapter's channel");
    assert_contains(output, "note: the channel was taken here");
    assert_contains(assert_stops(wait_behind_kept_registers, "deadlock"),
                    "waits for 7 map registers, but 10 of the device's 16 are taken");
}

RUN_TESTS(DMA_CASE(adapter_control_runs_at_once_with_the_current_irp),
          DMA_CASE(a_kept_channel_makes_the_next_request_wait),
          DMA_CASE(registers_run_out_and_come_back),
          DMA_CASE(an_adapter_is_not_put_with_its_channel_or_registers),
          DMA_CASE(a_late_machine_calls_back_later_unless_told_not_to),
          DMA_CASE(a_synchronous_request_never_waits),
          DMA_CASE(only_a_request_that_has_not_been_served_can_be_cancelled),
          CASE(a_deadlock_says_what_a_request_waits_for))

/* Lines and messages, from a model to a service routine. */
#include <unistd.h>

#include "support/io.h"

static PDEVICE_OBJECT pdo;
static IO_DISCONNECT_INTERRUPT_PARAMETERS connection;
static _Atomic unsigned calls, calls_to_lower, message_calls[4];
static _Atomic KIRQL service_irql;

static BOOLEAN serve_line(PKINTERRUPT interrupt, PVOID device)
{
    (void)interrupt;
    service_irql = KeGetCurrentIrql();
    if (++calls == calls_to_lower)
        pinion_set_interrupt_line(device, false);
    return TRUE;
}

static BOOLEAN serve_message(PKINTERRUPT interrupt, PVOID device, ULONG message)
{
    (void)interrupt, (void)device;
    message_calls[message]++;
    return TRUE;
}

static void attach(ULONG messages)
{
    boot("default");
    pdo = pinion_device(NULL);
    assert_success(pinion_attach_model(pdo, &(struct pinion_model){.messages = messages}, NULL));
    calls = 0;
    calls_to_lower = 1;
}

static NTSTATUS connect_with(IO_CONNECT_INTERRUPT_PARAMETERS parameters)
{
    NTSTATUS status = IoConnectInterruptEx(&parameters);

    connection.Version = parameters.Version;
    return status;
}

static NTSTATUS connect_line(KIRQL irql)
{
    return connect_with((IO_CONNECT_INTERRUPT_PARAMETERS){
        CONNECT_LINE_BASED, .LineBased = {pdo, &connection.ConnectionContext.InterruptObject,
                                          serve_line, pdo, .SynchronizeIrql = irql}});
}

static NTSTATUS connect_messages(PKSERVICE_ROUTINE fallback)
{
    return connect_with((IO_CONNECT_INTERRUPT_PARAMETERS){
        CONNECT_MESSAGE_BASED, .MessageBased = {pdo,
                                                {&connection.ConnectionContext.Generic},
                                                serve_message,
                                                pdo,
                                                .FallBackServiceRoutine = fallback}});
}

static void assert_line(void)
{
    pinion_set_interrupt_line(pdo, true);
    pinion_drain();
}

TEST(a_line_is_served_while_it_is_asserted_and_connected)
{
    attach(0);
    calls_to_lower = 3;
    assert_line();
    assert_success(connect_line(PASSIVE_LEVEL));
    pinion_drain();
    assert_int_equal(calls, 3);
    assert_true(service_irql > DISPATCH_LEVEL);

    IoDisconnectInterruptEx(&connection);
    assert_line();
    assert_int_equal(calls, 3);
    assert_reports("stale-object", IoDisconnectInterruptEx(&connection));
}

TEST(a_line_that_is_never_lowered_is_a_storm)
{
    attach(0);
    assert_success(connect_line(PASSIVE_LEVEL));
    calls_to_lower = 999;
    assert_line();
    assert_int_equal(calls, 999);
    assert_reports("interrupt-storm", assert_line());
    assert_reports("leak", pinion_shutdown());
}

TEST(each_message_is_served_once_under_its_number)
{
    attach(4);
    pinion_send_interrupt_message(pdo, 2);
    pinion_send_interrupt_message(pdo, 2);
    assert_status(connect_line(PASSIVE_LEVEL), STATUS_INVALID_DEVICE_REQUEST);
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(connect_messages(NULL), STATUS_INSUFFICIENT_RESOURCES);
    assert_success(connect_messages(serve_line));
    assert_int_equal(connection.Version, CONNECT_MESSAGE_BASED);
    assert_int_equal(connection.ConnectionContext.InterruptMessageTable->MessageCount, 4);
    pinion_send_interrupt_message(pdo, 3);
    pinion_drain();
    for (unsigned message = 0; message < 4; message++)
        assert_int_equal(message_calls[message], message >= 2);

    assert_reports("bad-argument", pinion_send_interrupt_message(pdo, 4));
    assert_reports("bad-argument", pinion_set_interrupt_line(pdo, true));
    IoDisconnectInterruptEx(&connection);
}

TEST(without_messages_the_fallback_gets_the_line)
{
    attach(0);
    assert_status(connect_messages(NULL), STATUS_NOT_FOUND);
    assert_status(connect_with((IO_CONNECT_INTERRUPT_PARAMETERS){9}), STATUS_INVALID_PARAMETER_1);
    assert_success(connect_messages(serve_line));
    assert_int_equal(connection.Version, CONNECT_LINE_BASED);
    assert_line();
    assert_int_equal(calls, 1);
    IoDisconnectInterruptEx(&connection);
}

static BOOLEAN is_kept_out(PVOID irql)
{
    pinion_set_interrupt_line(pdo, true);
    usleep(50 * 1000);
    return calls == 0 && KeGetCurrentIrql() == *(KIRQL *)irql;
}

TEST(a_synchronised_routine_keeps_the_service_routine_out)
{
    KIRQL irql = 9;

    attach(0);
    assert_success(connect_line(irql));
    assert_true(
        KeSynchronizeExecution(connection.ConnectionContext.InterruptObject, is_kept_out, &irql));
    pinion_drain();
    assert_int_equal(calls, 1);
    assert_int_equal(service_irql, irql);

    KIRQL previous = KeAcquireInterruptSpinLock(connection.ConnectionContext.InterruptObject);
    assert_int_equal(KeGetCurrentIrql(), irql);
    KeReleaseInterruptSpinLock(connection.ConnectionContext.InterruptObject, previous);
    assert_int_equal(KeGetCurrentIrql(), PASSIVE_LEVEL);
    IoDisconnectInterruptEx(&connection);
}

RUN_TESTS(CASE(a_line_is_served_while_it_is_asserted_and_connected),
          CASE(a_line_that_is_never_lowered_is_a_storm),
          CASE(each_message_is_served_once_under_its_number),
          CASE(without_messages_the_fallback_gets_the_line),
          CASE(a_synchronised_routine_keeps_the_service_routine_out))

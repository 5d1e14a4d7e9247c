/* A real device's configuration space, registers and interrupts. */
#include <linux/pci_regs.h>

#include "guest/card.h"

enum {
    EDU_INVERTER = 0x04,
    EDU_INTERRUPT_RAISE = 0x60,

    E1000E_POWER_CONTROL = 0xC8 + PCI_PM_CTRL, /* in its configuration space */
    E1000E_STATUS = 0x08,
    E1000E_CAUSE_CLEAR = 0xC0,
    E1000E_CAUSE_SET = 0xC8,
    E1000E_MASK_SET = 0xD0,
    E1000E_VECTORS = 0xE4,
    E1000E_VECTOR_IS_VALID = 0x8,
    E1000E_FIRST_QUEUE = 1 << 20,
};

static KEVENT served;
static ULONG calls;
static ULONG calls_to_ignore;
static ULONG last_message;

static void wait_until_served(void)
{
    LARGE_INTEGER a_minute = {.QuadPart = -600000000};

    assert_success(KeWaitForSingleObject(&served, Executive, KernelMode, FALSE, &a_minute));
    pinion_drain();
}

static VOID announce(PKDPC Dpc, PVOID Context, PVOID First, PVOID Second)
{
    (void)Dpc, (void)Context, (void)First, (void)Second;
    KeSetEvent(&served, IO_NO_INCREMENT, FALSE);
}

static BOOLEAN serve_line(PKINTERRUPT Interrupt, PVOID Dpc)
{
    (void)Interrupt;
    if (++calls > calls_to_ignore)
        WRITE_REGISTER_ULONG(register_at(EDU_INTERRUPT_ACKNOWLEDGE), 1);
    KeInsertQueueDpc(Dpc, NULL, NULL);
    return TRUE;
}

static BOOLEAN serve_message(PKINTERRUPT Interrupt, PVOID Dpc, ULONG MessageId)
{
    (void)Interrupt;
    last_message = MessageId;
    KeInsertQueueDpc(Dpc, NULL, NULL);
    return TRUE;
}

static IO_DISCONNECT_INTERRUPT_PARAMETERS connect_interrupts(const char *machine)
{
    static KDPC dpc;
    PVOID connection;

    card_boot(machine);
    KeInitializeEvent(&served, SynchronizationEvent, FALSE);
    KeInitializeDpc(&dpc, announce, NULL);
    calls = calls_to_ignore = 0;

    IO_CONNECT_INTERRUPT_PARAMETERS wanted = {
        CONNECT_MESSAGE_BASED,
        .MessageBased = {
            pdo, {&connection}, serve_message, &dpc, .FallBackServiceRoutine = serve_line}};
    assert_success(IoConnectInterruptEx(&wanted));
    return (IO_DISCONNECT_INTERRUPT_PARAMETERS){wanted.Version, {connection}};
}

TEST(the_configuration_space_is_the_devices_own)
{
    card_boot(REAL(EDU));
    assert_int_equal(config_read(PCI_VENDOR_ID, 4), EDU_DEVICE_ID << 16 | EDU_VENDOR_ID);
    assert_int_equal(config_read(PCI_CFG_SPACE_SIZE - 2, 4), 0xFFFF0000);
    assert_true(is_bus_master(EDU));
    config_write(PCI_COMMAND, PCI_COMMAND_MEMORY);
    assert_false(is_bus_master(EDU));
}

TEST(registers_answer_to_the_routines_and_to_a_pointer)
{
    card_boot(REAL(EDU));
    assert_int_equal(READ_REGISTER_ULONG(register_at(EDU_IDENTITY)), EDU_IDENTITY_VALUE);
    WRITE_REGISTER_ULONG(register_at(EDU_INVERTER), 0x12345678);
    assert_int_equal(*register_at(EDU_INVERTER), ~0x12345678U);
    *register_at(EDU_INVERTER) = 5;
    assert_int_equal(READ_REGISTER_ULONG(register_at(EDU_INVERTER)), ~5U);
}

TEST(a_device_that_does_not_decode_reads_as_all_ones)
{
    card_boot(REAL(EDU));
    WRITE_REGISTER_ULONG(register_at(EDU_INVERTER), 1);
    assert_success(pinion_stop_device(pdo));
    assert_false(is_bus_master(EDU));
    WRITE_REGISTER_ULONG(register_at(EDU_INVERTER), 2);
    assert_int_equal(READ_REGISTER_ULONG(register_at(EDU_IDENTITY)), MAXULONG);
    assert_success(pinion_start_device(pdo));
    assert_int_equal(READ_REGISTER_ULONG(register_at(EDU_INVERTER)), ~1U);
}

TEST(so_does_one_that_is_powered_down)
{
    card_boot(REAL(E1000E));
    config_write(E1000E_POWER_CONTROL, 3);
    assert_int_equal(READ_REGISTER_ULONG(register_at(E1000E_STATUS)), MAXULONG);
    config_write(E1000E_POWER_CONTROL, 0);
    assert_int_not_equal(READ_REGISTER_ULONG(register_at(E1000E_STATUS)), MAXULONG);
}

TEST(an_unplugged_device_stops_mastering)
{
    card_boot(REAL(EDU));
    assert_true(is_bus_master(EDU));
    assert_success(pinion_unplug_device(pdo));
    assert_false(is_bus_master(EDU));
}

TEST(a_64_bit_bar_is_where_its_registers_say)
{
    const ULONG queue_count = 0x12; /* in virtio's common configuration */

    card_boot(REAL(VIRTIO_RNG));

    ULONG low = config_read(PCI_BASE_ADDRESS_4, 4);
    uint64_t start = (uint64_t)config_read(PCI_BASE_ADDRESS_5, 4) << 32 | (low & ~0xFU);
    assert_true(low & PCI_BASE_ADDRESS_MEM_TYPE_64);

    char *registers = MmMapIoSpace(address_of(start), PAGE_SIZE, MmNonCached);
    assert_non_null(registers);
    assert_int_equal(READ_REGISTER_USHORT((USHORT *)(registers + queue_count)), 1);
    MmUnmapIoSpace(registers, PAGE_SIZE);
}

static void assert_messages(const char *machine, ULONG count)
{
    IO_DISCONNECT_INTERRUPT_PARAMETERS connection = connect_interrupts(machine);

    assert_int_equal(connection.Version, CONNECT_MESSAGE_BASED);
    assert_int_equal(connection.ConnectionContext.InterruptMessageTable->MessageCount, count);
    WRITE_REGISTER_ULONG(register_at(E1000E_CAUSE_CLEAR), MAXULONG);
    WRITE_REGISTER_ULONG(register_at(E1000E_VECTORS), E1000E_VECTOR_IS_VALID | (count - 1));
    WRITE_REGISTER_ULONG(register_at(E1000E_MASK_SET), E1000E_FIRST_QUEUE);
    WRITE_REGISTER_ULONG(register_at(E1000E_CAUSE_SET), E1000E_FIRST_QUEUE);
    wait_until_served();
    assert_int_equal(last_message, count - 1);
    IoDisconnectInterruptEx(&connection);
}

TEST(msi_x_messages_keep_their_numbers)
{
    assert_messages(REAL(E1000E), 5);
    assert_messages(REAL(E1000E) ",nic0.max_messages=2", 2);
}

TEST(a_line_is_served_until_the_device_lowers_it)
{
    IO_DISCONNECT_INTERRUPT_PARAMETERS connection =
        connect_interrupts(REAL(EDU) ",nic0.max_messages=0");

    assert_int_equal(connection.Version, CONNECT_LINE_BASED);
    for (calls_to_ignore = 0; calls_to_ignore < 3; calls_to_ignore++) {
        calls = 0;
        KeClearEvent(&served);
        WRITE_REGISTER_ULONG(register_at(EDU_INTERRUPT_RAISE), 1);
        wait_until_served();
        assert_int_equal(calls, calls_to_ignore + 1);
    }
    assert_no_findings();

    calls_to_ignore = MAXULONG;
    KeClearEvent(&served);
    WRITE_REGISTER_ULONG(register_at(EDU_INTERRUPT_RAISE), 1);
    wait_until_served();
    assert_finding("interrupt-storm");
    WRITE_REGISTER_ULONG(register_at(EDU_INTERRUPT_ACKNOWLEDGE), 1);
    IoDisconnectInterruptEx(&connection);
}

TEST(a_test_cannot_raise_a_real_devices_interrupt)
{
    card_boot(REAL(EDU));
    pinion_send_interrupt_message(pdo, 0);
    assert_finding("bad-argument");
    pinion_set_interrupt_line(pdo, true);
    assert_finding("bad-argument");
}

TEST(a_boot_that_fails_gives_back_what_it_took)
{
    capture_begin();
    assert_status(pinion_boot(REAL(EDU) ",device=b,b.vfio=00:1e.0"), STATUS_DEVICE_NOT_READY);
    assert_contains(capture_end(), "0000:00:1e.0: the host has no such PCI device");
    card_boot(REAL(EDU));
}

RUN_TESTS(CARD_CASE(the_configuration_space_is_the_devices_own),
          CARD_CASE(registers_answer_to_the_routines_and_to_a_pointer),
          CARD_CASE(a_device_that_does_not_decode_reads_as_all_ones),
          CARD_CASE(so_does_one_that_is_powered_down),
          CARD_CASE(an_unplugged_device_stops_mastering),
          CARD_CASE(a_64_bit_bar_is_where_its_registers_say),
          CARD_CASE(msi_x_messages_keep_their_numbers),
          CARD_CASE(a_line_is_served_until_the_device_lowers_it),
          CARD_CASE(a_test_cannot_raise_a_real_devices_interrupt),
          CARD_CASE(a_boot_that_fails_gives_back_what_it_took))

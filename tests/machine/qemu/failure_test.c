/* QEMU is missing, refuses or aborts; and it never outlives its program. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../../examples/edu/hardware.h"
#include "support/pci.h"

static const char *refusal_of(const char *machine)
{
    capture_begin();
    assert_false(NT_SUCCESS(pinion_boot(machine)));
    return capture_end();
}

TEST(what_qemu_refuses_comes_in_its_own_words)
{
    assert_contains(refusal_of("nic0.qemu=edu,nic0.qemu.colour=red"),
                    "Property 'edu.colour' not found");
    assert_contains(refusal_of("nic0.qemu=pci-bridge,nic0.qemu.chassis_nr=1"),
                    "no ordinary PCI function");
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

TEST(no_key_takes_a_device_round_the_iommu_or_adds_an_option)
{
    assert_contains(refusal_of("nic0.qemu=edu -S"), "the bare name of a device");
    assert_contains(refusal_of("nic0.qemu={\"driver\":\"edu\"}"), "the bare name of a device");
    assert_contains(refusal_of("nic0.qemu.a b=1"), "no name for a property");
    assert_contains(refusal_of("nic0.qemu.driver=edu"), "is Pinion's to set");
    assert_contains(refusal_of("nic0.qemu.iommu_platform=off"), "is Pinion's to set");
    assert_contains(refusal_of("nic0.qemu=virtio-balloon-pci"), "without the IOMMU");
}

static void boot_without_qemu(void)
{
    setenv("PATH", "", true);
    if (pinion_boot("nic0.qemu=edu") == STATUS_DEVICE_NOT_READY &&
        NT_SUCCESS(pinion_boot("nic0.pci_id=8086:100e")) && !pinion_has_wire(pinion_device(NULL)))
        _exit(0);
    _exit(1);
}

TEST(without_qemu_a_name_is_refused_and_an_id_gives_the_blank_function)
{
    int status;

    assert_contains(run_in_child(boot_without_qemu, &status), "install qemu-system-x86");
    assert_int_equal(status, 0);
}

static void overrun_the_devices_buffer(void)
{
    start_function("nic0.qemu=edu");

    char *registers = map_bar(0, PAGE_SIZE);
    WRITE_REGISTER_ULONG((PULONG)(registers + EDU_COUNT), 2 * PAGE_SIZE);
    WRITE_REGISTER_ULONG((PULONG)(registers + EDU_COMMAND), EDU_COMMAND_RUN);
    sleep(60);
}

TEST(an_abort_ends_the_run_with_nothing_proved)
{
    int status;
    const char *message = run_in_child(overrun_the_devices_buffer, &status);

    assert_contains(message,
                    "QEMU's edu ended with a signal (Aborted): hardware error: EDU: DMA range");
    assert_ptr_equal(strchr(message, '\n'), strrchr(message, '\n'));
    assert_int_equal(WEXITSTATUS(status), 3);
}

static void boot_and_be_killed(void)
{
    boot("nic0.qemu=edu");
    raise(SIGKILL);
}

TEST(qemu_dies_with_a_program_that_is_killed)
{
    int status;

    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    run_in_child(boot_and_be_killed, &status);
    assert_true(wait(&status) > 0);
    assert_int_equal(WTERMSIG(status), SIGKILL);
}

RUN_TESTS(CASE(what_qemu_refuses_comes_in_its_own_words),
          CASE(no_key_takes_a_device_round_the_iommu_or_adds_an_option),
          CASE(without_qemu_a_name_is_refused_and_an_id_gives_the_blank_function),
          CASE(an_abort_ends_the_run_with_nothing_proved),
          CASE(qemu_dies_with_a_program_that_is_killed))

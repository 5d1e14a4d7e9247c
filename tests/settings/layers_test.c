/* Machines as lists of layers: what they mean, and how a mistake in one is told. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/test.h"

static char path[] = "/tmp/pinion-machine-XXXXXX.ini";

static const char *file_with_bytes(const char *bytes, size_t length)
{
    FILE *file = fopen(path, "we");

    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    fclose(file);
    return path;
}

static const char *file_with(const char *text)
{
    return file_with_bytes(text, strlen(text));
}

static size_t ram_size(void)
{
    PPHYSICAL_MEMORY_RANGE ranges = MmGetPhysicalMemoryRanges();
    size_t size = 0;

    for (PPHYSICAL_MEMORY_RANGE range = ranges; range->NumberOfBytes.QuadPart; range++)
        size += (size_t)range->NumberOfBytes.QuadPart;
    ExFreePool(ranges);
    return size;
}

static USHORT node_of(const char *device)
{
    USHORT node = MAXUSHORT;

    assert_success(IoGetDeviceNumaNode(pinion_device(device), &node));
    return node;
}

static const char *refusal_of(const char *machine)
{
    pinion_shutdown();
    capture_begin();
    NTSTATUS status = pinion_boot(machine);
    const char *message = capture_end();

    assert_status(status, STATUS_INVALID_PARAMETER);
    assert_ptr_equal(strchr(message, '\n'), message + strlen(message) - 1);
    return message;
}

TEST(later_layers_win)
{
    boot("default");
    assert_int_equal(ram_size(), 16 * GIB);
    boot("ram=1G,numa,ram=1T");
    assert_int_equal(ram_size(), 1024 * GIB);
    assert_int_equal(KeQueryHighestNodeNumber(), 1);
    boot("numa, nic0.node = 0 ,");
    assert_int_equal(node_of("nic0"), 0);
}

TEST(the_environment_names_the_machine_for_null)
{
    setenv("PINION_MACHINE", "ram=2G", 1);
    boot(NULL);
    assert_int_equal(ram_size(), 2 * GIB);
    boot("ram=3G");
    assert_int_equal(ram_size(), 3 * GIB);
    unsetenv("PINION_MACHINE");
    boot(NULL);
    assert_int_equal(ram_size(), 16 * GIB);
}

TEST(sizes_are_read_as_people_write_them)
{
    const char *const spellings[] = {"ram=2G",      "ram=2 GB",       "RAM=2gib",
                                     "ram=2048 MB", "ram=0x80000000", "ram=2147483648 B"};

    for (size_t i = 0; i < RTL_NUMBER_OF(spellings); i++) {
        boot(spellings[i]);
        assert_int_equal(ram_size(), 2 * GIB);
    }
}

TEST(files_declare_devices)
{
    char machine[128];

    file_with("[device left]\n[device right]\nnode = 0\n");
    snprintf(machine, sizeof machine, "numa,%s,device=third", path);
    boot(machine);
    assert_ptr_equal(pinion_device(NULL), pinion_device("nic0"));
    assert_int_equal(node_of("left"), 1);
    assert_int_equal(node_of("right"), 0);
    assert_int_equal(node_of("third"), 1);
    assert_null(pinion_device("fourth"));
}

TEST(a_file_from_notepad_means_the_same)
{
    boot(file_with("\xEF\xBB\xBF; caf\xE9\r\n\r\n[ Machine ]\r\n  RAM  =  4 GB  ; small\r\n"
                   "\tNodes=2\r\n# more\r\n[DEVICE  Nic0]\r\n   node = 1"));
    assert_int_equal(ram_size(), 4 * GIB);
    assert_int_equal(node_of("nic0"), 1);
}

TEST(what_an_editor_hides_is_named)
{
    assert_contains(refusal_of(file_with("ram = 4\xC2\xA0GB")), "such as a no-break space");
    assert_contains(refusal_of(file_with("ram = 4G # small")), "starts with a space and ';'");
    assert_contains(refusal_of(file_with("[registry nic0]\nName = caf\xE9")),
                    ".ini:2: the registry's text is not UTF-8");
    boot(file_with("[registry nic0]\nName = caf\xC3\xA9"));
}

TEST(a_wrong_name_is_answered_with_the_nearest)
{
    assert_contains(refusal_of("nolomem"), "unknown layer 'nolomem'; the nearest is 'nolowmem'");
    assert_contains(refusal_of("rma=1G"), "unknown key 'rma'; the nearest is 'ram'");
    assert_contains(refusal_of("nic0.adress_bits=32"), "the nearest is 'address_bits'");
    assert_contains(refusal_of("nci0.node=0"), "unknown device 'nci0'; the nearest is 'nic0'");
    assert_contains(refusal_of("address_bits=32"), "write nic0.address_bits");
    assert_contains(refusal_of("nic0.ram=1G"), "belongs under [machine]");
    assert_contains(refusal_of("rules.pool-laek=off"), "the nearest is 'pool-leak'");
}

TEST(a_wrong_value_is_answered_with_the_valid_ones)
{
    assert_contains(refusal_of("ram=1.5G"), "ram takes a whole size from 16M to 16T, not '1.5G'");
    assert_contains(refusal_of("ram=17T"), "from 16M to 16T");
    assert_contains(refusal_of("ram=99999999999999999999T"), "from 16M to 16T");
    assert_contains(refusal_of("ram=-1"), "from 16M to 16T");
    assert_contains(refusal_of("ram="), "not ''");
    assert_contains(refusal_of("nodes=2K"), "a whole number from 1 to 16");
    assert_contains(refusal_of("verify=maybe"), "on or off");
    assert_contains(refusal_of("completion=soon"), "inline, late or early");
    assert_contains(refusal_of("nic0.address=10.0.0"), "IPv4 or IPv6");
    assert_contains(refusal_of("rules.leak=never"), "off, warn or error");
    assert_contains(refusal_of("device=a b"), "a device's name");
}

TEST(a_pci_address_is_read_as_lspci_writes_it)
{
    const char *const wrong[] = {"",        "4.0",      "00:04",   "00:20.0",   "00:04.8",
                                 "100:4.0", "0:4.0/..", "0x0:4.0", "0:0:0:4.0", "-0:4.0"};
    char layer[64];

    for (size_t i = 0; i < ARRAYSIZE(wrong); i++) {
        snprintf(layer, sizeof layer, "nic0.vfio=%s", wrong[i]);
        assert_contains(refusal_of(layer), "vfio takes a PCI address such as 0000:00:04.0, or off");
    }
    assert_contains(refusal_of("nic0.vfio=FF:1F.7,device=b,b.vfio=0:ff:1f.7"),
                    "nic0 and b both have vfio = 0000:ff:1f.7");
    boot("nic0.vfio=1ffff:ff:1f.7,nic0.vfio=off");
}

TEST(keys_that_contradict_each_other_are_refused)
{
    assert_contains(refusal_of("nic0.node=1"), "nic0.node is 1, but with nodes=1 the last is 0");
    assert_contains(refusal_of("nodes=8"), "processors=4");
    assert_contains(refusal_of("device=b,b.interface=1"), "nic0 and b both have interface 1");
}

TEST(a_mistake_in_a_file_has_its_line)
{
    assert_contains(refusal_of(file_with("[machine]\n\n[device a]\nnod = 0\n")),
                    ".ini:4: unknown key 'nod'; the nearest is 'node'");
    assert_contains(refusal_of(file_with("[machin]\n")), ".ini:1: unknown section [machin]");
    assert_contains(refusal_of(file_with("[machine]\nnolowmem\n")), ".ini:2: expected [section]");
    assert_contains(refusal_of(file_with("[machine\n")), ".ini:1: expected [section]");
    assert_contains(refusal_of(file_with("[rules]\nleek = off\n")), ".ini:2: unknown rule 'leek'");
    assert_contains(refusal_of(file_with("format = 2\n")), ".ini:1: format takes");
}

TEST(a_file_that_cannot_be_read_says_why)
{
    static char long_line[8 * KIB];

    assert_contains(refusal_of("no/such.ini"),
                    "no/such.ini: cannot read this machine file: No such");
    assert_contains(refusal_of("/tmp"), "Is a directory");
    assert_contains(refusal_of(file_with_bytes("\xFF\xFE[\0m\0", 6)), "UTF-16");
    assert_contains(refusal_of("/dev/zero"), "not text");
    assert_contains(refusal_of(file_with("[machine]\rram = 1G\r")), "CR alone");
    memset(long_line, 'x', sizeof long_line - 1);
    assert_contains(refusal_of(file_with(long_line)), "too long");
}

static int make_file(void **state)
{
    (void)state;
    return close(mkstemps(path, 4));
}

static int remove_file(void **state)
{
    (void)state;
    return unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(later_layers_win),
        CASE(the_environment_names_the_machine_for_null),
        CASE(sizes_are_read_as_people_write_them),
        CASE(files_declare_devices),
        CASE(a_file_from_notepad_means_the_same),
        CASE(what_an_editor_hides_is_named),
        CASE(a_wrong_name_is_answered_with_the_nearest),
        CASE(a_wrong_value_is_answered_with_the_valid_ones),
        CASE(a_pci_address_is_read_as_lspci_writes_it),
        CASE(keys_that_contradict_each_other_are_refused),
        CASE(a_mistake_in_a_file_has_its_line),
        CASE(a_file_that_cannot_be_read_says_why),
    };

    return cmocka_run_group_tests(tests, make_file, remove_file);
}

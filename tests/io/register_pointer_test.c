/* Registers behind callbacks, touched through a plain pointer: each access reaches the model once.
 */
#include <string.h>

#include "support/pci.h"

static UCHAR contents[PAGE_SIZE];
static char accesses[64];

static void note(char kind, unsigned width)
{
    size_t used = strlen(accesses);

    if (used + 2 < sizeof accesses)
        memcpy(accesses + used, (char[]){kind, (char)('0' + width), 0}, 3);
}

static ULONG64 read_register(void *context, unsigned bar, ULONG offset, unsigned width)
{
    ULONG64 value = 0;

    (void)context, (void)bar;
    note('r', width);
    memcpy(&value, contents + offset, width);
    return value;
}

static void write_register(void *context, unsigned bar, ULONG offset, unsigned width, ULONG64 value)
{
    (void)context, (void)bar;
    note('w', width);
    memcpy(contents + offset, &value, width);
}

static char *map_model(size_t length)
{
    start("default", 64);
    assert_success(pinion_attach_model(pdo,
                                       &(struct pinion_model){.bars = {{PAGE_SIZE}},
                                                              .read = read_register,
                                                              .write = write_register},
                                       NULL));
    return map_bar(0, length);
}

#define assert_accesses(expected, ...)                                                             \
    do {                                                                                           \
        accesses[0] = '\0';                                                                        \
        __VA_ARGS__;                                                                               \
        assert_string_equal(accesses, expected);                                                   \
    } while (0)

TEST(loads_and_stores_keep_their_width_and_sign)
{
    char *mapped = map_model(PAGE_SIZE);
    volatile LONG *words = (volatile LONG *)mapped;

    assert_accesses("w4", words[300] = -2);
    assert_accesses("r4", assert_int_equal(words[300], -2));
    assert_accesses("r2", assert_int_equal(((volatile SHORT *)mapped)[600], -2));
    assert_accesses("r1", assert_int_equal(((volatile UCHAR *)mapped)[1200], 0xFE));
    assert_accesses("w2", ((volatile USHORT *)mapped)[1] = 0x1234);
    assert_accesses("w8", ((volatile ULONG64 *)mapped)[1] = 0x1122334455667788);
    assert_memory_equal(contents + 2, "\x34\x12\0\0\0\0\x88\x77\x66\x55\x44\x33\x22\x11", 14);
}

TEST(an_instruction_that_computes_reads_first_and_sets_the_flags)
{
    volatile LONG *word = (volatile LONG *)map_model(PAGE_SIZE);
    bool is_zero;

    *word = 5;
    assert_accesses("r4w4", __asm__ volatile("orl $0x100, %0" : "+m"(*word)));
    assert_accesses("r4w4", assert_int_equal(InterlockedExchangeAdd(word, 2), 0x105));
    assert_accesses("r4", __asm__ volatile("testl $0x200, %1" : "=@ccz"(is_zero) : "m"(*word)));
    assert_true(is_zero);
    assert_accesses("r1", __asm__ volatile("cmpb $8, %1" : "=@ccz"(is_zero) : "m"(*word)));
    assert_false(is_zero);
    assert_int_equal(*word, 0x107);
}

TEST(copies_of_any_length_move_their_bytes)
{
    char *mapped = map_model(PAGE_SIZE);
    char ours[PAGE_SIZE];

    for (size_t length = 1; length < PAGE_SIZE; length += length / 2 + 1) {
        fill_pattern(ours, length, (unsigned)length);
        memcpy(mapped + 1, ours, length);
        assert_true(has_pattern(contents + 1, length, (unsigned)length));
        memset(ours, 0, length);
        memcpy(ours, mapped + 1, length);
        assert_true(has_pattern(ours, length, (unsigned)length));
    }

    size_t count = 3;
    assert_accesses("w4w4w4", __asm__ volatile("rep stosl"
                                               : "+D"(mapped), "+c"(count)
                                               : "a"(0x07070707)
                                               : "memory"));
    assert_true(is_filled_with(contents, 12, 7));
}

static void write_past_the_mapping(void)
{
    ((volatile LONG *)map_model(16))[4] = 1;
}

TEST(a_pointer_past_the_mapping_is_still_a_crash)
{
    int status;

    assert_contains(run_in_child(write_past_the_mapping, &status), "register mapping");
    assert_int_not_equal(status, 0);
}

RUN_TESTS(PCI_CASE(loads_and_stores_keep_their_width_and_sign),
          PCI_CASE(an_instruction_that_computes_reads_first_and_sets_the_flags),
          PCI_CASE(copies_of_any_length_move_their_bytes),
          PCI_CASE(a_pointer_past_the_mapping_is_still_a_crash))

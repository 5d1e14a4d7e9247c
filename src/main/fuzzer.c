/* libFuzzer's target under `pinion fuzz`. The linker's --wrap puts it in the place of any other. */
#include <pinion/fuzz.h>
#include <stdlib.h>

DRIVER_INITIALIZE DriverEntry;
int __wrap_LLVMFuzzerInitialize(void);
int __wrap_LLVMFuzzerTestOneInput(const void *input, size_t size);
size_t __wrap_LLVMFuzzerCustomMutator(UCHAR *input, size_t size, size_t room, unsigned seed);
size_t __wrap_LLVMFuzzerCustomCrossOver(const UCHAR *one, size_t one_size, const UCHAR *other,
                                        size_t other_size, UCHAR *to, size_t room, unsigned seed);
pinion_byte_mutator LLVMFuzzerMutate;

/* The command links these before and after the driver's objects. */
extern char pinion_data_start[], pinion_data_end[], pinion_bss_start[], pinion_bss_end[];

/* Windows loads a driver's variables anew with the driver, so each input must find them so. */
static struct section {
    char *start, *end;
    char *as_loaded;
} sections[] = {{pinion_data_start, pinion_data_end}, {pinion_bss_start, pinion_bss_end}};

/* memcpy would report the redzones that the sanitizer keeps between variables. */
static void copy_unchecked(void *to, const void *from, size_t length)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(length) : : "memory");
}

static size_t length_of(const struct section *section)
{
    return (size_t)(section->end - section->start);
}

int __wrap_LLVMFuzzerInitialize(void)
{
    for (struct section *each = sections; each < sections + RTL_NUMBER_OF(sections); each++) {
        each->as_loaded = malloc(length_of(each) + 1);
        if (!each->as_loaded)
            abort();
        copy_unchecked(each->as_loaded, each->start, length_of(each));
    }
    return 0;
}

int __wrap_LLVMFuzzerTestOneInput(const void *input, size_t size)
{
    /* A finding does not end a run by itself. The abort makes libFuzzer keep the input. */
    if (!pinion_fuzz_driver(DriverEntry, input, size))
        abort();
    for (struct section *each = sections; each < sections + RTL_NUMBER_OF(sections); each++)
        copy_unchecked(each->start, each->as_loaded, length_of(each));
    return 0;
}

size_t __wrap_LLVMFuzzerCustomMutator(UCHAR *input, size_t size, size_t room, unsigned seed)
{
    return pinion_fuzz_mutate(input, size, room, seed, LLVMFuzzerMutate);
}

size_t __wrap_LLVMFuzzerCustomCrossOver(const UCHAR *one, size_t one_size, const UCHAR *other,
                                        size_t other_size, UCHAR *to, size_t room, unsigned seed)
{
    return pinion_fuzz_cross(one, one_size, other, other_size, to, room, seed);
}

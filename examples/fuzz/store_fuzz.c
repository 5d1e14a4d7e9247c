/*
 * A libFuzzer target. An input is a series of IOCTLs, sent to a driver that is loaded just for it.
 * For another driver, change the device's name and the codes.
 *
 *     pinion cc -fsanitize=fuzzer,address,undefined store.c store_fuzz.c -o store_fuzz
 *     ./store_fuzz -max_total_time=60
 */
#include <pinion.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "store.h"

#define DEVICE_NAME "\\Device\\Store"
#define UNMAPPED    ((void *)0x1000)

static const ULONG codes[] = {IOCTL_STORE_RESIZE, IOCTL_STORE_WRITE, IOCTL_STORE_READ,
                              IOCTL_STORE_PEEK, STORE_IOCTL(0xFF, METHOD_BUFFERED)};

/* The input buffer's bytes follow it. */
struct step {
    uint8_t code;
    uint8_t input_length;
    uint8_t output_length;
    uint8_t bad_input : 1;
    uint8_t bad_output : 1;
    uint8_t fail_a_call : 1;
};

DRIVER_INITIALIZE DriverEntry;
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Pinion finds the driver's leaks. LeakSanitizer would search the heap after most inputs. */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return 1;
}

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* Each buffer is a heap block of the exact size, so that AddressSanitizer guards its ends. */
static void send_step(PFILE_OBJECT file, struct step step, const uint8_t *bytes)
{
    void *input = malloc(step.input_length);
    void *output = calloc(1, step.output_length);

    require(input && output);
    memcpy(input, bytes, step.input_length);
    pinion_fail_next(step.fail_a_call ? PINION_FAULT_FAIL : PINION_FAULT_NONE);
    pinion_ioctl(file, codes[step.code % RTL_NUMBER_OF(codes)], step.bad_input ? UNMAPPED : input,
                 step.input_length, step.bad_output ? UNMAPPED : output, step.output_length, NULL);
    pinion_fail_next(PINION_FAULT_NONE);
    free(output);
    free(input);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    require(NT_SUCCESS(pinion_boot(NULL)));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    PDRIVER_OBJECT driver;
    PFILE_OBJECT file;
    struct step step;

    require(NT_SUCCESS(pinion_load_driver("fuzzed", DriverEntry, &driver)));
    require(NT_SUCCESS(pinion_open(DEVICE_NAME, &file)));
    for (size_t at = 0; size - at >= sizeof step; at += step.input_length) {
        memcpy(&step, data + at, sizeof step);
        at += sizeof step;
        step.input_length = (uint8_t)min(step.input_length, size - at);
        send_step(file, step, data + at);
    }

    /* A finding does not end a run by itself. The abort makes libFuzzer keep the input. */
    require(NT_SUCCESS(pinion_unload_driver(driver)));
    require(pinion_take_findings(NULL) == 0);
    return 0;
}

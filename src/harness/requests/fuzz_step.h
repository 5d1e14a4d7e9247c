/* An input of the fuzzer is a series of steps. Any bytes make one. */
#pragma once

#include <stdint.h>

#include "io/irp/file.h"

enum fuzz_action {
    FUZZ_IOCTL,
    FUZZ_READ,
    FUZZ_WRITE,
    FUZZ_QUERY_OID,
    FUZZ_SET_OID,
    FUZZ_CANCEL,
    FUZZ_CLOSE,
    FUZZ_DRAIN,
    FUZZ_SLEEP,
    FUZZ_RESTART,
    FUZZ_UNPLUG,
    FUZZ_ACTIONS
};

enum fuzz_pointer {
    FUZZ_POINTER_UNMAPPED = 2, /* the lower values are a valid one */
    FUZZ_POINTER_KERNEL
};

struct fuzz_step {
    uint8_t action;
    uint8_t file;
    uint8_t input_pointer : 2;
    uint8_t output_pointer : 2;
    uint8_t fails_a_call : 1;
    uint8_t has_address : 1;   /* a valid one is put into the input */
    uint8_t address_index : 2; /* in units of 8 bytes */
    uint8_t data_length;       /* of the bytes that follow the step; the rest of the input is 0 */
    uint32_t code;             /* an IOCTL, an OID, or the offset of a read or write */
    uint16_t input_length;
    uint16_t output_length;
};

/* Takes a step off the front of an input, and returns its data; or NULL at the end. */
const UCHAR *fuzz_next_step(const UCHAR **input, size_t *size, struct fuzz_step *step);

/* Saves a request of the default `main` as an input, if $PINION_SEEDS names a folder for them. */
void fuzz_seed(enum fuzz_action action, size_t file, const struct io_request_arguments *request);

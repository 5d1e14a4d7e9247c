/* What the programs of `pinion fuzz` call in place of a test. See docs/requests.md. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

PINION_BEGIN_DECLS

/*
 * Loads and starts the driver, takes the steps of one input, and unloads it. Boots a machine if
 * none is running, and may leave it running. False if there have been errors.
 */
bool pinion_fuzz_driver(PDRIVER_INITIALIZE entry, const void *input, size_t size);

/*
 * The same for the file that $PINION_INPUT names, or for each file in that folder, with a shutdown
 * after each. Without that variable it is pinion_run_driver. Returns an exit status.
 */
int pinion_replay_inputs(PDRIVER_INITIALIZE entry);

/* libFuzzer's custom mutator and crossover, for such inputs. `mutate` is LLVMFuzzerMutate. */
typedef size_t pinion_byte_mutator(UCHAR *bytes, size_t size, size_t room);
size_t pinion_fuzz_mutate(UCHAR *input, size_t size, size_t room, unsigned seed,
                          pinion_byte_mutator *mutate);
size_t pinion_fuzz_cross(const UCHAR *one, size_t one_size, const UCHAR *other, size_t other_size,
                         UCHAR *to, size_t room, unsigned seed);

PINION_END_DECLS

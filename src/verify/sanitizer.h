/* Working with AddressSanitizer, if the program has it. Without it these do nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Makes the program's own accesses to these bytes a report, or stops that. */
void poison(const void *start, size_t length);
void unpoison(const void *start, size_t length);

/* The first poisoned byte of the range, or NULL. */
const void *first_poisoned(const void *start, size_t length);

/* Tells a report whether a device is to write the byte at `address`, and if so adds the notes. */
struct finding;
typedef bool device_owner_test(struct finding *finding, const void *address);
void sanitizer_set_owner_test(device_owner_test *test);

/* `translate` gives the first address of memory that is mapped twice, and any other as it is. */
void sanitizer_set_translator(const void *(*translate)(const void *address));

/* Whether it has begun a report, after which the program ends. */
bool sanitizer_is_reporting(void);

/* Where a local variable would be on the real stack, had the sanitizer not moved it. */
const void *real_stack_address(const void *address);

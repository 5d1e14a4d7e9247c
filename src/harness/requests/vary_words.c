/* Boundary values in the 32-bit words of a request's input. */
#include <pinion.h>
#include <stdio.h>

#include "harness/requests/vary.h"
#include "mm/block.h"
#include "verify/record.h"
#include "verify/variation.h"

enum {
    MOST_WORDS = 16,
    HEADER_WORDS = 2, /* of a write, or of an input that is too long to be a structure */
    LONGEST_STRUCTURE = 1024,
    UNUSUAL_VALUE = 0x7E57AB1E,
    BYTES_SEARCHED = 512, /* for an address */
};

struct varied_word {
    struct varied_request *request;
    const char *subject;
    ULONG *copy; /* of the input, in the application's memory */
    size_t index;
};

/* A word's value, and that of a neighbour with which its sum wraps. */
static const struct boundary {
    ULONG value;
    int neighbour; /* 0 for none */
    ULONG addend;
} boundaries[] = {
    {MAXULONG},
    {0x80000000},
    {MAXLONG},
    {0xFFFFFFF0, 1, 0x20},
    {0xFFFFFFF0, -1, 0x20},
    {0xFFFFFFF0, 1, 0x10},
    {0xFFFFFFF0, -1, 0x10},
    /* Their products with a size that is even, or a multiple of 4 or of 16, wrap. */
    {0x80000001},
    {0x40000001},
    {0x10000001},
};

static bool is_address_at(const void *buffer, size_t length, size_t offset)
{
    const void *address = NULL;

    if (offset + sizeof address <= length)
        memcpy(&address, (const char *)buffer + offset, sizeof address);
    return address > UNMAPPED_ADDRESS && application_can_access(address, 1, false);
}

bool holds_address(const void *buffer, size_t length)
{
    for (size_t offset = 0; offset < min(length, BYTES_SEARCHED); offset += sizeof(ULONG)) {
        if (is_address_at(buffer, length, offset))
            return true;
    }
    return false;
}

/* Sends the copy, and puts it back as it was if it is refused. */
static bool try_copy(const struct varied_word *word)
{
    struct io_request_arguments varied = word->request->meant;
    const char *meant = varied.input;

    for (size_t i = 0; !run_is_checked() && i < varied.input_length / sizeof(ULONG); i++) {
        if (memcmp(&word->copy[i], meant + i * sizeof(ULONG), sizeof(ULONG)) != 0)
            fprintf(stderr, "pinion: %s has 0x%08X at offset %zu\n", word->subject, word->copy[i],
                    i * sizeof(ULONG));
    }
    varied.input = word->copy;
    if (word->request->attempt(word->request, &varied))
        return true;
    memcpy(word->copy, meant, varied.input_length);
    return false;
}

static bool try_value(void *context, ULONG value)
{
    const struct varied_word *word = context;

    word->copy[word->index] = value;
    return try_copy(word);
}

static bool try_address(const struct varied_word *word, size_t index, const void *address)
{
    memcpy(&word->copy[index], &address, sizeof address);
    return try_copy(word);
}

static bool try_boundaries(struct varied_word *word)
{
    size_t count = word->request->meant.input_length / sizeof(ULONG);

    for (size_t i = 0; i < RTL_NUMBER_OF(boundaries); i++) {
        size_t neighbour = word->index + (size_t)boundaries[i].neighbour;

        if (neighbour >= count)
            continue;
        word->copy[neighbour] = boundaries[i].addend;
        if (try_value(word, boundaries[i].value))
            return true;
    }
    return try_up_to_limit(try_value, word, UNUSUAL_VALUE);
}

static bool try_word(struct varied_word *word, bool is_zeroed)
{
    ULONG length = word->request->meant.input_length;
    size_t index = word->index;

    if (is_address_at(word->copy, length, index * sizeof(ULONG)))
        return try_address(word, index, is_zeroed ? NULL : UNMAPPED_ADDRESS);
    if (index && is_address_at(word->copy, length, (index - 1) * sizeof(ULONG)))
        return try_address(word, index - 1, is_zeroed ? NULL : KERNEL_ADDRESS);
    if (is_zeroed)
        return try_value(word, 0);
    /*
     * A length that is a little too long for its address would have a correct driver overrun the
     * test's own variables. No probe lets this one pass.
     */
    return holds_address(word->copy, length) ? try_value(word, MAXULONG) : try_boundaries(word);
}

bool vary_words(struct varied_request *request, const char *subject)
{
    const struct io_request_arguments *meant = &request->meant;
    bool is_data = meant->major == IRP_MJ_WRITE || meant->input_length > LONGEST_STRUCTURE;
    unsigned count = min(meant->input_length / sizeof(ULONG), is_data ? HEADER_WORDS : MOST_WORDS);
    ULONG words[MOST_WORDS];
    size_t indexes[2 * MOST_WORDS]; /* by choice: each word, then each that can be zeroed */
    unsigned choices = count;

    memcpy(words, meant->input, count * sizeof(ULONG));
    for (size_t i = 0; i < count; i++) {
        indexes[i] = i;
        if (words[i])
            indexes[choices++] = i;
    }

    unsigned choice = variation_choose(VARIATION_VALUE, subject, choices);
    ULONG *copy = choice ? pinion_user_alloc(meant->input_length) : NULL;
    if (!copy)
        return false;
    memcpy(copy, meant->input, meant->input_length);
    blocks_refuse_huge = true;
    return try_word(&(struct varied_word){request, subject, copy, indexes[choice - 1]},
                    choice > count);
}

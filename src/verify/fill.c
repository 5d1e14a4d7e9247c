#include "verify/fill.h"

#include <pinion/instrument.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/scope.h"
#include "verify/finding.h"
#include "verify/sanitizer.h"
#include "verify/symbols.h"
#include "verify/variation.h"

enum {
    POOL_BYTE = 0xCD,
    STACK_BYTE = 0xAA, /* clang's, for -ftrivial-auto-var-init=pattern */
    SECOND_BYTE = 0xB9,
    MOST_BYTES_SEARCHED = 64 * 1024,
    MOST_SUSPECTS = 32, /* each costs a run */
    COPIES_KEPT = 64,
    SITES_KEPT = 31
};

/* The latest copies that moved the second pattern. */
static struct quick_lock copies_lock;
static size_t copy_count;
static struct pattern_copy {
    uintptr_t to;
    size_t length;
    const struct stack *made_at;
} copies[COPIES_KEPT];

static bool is_second_run(void)
{
    return variation_is_planned(VARIATION_REFILL);
}

unsigned char fill_byte(void)
{
    return is_second_run() ? SECOND_BYTE : POOL_BYTE;
}

static const struct stack *last_copy_to(uintptr_t address)
{
    LOCKED(&copies_lock);
    for (size_t age = 1; age <= MIN(copy_count, COPIES_KEPT); age++) {
        const struct pattern_copy *copy = &copies[(copy_count - age) % COPIES_KEPT];

        if (address - copy->to < copy->length)
            return copy->made_at;
    }
    return NULL;
}

/* The length of the longest run of pattern, which starts at *start. */
static size_t longest_run(const unsigned char *bytes, size_t length, size_t *start)
{
    unsigned char pool = fill_byte();
    unsigned char stack = is_second_run() ? SECOND_BYTE : STACK_BYTE;
    size_t longest = 0;

    for (size_t at = 0, run = 0; at < length; at++) {
        run = bytes[at] == pool || bytes[at] == stack ? run + 1 : 0;
        if (run > longest) {
            longest = run;
            *start = at + 1 - run;
        }
    }
    return longest;
}

static void report_unwritten(const void *written, size_t start, size_t run, size_t length)
{
    const struct stack *copied_at = last_copy_to((uintptr_t)written + start);
    struct finding finding;

    finding_begin(&finding, RULE_UNINITIALISED_TO_USER,
                  "an application gets %zu byte%s that the driver never wrote, at offset %zu of a "
                  "reply of %zu",
                  run, run == 1 ? "" : "s", start, length);
    if (copied_at) {
        finding_note(&finding, finding.stack, "the request is completed here");
        finding.stack = copied_at;
    }
    finding_submit(&finding);
}

void fill_check_reply(const unsigned char *bytes, size_t length, const void *written)
{
    static _Atomic unsigned suspects;
    size_t start = 0;
    size_t run = longest_run(bytes, MIN(length, MOST_BYTES_SEARCHED), &start);
    char subject[80];

    if (!run || !rule_enabled(RULE_UNINITIALISED_TO_USER))
        return;
    if (!is_second_run() &&
        (suspects >= MOST_SUSPECTS || !stack_pair_is_new(stack_here(), NULL, (void *)(start + 1))))
        return;
    suspects++;

    /* With the byte before them, random data is most unlikely to give one subject twice. */
    snprintf(subject, sizeof subject, "a reply (bytes %zu to %zu, after 0x%02X)", start,
             start + run - 1, start ? bytes[start - 1] : 0);
    if (variation_choose(VARIATION_REFILL, subject, 1))
        report_unwritten(written, start, run, length);
}

/*
 * The compiler fills a local with the same call that it makes for an initialiser or RtlFillMemory,
 * whose 0xAA is data and must stay. Only the source tells them apart; in doubt, it stays.
 */
static bool is_bare_declaration(const struct source_place *place)
{
    FILE *source = fopen(place->file, "re");
    char *text = NULL;
    size_t size;
    int line = 0;

    if (!source)
        return false;
    while (line < place->line && getline(&text, &size, source) >= 0)
        line++;

    bool is_bare = text && line == place->line && strchr(text, ';') && !strpbrk(text, "=({");
    free(text);
    fclose(source);
    return is_bare;
}

static bool fills_local(const char *site)
{
    static _Thread_local struct known_site {
        const char *site;
        bool fills_local;
    } recent[SITES_KEPT];
    struct known_site *known = &recent[(uintptr_t)site % SITES_KEPT];
    struct source_place places[STACK_DEPTH];

    if (known->site != site)
        *known = (struct known_site){site, symbols_resolve(stack_of_routine(site - 1), places) &&
                                               is_bare_declaration(places)};
    return known->fills_local;
}

/* The call at `site` has just written the bytes. */
static void refill_if_fresh_local(unsigned char *bytes, size_t length, const char *site)
{
    size_t same = 0;

    while (same < length && bytes[same] == STACK_BYTE)
        same++;
    if (same == length && is_on_own_stack(real_stack_address(bytes)) && fills_local(site))
        memset(bytes, SECOND_BYTE, length);
}

PVOID __wrap___asan_memset(PVOID to, int byte, SIZE_T length)
{
    memset(to, byte, length);
    if (is_second_run())
        refill_if_fresh_local(to, length, __builtin_return_address(0));
    return to;
}

PVOID __wrap___asan_memcpy(PVOID to, const VOID *from, SIZE_T length)
{
    memcpy(to, from, length);
    if (!is_second_run())
        return to;
    if (memchr(to, SECOND_BYTE, length)) {
        struct pattern_copy copy = {(uintptr_t)to, length, stack_here()};

        LOCKED(&copies_lock);
        copies[copy_count++ % COPIES_KEPT] = copy;
    }
    refill_if_fresh_local(to, length, __builtin_return_address(0));
    return to;
}

#include "harness/requests/ioctl_codes.h"

#include "harness/requests/comparisons.h"

/* Numbers that nothing else in a driver is likely to be. */
enum {
    PROBE_TYPE = 0x7B35,
    PROBE_FUNCTION = 0xEB7
};

static const struct code_field {
    enum watched_value watch;
    unsigned shift;
    ULONG mask;
    ULONG probe;
} fields[] = {
    {WATCH_DEVICE_TYPE, 16, 0xFFFF, PROBE_TYPE},
    {WATCH_FUNCTION, 2, 0xFFF, PROBE_FUNCTION},
};

static const struct code_field *const function_field = &fields[1];

static bool is_unknown(const struct code_field *field, ULONG code)
{
    return (code >> field->shift & field->mask) == field->probe;
}

bool code_is_probe(ULONG code)
{
    return is_unknown(function_field, code);
}

static void add(struct ioctl_codes *codes, ULONG code)
{
    for (size_t i = 0; i < codes->count; i++) {
        if (codes->items[i] == code)
            return;
    }
    if (codes->count < MOST_IOCTL_CODES)
        codes->items[codes->count++] = code;
}

void codes_start(struct ioctl_codes *codes)
{
    codes->count = 0;
    for (ULONG method = METHOD_BUFFERED; method <= METHOD_NEITHER; method++)
        add(codes, CTL_CODE(PROBE_TYPE, PROBE_FUNCTION, method, FILE_ANY_ACCESS));
}

void codes_watch(ULONG code)
{
    comparisons_begin(WATCH_CODE, code);
    for (size_t i = 0; i < RTL_NUMBER_OF(fields); i++)
        comparisons_begin(fields[i].watch, fields[i].probe);
}

void codes_learn(struct ioctl_codes *codes, ULONG code)
{
    struct compared_values whole = comparisons_end(WATCH_CODE);

    /* A code has a device type. Smaller numbers are what a copy of it met elsewhere. */
    for (size_t i = 0; i < whole.count; i++) {
        if (DEVICE_TYPE_FROM_CTL_CODE(whole.seen[i]))
            add(codes, whole.seen[i]);
    }
    for (const struct code_field *field = fields; field < fields + RTL_NUMBER_OF(fields); field++) {
        struct compared_values part = comparisons_end(field->watch);

        for (size_t i = 0; i < part.count && is_unknown(field, code); i++) {
            if (part.seen[i] <= field->mask)
                add(codes, (code & ~(field->mask << field->shift)) | part.seen[i] << field->shift);
        }
    }
}

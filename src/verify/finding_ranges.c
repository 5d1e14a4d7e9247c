/* The ranges of addresses that a finding involves, from which a report draws its picture. */
#include <stdio.h>

#include "verify/finding.h"

enum {
    FIRST_PARTS_SHOWN = 2,
    NEARBY_BYTES = 4096
};

static void add(struct finding *finding, struct finding_range range, const char *label)
{
    snprintf(range.label, sizeof range.label, "%s", label);
    for (size_t i = 0; i < finding->range_count; i++) {
        const struct finding_range *known = &finding->ranges[i];

        if (known->space == range.space && known->start == range.start &&
            known->length == range.length && known->role == range.role)
            return;
    }
    if (finding->range_count < FINDING_MAX_RANGES)
        finding->ranges[finding->range_count++] = range;
}

void finding_range(struct finding *finding, enum finding_address_space space, uint64_t start,
                   uint64_t length, const char *label)
{
    add(finding, (struct finding_range){space, start, length, RANGE_MEMORY}, label);
}

void finding_ended(struct finding *finding, enum finding_address_space space, uint64_t start,
                   uint64_t length, const char *label)
{
    add(finding, (struct finding_range){space, start, length, RANGE_ENDED}, label);
}

void finding_access(struct finding *finding, enum finding_address_space space, uint64_t start,
                    uint64_t length, const char *label)
{
    add(finding, (struct finding_range){space, start, length, RANGE_ACCESS}, label);
}

/* Only parts at an access's two ends count, since one access may cross thousands. */
static bool is_at_access(const struct finding *finding, enum finding_address_space space,
                         uint64_t start, uint64_t length)
{
    for (size_t i = 0; i < finding->range_count; i++) {
        const struct finding_range *access = &finding->ranges[i];

        if (access->role == RANGE_ACCESS && access->space == space &&
            (access->start - start < length + NEARBY_BYTES ||
             access->start + access->length - start - 1 < length))
            return true;
    }
    return false;
}

void finding_scattered(struct finding *finding, enum finding_address_space space, size_t length,
                       const char *label, part_finder *find, const void *object)
{
    size_t count = 0;
    size_t run;

    for (size_t offset = 0; offset < length; offset += run, count++)
        find(object, offset, &run);
    for (size_t offset = 0, part = 1; offset < length; offset += run, part++) {
        uint64_t start = find(object, offset, &run);
        char numbered[FINDING_LABEL_SIZE];

        snprintf(numbered, sizeof numbered, "%s, part %zu of %zu", label, part, count);
        if (part <= FIRST_PARTS_SHOWN || part == count || is_at_access(finding, space, start, run))
            finding_range(finding, space, start, run, count == 1 ? label : numbered);
    }
}

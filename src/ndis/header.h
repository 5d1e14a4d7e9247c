/* Checking the NDIS_OBJECT_HEADER that opens a versioned structure. */
#pragma once

#include <ndis.h>
#include <stdbool.h>

enum {
    MOST_REVISIONS = 4
};

struct ndis_versioned_type {
    const char *name;
    UCHAR type;
    USHORT sizes[MOST_REVISIONS + 1]; /* by revision; 0 where there is none */
};

/* False, and a finding, unless the header is right and all of its revision can be read. */
bool header_require(const void *structure, const struct ndis_versioned_type *type);

/* The same, and copies the members that its revision has. The rest of `copy` is zeroed. */
bool header_read(void *copy, size_t size, const void *structure,
                 const struct ndis_versioned_type *type);

#define REQUIRE_HANDLER(structure, member) require_pointer((void *)(structure)->member, 0, #member)

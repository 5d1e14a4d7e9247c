#include "rdma/iwarp/crc.h"

#include <isa-l/crc.h>

#include "base/library.h"
#include "verify/finding.h"

/* Loaded when a link starts: linking it would slow the start of every run that has none. */
static __typeof__(crc32_iscsi) *compute;

bool crc_load(void)
{
    static const struct library_routine routines[] = {{"crc32_iscsi", &compute}};
    const char *problem = compute ? NULL : LIBRARY_LOAD("libisal.so.2", routines);

    if (problem)
        report_limit("the iwarp link needs ISA-L: %s", problem);
    return !problem;
}

uint32_t crc_add(uint32_t crc, const void *bytes, size_t length)
{
    return compute((unsigned char *)bytes, (int)length, crc);
}

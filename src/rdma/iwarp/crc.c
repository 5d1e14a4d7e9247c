#include "rdma/iwarp/crc.h"

#include <isa-l/crc.h>
#include <string.h>

#include "base/library.h"
#include "rdma/iwarp/crc_avx512.h"
#include "verify/finding.h"

static bool has_avx512;

/* Loaded when a link starts: linking it would slow the start of every run that has none. */
static __typeof__(crc32_iscsi) *isal_crc;

bool crc_load(void)
{
    static const struct library_routine routines[] = {{"crc32_iscsi", &isal_crc}};

    if (has_avx512 || isal_crc || (has_avx512 = crc_avx512_start()))
        return true;

    const char *problem = LIBRARY_LOAD("libisal.so.2", routines);
    if (problem)
        report_limit("the iwarp link needs ISA-L: %s", problem);
    return !problem;
}

uint32_t crc_add(uint32_t crc, const void *bytes, size_t length)
{
    return has_avx512 ? crc_avx512_add(crc, bytes, length)
                      : isal_crc((unsigned char *)bytes, (int)length, crc);
}

uint32_t crc_copy(uint32_t crc, void *to, const void *from, size_t length)
{
    return has_avx512 ? crc_avx512_copy(crc, to, from, length)
                      : crc_add(crc, memcpy(to, from, length), length);
}

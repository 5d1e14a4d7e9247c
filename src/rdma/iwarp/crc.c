#include "rdma/iwarp/crc.h"

#include <dlfcn.h>
#include <isa-l/crc.h>

#include "verify/finding.h"

/* Loaded when a link starts: linking it would slow the start of every run that has none. */
static __typeof__(crc32_iscsi) *compute;

bool crc_load(void)
{
    if (compute)
        return true;

    void *library = dlopen("libisal.so.2", RTLD_NOW);
    if (library)
        compute = (__typeof__(compute))dlsym(library, "crc32_iscsi");
    if (!compute)
        report_limit("the iwarp link needs ISA-L: %s", dlerror());
    return compute;
}

uint32_t crc_add(uint32_t crc, const void *bytes, size_t length)
{
    return compute((unsigned char *)bytes, (int)length, crc);
}

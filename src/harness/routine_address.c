/* Routines by name. The library exports what the kernel does, so the host's loader finds them. */
#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

#include "ke/call.h"
#include "rtl/chars.h"

enum {
    LONGEST_NAME = 127
};

/* The host's libraries have lower-case names, and NDIS and WSK are not part of the kernel. */
static bool may_be_the_kernels(const char *name)
{
    return (isupper((UCHAR)name[0]) || strncmp(name, "vDbg", 4) == 0) &&
           strncmp(name, "Ndis", 4) != 0 && strncmp(name, "Wsk", 3) != 0;
}

PVOID MmGetSystemRoutineAddress(PUNICODE_STRING SystemRoutineName)
{
    char name[LONGEST_NAME + 1] = "";
    struct rtl_output narrow = {name, LONGEST_NAME, NARROW};
    struct rtl_chars wide;

    KERNEL_CALL(PASSIVE_LEVEL);
    if (!require_counted(&wide, SystemRoutineName, WIDE, "SystemRoutineName"))
        return NULL;
    output_chars(&narrow, wide);

    bool is_whole = strlen(name) == narrow.needed;
    PVOID routine = is_whole && may_be_the_kernels(name) ? dlsym(RTLD_DEFAULT, name) : NULL;
    if (!routine)
        report_refusal("%s was asked for %s, which Pinion does not export", current_routine(),
                       name);
    return routine;
}

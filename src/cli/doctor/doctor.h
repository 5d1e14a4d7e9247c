/* The parts of `pinion doctor`. Each prints one heading, and a line for each thing under it. */
#pragma once

#include "cli/support/base.h"

enum doctor_health {
    HEALTH_GOOD,
    HEALTH_LIMITED, /* only some uses need what is missing */
    HEALTH_BAD
};

void doctor_heading(const char *subject);

/* A line that is not good ends with the cure. */
void doctor_say(enum doctor_health health, const char *format, ...) FORMAT(2);

/* False if `pinion check` could not build and run a program in C. */
bool examine_compilers(void);

/* Looks at the named devices, or else at those bound to VFIO. False if a named one is of no use. */
bool examine_pci(const struct word_list *addresses);

void examine_qemu(void);
void examine_rdma(void);
void examine_memory(void);

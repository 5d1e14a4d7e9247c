/* Loading a library on demand, so that only the runs that need it pay for it, or need it at all. */
#pragma once

#include <stddef.h>

/* A routine to look up, and the function pointer that gets its address. */
struct library_routine {
    const char *name;
    void *pointer;
};

/* For an X macro that lists routines: a member for each, and its row in the table to load. */
#define LIBRARY_MEMBER(name)         __typeof__(name) *(name);
#define LIBRARY_ROUTINE(table, name) {#name, &(table).name},

/*
 * Loads `file` for good, and sets each pointer. Returns NULL, or else the loader's own words for
 * what is missing, which last until the thread's next load; each pointer is then NULL.
 */
const char *library_load(const char *file, const struct library_routine *routines, size_t count);

#define LIBRARY_LOAD(file, routines)                                                               \
    library_load(file, routines, sizeof(routines) / sizeof *(routines))

/* One source file, and the headers that Microsoft's compiler would find for it. */
#pragma once

#include "cli/source_text.h"

/* Where headers are looked for, beside the includer's folder and Pinion's own. */
struct search_path {
    struct words first; /* -I */
    struct words last;  /* after the system's folders */
};

/* One spelling in an #include line. */
struct include {
    const char *name;
    bool is_quoted;
    const char *path;      /* NULL: the system has it, or nobody does */
    bool is_pinions;       /* `path` is in header_folder() */
    bool needs_help;       /* gcc and clang would not find `path` by this spelling */
    const char *also_path; /* another file that the same spelling means elsewhere */
    struct include *next;
};

struct unit_file {
    struct source_text *text;
    struct unit_file *next;
};

struct unit {
    const char *path;
    bool is_cxx;
    struct source_text *source;
    struct unit_file *files; /* the source, then the user's headers */
    struct include *includes;
    bool is_test;        /* includes pinion.h */
    bool is_application; /* a program for Windows */
    bool is_driver;      /* includes the kernel's headers, and nothing that only a test would */
};

/* Exits if the source cannot be read. */
struct unit *unit_scan(const char *path, bool is_cxx, const struct search_path *search);

/* Warns, once for each file of a driver, that `long` is wider here than on Windows. */
void unit_warn_of_long(const struct unit *unit);

/* Names each of the unit's files that is saved as UTF-16. Returns whether there was one. */
bool unit_complain_of_utf16(const struct unit *unit);

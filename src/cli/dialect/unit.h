/* One source file, and the headers that Microsoft's compiler would find for it. */
#pragma once

#include "cli/project/compile_settings.h"
#include "cli/support/source_text.h"

/* Where headers are looked for, beside the includer's folder and Pinion's own. */
struct include_path {
    struct word_list first; /* -I */
    struct word_list last;  /* after the system's folders */
};

/* One spelling in an #include line. */
struct unit_include {
    const char *name;
    bool is_quoted;
    const char *path;      /* NULL: the system has it, or nobody does */
    bool is_pinions;       /* `path` is in header_folder() */
    bool needs_help;       /* gcc and clang would not find `path` by this spelling */
    const char *also_path; /* another file that the same spelling means elsewhere */
    struct unit_include *next;
};

struct unit_file {
    struct source_text *text;
    struct unit_file *next;
};

struct translation_unit {
    const char *path;
    bool is_cxx;
    const struct include_path *search;       /* its own, with its project's folders */
    const struct compile_settings *settings; /* NULL under `pinion cc` */
    struct source_text *source;
    struct unit_file *files; /* the source, then the user's headers */
    struct unit_include *includes;
    bool is_test;        /* includes pinion.h */
    bool is_application; /* a program for Windows */
    bool is_driver;      /* includes the kernel's headers, and nothing that only a test would */
};

/* Exits if the source cannot be read. */
struct translation_unit *unit_scan(const char *path, bool is_cxx,
                                   const struct include_path *search);

/* Warns, once for each file of a driver, that `long` is wider here than on Windows. */
void unit_warn_of_long(const struct translation_unit *unit);

/* Names each of the unit's files that is saved as UTF-16. Returns whether there was one. */
bool unit_complain_of_utf16(const struct translation_unit *unit);

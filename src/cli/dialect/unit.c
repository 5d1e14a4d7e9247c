#include "cli/dialect/unit.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "cli/support/files.h"
#include "cli/support/installation.h"
#include "cli/support/terminal.h"

#define KERNEL_HEADERS  "@(wdm|ntddk|ntifs|ntdef|ndis|ndkpi|wsk|wdf|storport|fltkernel|portcls).h"
#define WINDOWS_HEADERS "@(windows|winsock2|afxwin|atlbase).h"
#define FRAMEWORK_HEADERS                                                                          \
    "@(cmocka.h|unity.h|@(gtest|gmock|catch2|doctest|criterion|CppUTest)/*|catch.hpp|doctest.h)"
#define HOST_HEADERS                                                                               \
    "@(@(unistd|pthread|fcntl|dlfcn|poll|sched|semaphore|signal|check).h|@(sys|arpa|netinet)/*|"   \
    "string|vector|map|unordered_map|list|set|thread|iostream|sstream|fstream)"

/* The files whose #include lines led here, innermost first. */
struct includer {
    const char *folder;
    const struct includer *outer;
};

struct scan {
    struct translation_unit *unit;
    const struct include_path *search;
    bool uses_host;
};

static bool name_matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool look_in(struct unit_include *include, const char *folder)
{
    char *path = windows_path(folder, include->name);

    if (!path || !is_file(path)) {
        free(path);
        return false;
    }

    char *as_spelled = path_join(folder, include->name);
    include->path = path;
    include->needs_help = include->name[0] != '/' && !is_file(as_spelled);
    free(as_spelled);
    return true;
}

static bool look_in_each(struct unit_include *include, const struct word_list *folders)
{
    for (size_t i = 0; i < folders->count; i++) {
        if (look_in(include, folders->items[i]))
            return true;
    }
    return false;
}

static void resolve(struct unit_include *include, const struct includer *includer,
                    const struct include_path *search)
{
    /* Microsoft's compiler also tries the folders of the files that included this one. */
    for (const struct includer *at = includer; at && include->is_quoted; at = at->outer) {
        if (look_in(include, at->folder)) {
            include->needs_help |= at != includer;
            return;
        }
    }
    if (look_in_each(include, &search->first))
        return;
    include->is_pinions = look_in(include, header_folder());
    if (!include->is_pinions)
        look_in_each(include, &search->last);
}

static void record(struct translation_unit *unit, const struct unit_include *include)
{
    struct unit_include *known = unit->includes;

    while (known &&
           !(known->is_quoted == include->is_quoted && same_text(known->name, include->name)))
        known = known->next;
    if (!known) {
        known = allocate(sizeof *known);
        *known = *include;
        LL_APPEND(unit->includes, known);
    } else if (include->needs_help && !known->needs_help) {
        known->path = include->path;
        known->is_pinions = include->is_pinions;
        known->needs_help = true;
    } else if (include->needs_help &&
               source_text_of(known->path) != source_text_of(include->path)) {
        known->also_path = include->path;
    }
}

/* Reads the directive whose `#` is at `hash`. False if it is no #include of a literal name. */
static bool read_include(const struct source_text *file, const char *hash,
                         struct unit_include *include)
{
    const char *word = hash + 1 + strspn(hash + 1, " \t");

    if (!starts_with(word, "include"))
        return false;

    const char *open = word + strlen("include");
    open += strspn(open, " \t");
    if (*open != '"' && *open != '<')
        return false;

    const char *name = file->text + (open - file->code) + 1;
    int length = (int)strcspn(name, *open == '"' ? "\"\n" : ">\n");
    *include =
        (struct unit_include){.name = text_format("%.*s", length, name), .is_quoted = *open == '"'};
    return length > 0;
}

static bool add_file(struct translation_unit *unit, struct source_text *text)
{
    struct unit_file *file;

    LL_SEARCH_SCALAR(unit->files, file, text, text);
    if (file)
        return false;
    file = allocate(sizeof *file);
    file->text = text;
    LL_APPEND(unit->files, file);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): includes nest, and each file is entered once. */
static void scan_file(struct scan *scan, const char *path, const struct includer *outer)
{
    struct source_text *file = source_text_of(path);
    struct unit_include include;

    if (!file || !add_file(scan->unit, file))
        return;

    struct includer includer = {folder_of(path), outer};
    for (const char *hash = file->code; (hash = strchr(hash, '#')); hash++) {
        if (!read_include(file, hash, &include))
            continue;
        resolve(&include, &includer, scan->search);
        record(scan->unit, &include);
        /* In a header, they are more likely a portable driver's, under a conditional. */
        scan->uses_host |= !outer && !include.path && name_matches(HOST_HEADERS, include.name);
        if (include.path && !include.is_pinions)
            scan_file(scan, include.path, &includer);
    }
    free((char *)includer.folder);
}

static bool includes_any(const struct translation_unit *unit, const char *pattern)
{
    const struct unit_include *include = unit->includes;

    while (include && !name_matches(pattern, include->name))
        include = include->next;
    return include;
}

static bool has_entry_point(const struct source_text *source)
{
    static const char *const names[] = {"main", "wmain", "_tmain", "WinMain", "wWinMain"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (defines_function(source, names[i]))
            return true;
    }
    return false;
}

struct translation_unit *unit_scan(const char *path, bool is_cxx, const struct include_path *search)
{
    struct translation_unit *unit = allocate(sizeof *unit);
    struct scan scan = {.unit = unit, .search = search};

    *unit =
        (struct translation_unit){.path = path, .is_cxx = is_cxx, .source = source_text_of(path)};
    if (!unit->source)
        die("%s: %s", path, strerror(errno));
    scan_file(&scan, path, NULL);

    bool is_kernel = includes_any(unit, KERNEL_HEADERS) && !has_entry_point(unit->source);
    unit->is_test = includes_any(unit, "pinion@(.h|/*)");
    unit->is_application = includes_any(unit, WINDOWS_HEADERS) && !is_kernel && !unit->is_test;
    unit->is_driver =
        is_kernel && !unit->is_test && !scan.uses_host && !includes_any(unit, FRAMEWORK_HEADERS);
    return unit;
}

/* The next `long` that is no part of `long long` or `long double`. */
static const char *find_raw_long(const struct source_text *file, const char *from)
{
    for (const char *at = from; (at = find_word(file, at, "long"));) {
        const char *next = skip_spaces(at + strlen("long"));

        if (word_length(next) == strlen("long") && starts_with(next, "long"))
            at = next + 1;
        else if (word_length(next) == strlen("double") && starts_with(next, "double"))
            at = next;
        else
            return at;
    }
    return NULL;
}

void unit_warn_of_long(const struct translation_unit *unit)
{
    for (struct unit_file *file = unit->files; file && unit->is_driver; file = file->next) {
        struct source_text *text = file->text;
        const char *first = text->is_warned_of ? NULL : find_raw_long(text, text->code);
        size_t more = 0;

        text->is_warned_of = true;
        if (!first)
            continue;
        for (const char *at = first; (at = find_raw_long(text, at + 1));)
            more++;
        progress_clear();
        print_text(stderr, text->path);
        fprintf(stderr,
                ":%d: warning: `long` has 64 bits here and 32 on Windows; LONG and ULONG "
                "have 32 on both",
                line_number(text, first));
        fprintf(stderr, more ? " (%zu more in this file)\n" : "\n", more);
    }
}

bool unit_complain_of_utf16(const struct translation_unit *unit)
{
    bool found = false;

    for (const struct unit_file *file = unit->files; file; file = file->next) {
        if (file->text->is_utf16)
            complain("%s is saved as UTF-16, which gcc and clang cannot read: save it as UTF-8",
                     file->text->path);
        found |= file->text->is_utf16;
    }
    return found;
}

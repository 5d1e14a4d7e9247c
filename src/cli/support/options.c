#include "cli/support/options.h"

#include <getopt.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scheduler/protocol.h"
#include "settings/nearest.h"
#include "verify/variation_table.h"

enum {
    MAX_JOBS = 256,
    MAX_TIMEOUT = 86400,
    DEFAULT_BUDGET = 1500,
    DEFAULT_FUZZ_SECONDS = 60,
    ALL = COMMAND_CHECK | COMMAND_RUN | COMMAND_FUZZ,
    JUDGES = COMMAND_CHECK | COMMAND_FUZZ,
    OPERAND = 1, /* what getopt calls a word that is no option */
};

/* An option with a short form has that letter as its key. */
enum {
    KEY_MACHINE = UCHAR_MAX + 1,
    KEY_WITH,
    KEY_FAULT,
    KEY_INPUT,
    KEY_TIME,
    KEY_CORPUS,
    KEY_NO_FAULTS,
    KEY_BUDGET,
    KEY_SCHEDULE,
    KEY_SCHEDULES,
    KEY_STRESS_HARDWARE,
    KEY_STRICT,
    KEY_GDB,
    KEY_TIMEOUT,
    KEY_JUNIT,
    KEY_SARIF,
    KEY_HTML,
    KEY_COVERAGE,
    KEY_EXCLUDE,
    KEY_CONFIGURATION,
    KEY_VERBOSE,
    KEY_ALLOW_MISSING,
};

static const struct option_row {
    int key;
    const char *name;
    const char *value;
    unsigned commands;
    bool shapes_build;
    const char *help;
} rows[] = {
    {KEY_MACHINE, "machine", "M", COMMAND_CHECK, false,
     "run on M instead of the built-in machines; repeatable"},
    {KEY_MACHINE, "machine", "M", COMMAND_RUN | COMMAND_FUZZ, false,
     "run on M ($PINION_MACHINE, or default)"},
    {KEY_WITH, "with", "LAYERS", ALL, false, "add these layers to each machine"},
    {KEY_FAULT, "fault", "ID", COMMAND_RUN, false, "fail the call that `pinion check` named"},
    {KEY_INPUT, "input", "FILE", COMMAND_RUN, false, "replay an input that `pinion fuzz` kept"},
    {KEY_TIME, "time", "SECONDS", COMMAND_FUZZ, false, "search for so long (60)"},
    {KEY_CORPUS, "corpus", "DIR", COMMAND_FUZZ, false, "keep the inputs there (pinion-corpus)"},
    {KEY_SCHEDULE, "schedule", "ID", COMMAND_RUN, false,
     "run the threads in the order that `pinion check` named"},
    {KEY_GDB, "gdb", NULL, COMMAND_RUN, false, "run under gdb, and stop at the first finding"},
    {KEY_NO_FAULTS, "no-faults", NULL, COMMAND_CHECK, false, "vary nothing: one run a machine"},
    {KEY_BUDGET, "budget", "RUNS", COMMAND_CHECK, false,
     "runs for variations beyond one at each place (1500)"},
    {KEY_SCHEDULES, "schedules", "N", COMMAND_CHECK, false,
     "orders of the threads to try on each machine (96 in all)"},
    {KEY_STRESS_HARDWARE, "stress-hardware", NULL, COMMAND_CHECK, false,
     "run every machine and fail every call on a real device too"},
    {KEY_STRICT, "strict", NULL, COMMAND_CHECK, false, "count a declined machine as a fault"},
    {KEY_TIMEOUT, "timeout", "SECONDS", JUDGES, false, "call a longer run a hang (30)"},
    {KEY_TIMEOUT, "timeout", "SECONDS", COMMAND_RUN, false, "stop a longer run (no limit)"},
    {KEY_JUNIT, "junit", "FILE", JUDGES, false, "write each run as a JUnit XML test case"},
    {KEY_SARIF, "sarif", "FILE", JUDGES, false, "write the findings as SARIF 2.1.0"},
    {KEY_HTML, "html", "FILE", JUDGES, false, "write a page with pictures of the memory"},
    {KEY_COVERAGE, "coverage", "FILE", JUDGES, false,
     "write the lines that were reached as an lcov tracefile"},
    {'j', "jobs", "N", ALL, false, "processes at a time (one for each processor)"},
    {KEY_EXCLUDE, "exclude", "PATTERN", ALL, true, "leave out the files that match; repeatable"},
    {KEY_CONFIGURATION, "configuration", "C", ALL, true, "build this configuration of the project"},
    {KEY_VERBOSE, "verbose", NULL, ALL, false, "say how each file is built, and what is skipped"},
    {KEY_ALLOW_MISSING, "allow-missing", NULL, ALL, true,
     "report a routine that nobody defines only if it is called"},
    {'I', NULL, "FOLDER", ALL, true, "look for headers there"},
    {'D', NULL, "NAME[=VALUE]", ALL, true, "define a macro"},
    {'L', NULL, "FOLDER", ALL, true, "look for libraries there"},
    {'l', NULL, "LIBRARY", ALL, true, "link a library, such as cmocka"},
    {'h', "help", NULL, ALL, false, "show this text"},
};

#define EACH_ROW(row)                                                                              \
    const struct option_row *row = rows;                                                           \
    (row) < rows + COUNT_OF(rows);                                                                 \
    (row)++

static bool has_letter(const struct option_row *row)
{
    return row->key <= UCHAR_MAX;
}

static const char *name_of(enum cli_command command)
{
    return command == COMMAND_CHECK ? "check" : command == COMMAND_RUN ? "run" : "fuzz";
}

static _Noreturn void show_help(enum cli_command command)
{
    printf("usage: pinion %s [OPTION...] FILE... [-- ARGUMENT...]\n\n", name_of(command));
    puts(command == COMMAND_CHECK
             ? "Builds the sources with sanitizers, or takes one built program. Runs it on each\n"
               "machine, then again for each call that can fail, failing that call.\n"
               "Exits with 0 if all is clean, 1 for faults, 2 for bad usage or a failed build,\n"
               "and 3 if nothing was proved.\n"
         : command == COMMAND_FUZZ
             ? "Sends a driver series of requests, or varies those of a test, and has its device "
               "lie,\n"
               "steered by the code that this reaches. Reports each fault when the time is up.\n"
               "Exits as `pinion check` does.\n"
             : "Builds as `pinion check` does, and runs the program once, with its own output.\n"
               "Exits with the program's status, or with 1 if that is 0 but there were errors.\n");
    for (EACH_ROW(row)) {
        int width = 0;

        if (!(row->commands & command))
            continue;
        if (has_letter(row))
            width += printf("  -%c%s", row->key, row->name ? "," : "");
        if (row->name)
            width += printf("%s --%s", width ? "" : " ", row->name);
        if (row->value)
            width += printf(" %s", row->value);
        printf("%*s%s\n", 22 - width, "", row->help);
    }
    exit(EXIT_CLEAN);
}

static _Noreturn void reject_option(enum cli_command command, const char *word)
{
    if (!starts_with(word, "--"))
        die("unknown option '%s'; `pinion %s --help` lists the options", word, name_of(command));

    char *typed = text_format("%.*s", (int)strcspn(word + 2, "="), word + 2);
    struct nearest_word nearest = {.typed = typed};
    for (EACH_ROW(row)) {
        if (row->name && (row->commands & command))
            nearest_offer(&nearest, row->name);
    }
    if (same_text(nearest.best, typed))
        die("--%s takes no value", typed);
    die("`pinion %s` has no option '--%s'; the nearest is '--%s'", name_of(command), typed,
        nearest.best);
}

static size_t parse_count(const char *option, const char *text, int least, int most)
{
    char *end;
    long count = strtol(text, &end, 10);

    if (*end || count < least || count > most)
        die("%s takes a number from %d to %d, not '%s'", option, least, most, text);
    return (size_t)count;
}

static double parse_timeout(const char *text)
{
    char *end;
    double seconds = strtod(text, &end);

    if (*end || !(seconds > 0 && seconds <= MAX_TIMEOUT))
        die("--timeout takes seconds, above 0 and up to %d, not '%s'", MAX_TIMEOUT, text);
    return seconds;
}

static const char *parse_fault(const char *id)
{
    struct variation_step steps[VARIATION_MOST_STEPS];

    if (!variation_id_read(id, steps))
        die("'%s' is not the id of a fault; --fault takes one from a replay line", id);
    return id;
}

static const char *parse_schedule(const char *id)
{
    if (!schedule_read(id, &(struct schedule){0}))
        die("'%s' is not the id of an order; --schedule takes one from a replay line", id);
    return id;
}

static size_t processor_count(void)
{
    cpu_set_t set;
    int count = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;

    return count < MAX_JOBS ? (size_t)count : MAX_JOBS;
}

static void apply_to_build(struct cli_options *options, int key, const char *value)
{
    switch (key) {
    case KEY_EXCLUDE:
        words_add(&options->excluded, value);
        break;
    case KEY_CONFIGURATION:
        options->configuration = value;
        break;
    case KEY_VERBOSE:
        options->verbose = true;
        break;
    case KEY_ALLOW_MISSING:
        options->allow_missing = true;
        break;
    case 'L':
        words_add(&options->library_folders, value);
        break;
    case 'l':
        words_add(&options->libraries, value);
        break;
    default:
        words_add(&options->compile_flags, text_format("-%c%s", key, value));
    }
}

static void apply(struct cli_options *options, int key, const char *value)
{
    switch (key) {
    case KEY_MACHINE:
        words_add(&options->machines, value);
        break;
    case KEY_WITH:
        words_add(&options->extra_layers, value);
        break;
    case KEY_FAULT:
        options->fault = parse_fault(value);
        break;
    case KEY_INPUT:
        options->input = value;
        options->program_kind = PROGRAM_PLAYER;
        break;
    case KEY_TIME:
        options->fuzz_seconds = parse_count("--time", value, 1, INT_MAX);
        break;
    case KEY_CORPUS:
        options->corpus = value;
        break;
    case KEY_GDB:
        options->gdb = true;
        break;
    case KEY_NO_FAULTS:
        options->no_faults = true;
        break;
    case KEY_BUDGET:
        options->budget = parse_count("--budget", value, 0, INT_MAX);
        break;
    case KEY_SCHEDULE:
        options->schedule = parse_schedule(value);
        break;
    case KEY_SCHEDULES:
        options->schedules = parse_count("--schedules", value, 0, INT_MAX);
        options->has_schedules = true;
        break;
    case KEY_STRESS_HARDWARE:
        options->stress_hardware = true;
        break;
    case KEY_STRICT:
        options->strict = true;
        break;
    case KEY_TIMEOUT:
        options->timeout = parse_timeout(value);
        break;
    case KEY_JUNIT:
        options->reports[REPORT_JUNIT] = value;
        break;
    case KEY_SARIF:
        options->reports[REPORT_SARIF] = value;
        break;
    case KEY_HTML:
        options->reports[REPORT_HTML] = value;
        break;
    case KEY_COVERAGE:
        options->reports[REPORT_COVERAGE] = value;
        break;
    case 'j':
        options->jobs = parse_count("-j", value, 1, MAX_JOBS);
        break;
    default:
        apply_to_build(options, key, value);
    }
}

static void take_option(struct cli_options *options, int key, const char *value)
{
    const struct option_row *row = rows;

    while (row->key != key)
        row++;

    char *flag = row->name ? text_format("--%s", row->name) : text_format("-%c", key);
    if (row->value && !*value)
        die("%s needs a value", flag);
    if (row->shapes_build)
        WORDS_ADD(&options->build_words, flag, value);
    else
        free(flag);
    apply(options, key, value);
}

/* The rows of one command, in the form that getopt takes. */
struct getopt_tables {
    char letters[2 * COUNT_OF(rows) + 3];
    struct option names[COUNT_OF(rows) + 1];
};

static void fill_tables(struct getopt_tables *tables, enum cli_command command)
{
    /* Operands come in order, and a missing value is told from an unknown option. */
    char *letter = stpcpy(tables->letters, "-:");
    struct option *name = tables->names;

    for (EACH_ROW(row)) {
        if (!(row->commands & command))
            continue;
        if (has_letter(row))
            letter += sprintf(letter, "%c%s", row->key, row->value ? ":" : "");
        if (row->name)
            *name++ = (struct option){row->name, row->value ? required_argument : no_argument, NULL,
                                      row->key};
    }
}

void options_parse(struct cli_options *options, enum cli_command command, int argc, char **argv)
{
    struct getopt_tables tables = {0};

    *options = (struct cli_options){.corpus = "pinion-corpus",
                                    .fuzz_seconds = DEFAULT_FUZZ_SECONDS,
                                    .jobs = processor_count(),
                                    .budget = DEFAULT_BUDGET,
                                    .timeout = command == COMMAND_RUN ? 0 : DEFAULT_TIMEOUT};
    fill_tables(&tables, command);
    for (;;) {
        const char *word = argv[optind];
        int key = getopt_long(argc, argv, tables.letters, tables.names, NULL);

        if (key == -1)
            break;
        if (key == '?')
            reject_option(command, word);
        if (key == ':')
            die("%s needs a value", word);
        if (key == 'h')
            show_help(command);
        if (key == OPERAND)
            words_add(&options->files, optarg);
        else
            take_option(options, key, optarg);
    }
    words_add_list(&options->arguments, (const char *const *)argv + optind);
    if (options->fault && options->input)
        die("give --fault or --input, since an input has its own failures");
    if (!options->files.count)
        die("name the source files, a folder or one built program: pinion %s FILE...",
            name_of(command));
}

/* `pinion cc` */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/build/compiler.h"
#include "cli/build/sources.h"
#include "cli/build/stand_ins.h"
#include "cli/commands.h"
#include "cli/dialect/drivers_files.h"
#include "cli/support/files.h"
#include "cli/support/installation.h"
#include "cli/support/jobs.h"
#include "cli/support/workspace.h"

static const char *const stop_before_link[] = {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only",
                                               NULL};
static const char *const take_next_word[] = {
    "-o",       "-x",      "-I",         "-D",      "-U",       "-L", "-l",
    "-MF",      "-MT",     "-MQ",        "-target", "-include", "-u", "-z",
    "-isystem", "-iquote", "-idirafter", "-Xclang", "-Xlinker", "-T", NULL};

enum role {
    ROLE_FLAG,
    ROLE_SOURCE,
    ROLE_OUTPUT, /* -o and its value */
    ROLE_LINK    /* any other input, or a flag for the linker alone */
};

struct request {
    int count;
    char **words;
    enum role *roles;
    struct include_path search;
    struct compile_settings settings;
    struct translation_unit **units; /* one for each source, in order */
    size_t source_count;
    bool has_input; /* `cc -v` has none, and would try to link if it were given a library */
    bool has_cxx;
    bool stops_early;
};

static bool has_word(const struct request *request, const char *word)
{
    return is_one_of(word, (const char *const *)request->words);
}

static enum role role_of(const char *word)
{
    static const char *const for_linker[] = {"-Xlinker", "-shared", "-static", "-rdynamic",
                                             "-pie",     "-no-pie", "-r",      "-u",
                                             "-z",       "-T",      NULL};
    enum file_kind kind = file_kind_of(word);

    if (word[0] != '-' || !word[1])
        return (kind == FILE_C || kind == FILE_CXX) && is_file(word) ? ROLE_SOURCE : ROLE_LINK;
    if (starts_with(word, "-o"))
        return ROLE_OUTPUT;
    if (starts_with(word, "-l") || starts_with(word, "-L") || starts_with(word, "-Wl,") ||
        starts_with(word, "-fuse-ld") || is_one_of(word, for_linker))
        return ROLE_LINK;
    return ROLE_FLAG;
}

static void note_folder(struct include_path *search, const char *word, const char *next)
{
    if (same_text(word, "-idirafter") && *next)
        words_add(&search->last, next);
    else if (is_one_of(word, (const char *[]){"-I", "-iquote", "-isystem", NULL}) && *next)
        words_add(&search->first, next);
    else if (starts_with(word, "-I") && word[2])
        words_add(&search->first, word + 2);
}

static void note_setting(struct compile_settings *settings, const char *word, const char *next)
{
    if (same_text(word, "-include") && *next)
        words_add(&settings->forced_includes, next);
    else if (same_text(word, "-D") || same_text(word, "-U"))
        words_add(&settings->flags, text_format("%s%s", word, next));
    else if (starts_with(word, "-D") || starts_with(word, "-U") || starts_with(word, "-std="))
        words_add(&settings->flags, word);
}

static struct request read_request(int count, char **words)
{
    struct request request = {count, words, allocate(((size_t)count + 1) * sizeof(enum role))};

    for (int i = 0; i < count; i++) {
        const char *word = words[i];
        enum role role = request.roles[i] = role_of(word);

        note_folder(&request.search, word, i + 1 < count ? words[i + 1] : "");
        note_setting(&request.settings, word, i + 1 < count ? words[i + 1] : "");
        request.stops_early |= is_one_of(word, stop_before_link);
        request.source_count += role == ROLE_SOURCE;
        request.has_cxx |= role == ROLE_SOURCE && file_kind_of(word) == FILE_CXX;
        request.has_input |=
            word[0] != '-' || !word[1] || starts_with(word, "-l") || starts_with(word, "-Wl,");
        if (is_one_of(word, take_next_word))
            request.roles[++i] = role;
    }
    return request;
}

static bool is_cxx_source(const struct request *request, int index)
{
    for (int i = index - 1; i > 0; i--) {
        if (same_text(request->words[i - 1], "-x") && !same_text(request->words[i], "none"))
            return starts_with(request->words[i], "c++");
    }
    return file_kind_of(request->words[index]) == FILE_CXX;
}

static void scan_sources(struct request *request)
{
    size_t count = 0;

    request->units = allocate((request->source_count + 1) * sizeof *request->units);
    for (int i = 0; i < request->count; i++) {
        if (request->roles[i] == ROLE_SOURCE)
            request->units[count++] = unit_scan(request->words[i], is_cxx_source(request, i),
                                                &request->search, &request->settings);
    }
    mark_drivers_files(request->units, count);
}

static void add_source_flags(struct word_list *command, const struct translation_unit *unit)
{
    /* Generated headers must outlast the command, since dependency files name them. */
    add_unit_flags(command, unit, cache_folder());
    /* Microsoft's linker merges variables that have no initialiser. */
    if (unit->is_driver && !unit->is_cxx)
        words_add(command, "-fcommon");
}

static void add_ending(struct word_list *command, const struct request *request)
{
    add_sanitizer_exceptions(command);
    if (request->stops_early)
        return;
    words_add(command, ALLOW_DUPLICATES);
    if (has_word(request, "-r"))
        return;
    add_link_flags(command);
    if (request->has_cxx)
        WORDS_ADD(command, "-lstdc++", "-lm");
}

static void run_or_exit(struct cli_job *job)
{
    job->attached = true;
    jobs_add(job);
    jobs_run(1);
    if (job->wait_status != 0)
        exit(WIFEXITED(job->wait_status) ? WEXITSTATUS(job->wait_status) : EXIT_FAULTS);
    job_free(job);
}

/* If a link follows, an object takes the source's place in the request. */
static void compile_alone(struct request *request, int index, const struct translation_unit *unit)
{
    struct cli_job job = {0};

    words_add(&job.command, compiler_path());
    add_dialect_flags(&job.command);
    add_source_flags(&job.command, unit);
    for (int i = 0; i < request->count; i++) {
        if (i == index || request->roles[i] == ROLE_FLAG)
            words_add(&job.command, request->words[i]);
    }
    add_sanitizer_exceptions(&job.command);
    if (!request->stops_early) {
        request->words[index] = text_format("%s/%d.o", workspace_folder(), index);
        WORDS_ADD(&job.command, "-c", "-o", request->words[index]);
    }
    run_or_exit(&job);
}

/* A driver and its test need different flags, which one run of the compiler cannot give them. */
static int compile_each(struct request *request)
{
    struct cli_job link = {0};

    for (int i = 0, done = 0; i < request->count; i++) {
        if (request->roles[i] == ROLE_SOURCE)
            compile_alone(request, i, request->units[done++]);
    }
    if (request->stops_early)
        return EXIT_CLEAN;
    words_add(&link.command, compiler_path());
    if (compiler_is_clang())
        words_add(&link.command, "-Qunused-arguments");
    for (int i = 0; i < request->count; i++) {
        if (same_text(request->words[i], "-x"))
            i++;
        else
            words_add(&link.command, request->words[i]);
    }
    add_ending(&link.command, request);
    run_or_exit(&link);
    return EXIT_CLEAN;
}

int command_cc(int argc, char **argv)
{
    struct request request = read_request(argc - 1, argv + 1);
    struct word_list command = {0};

    workspace_open();
    scan_sources(&request);
    /* Several sources for one output with no link is a mistake, which the compiler will name. */
    if (request.source_count > 1 && !(request.stops_early && has_word(&request, "-o")))
        return compile_each(&request);
    words_add(&command, compiler_path());
    if (request.has_input)
        add_dialect_flags(&command);
    if (request.source_count)
        add_source_flags(&command, request.units[0]);
    words_add_list(&command, (const char *const *)request.words);
    if (request.has_input)
        add_ending(&command, &request);
    workspace_close();
    execv(command.items[0], (char *const *)command.items);
    die("cannot run %s: %s", command.items[0], strerror(errno));
}

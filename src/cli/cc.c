/* `pinion cc` */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/build/compiler.h"
#include "cli/build/duplicates.h"
#include "cli/build/instrument.h"
#include "cli/build/own_routines.h"
#include "cli/build/response_files.h"
#include "cli/build/sources.h"
#include "cli/build/stand_ins.h"
#include "cli/commands.h"
#include "cli/dialect/drivers_files.h"
#include "cli/dialect/rewrite.h"
#include "cli/support/files.h"
#include "cli/support/installation.h"
#include "cli/support/jobs.h"
#include "cli/support/terminal.h"
#include "cli/support/workspace.h"

static const char *const stop_before_link[] = {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only",
                                               NULL};
static const char *const take_next_word[] = {
    "-o",       "-x",       "-I",         "-D",        "-U",       "-L",          "-l",
    "-MF",      "-MT",      "-MQ",        "-target",   "-include", "-u",          "-z",
    "-isystem", "-iquote",  "-idirafter", "-Xclang",   "-Xlinker", "-T",          "--param",
    "-mllvm",   "-imacros", "-isysroot",  "--sysroot", "-MJ",      "-Xassembler", "-Xpreprocessor",
    NULL};

enum role {
    ROLE_FLAG,
    ROLE_SOURCE,
    ROLE_OUTPUT, /* -o and its value */
    ROLE_LINK    /* any other input, or a flag for the linker alone */
};

struct request {
    int count;
    const char **words;
    enum role *roles;
    struct include_path search;
    struct compile_settings settings;
    struct translation_unit **units; /* one for each source, in order */
    size_t source_count;
    bool has_input; /* `cc -v` has none, and would try to link if it were given a library */
    bool has_cxx;
    bool stops_early;
    struct link_merges merges;
};

static bool has_word(const struct request *request, const char *word)
{
    return is_one_of(word, request->words);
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

/* The value of `option`, joined to it or in the next word. NULL if `word` is another option. */
static const char *value_of(const char *option, const char *word, const char *next)
{
    const char *value = !starts_with(word, option) ? ""
                        : word[strlen(option)]     ? word + strlen(option)
                                                   : next;

    return *value ? value : NULL;
}

static void note_folder(struct include_path *search, const char *word, const char *next)
{
    static const char *const options[] = {"-I", "-iquote", "-isystem", "-idirafter"};

    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *folder = value_of(options[i], word, next);

        if (folder)
            words_add(same_text(options[i], "-idirafter") ? &search->last : &search->first, folder);
    }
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

static struct request read_request(int count, const char **words)
{
    struct request request = {count, words, allocate(((size_t)count + 1) * sizeof(enum role))};

    for (int i = 0; i < count; i++) {
        const char *word = words[i];
        enum role role = request.roles[i] = role_of(word);

        note_folder(&request.search, word, i + 1 < count ? words[i + 1] : "");
        note_setting(&request.settings, word, i + 1 < count ? words[i + 1] : "");
        request.stops_early |= is_one_of(word, stop_before_link);
        /* Other linkers word their errors otherwise, and a partial link may lack the definition. */
        request.merges.functions |= starts_with(word, "-fuse-ld") || same_text(word, "-r");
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

/* How one run of the compiler ended. */
struct cc_outcome {
    int status;
    char *messages;
};

/* The messages as they are to be parsed. */
static const char *without_colours(const char *messages)
{
    char *plain = arena_allocate(strlen(messages) + 1);

    for (char *end = plain; *messages; messages++) {
        if (starts_with(messages, "\033["))
            messages += 2 + strspn(messages + 2, "0123456789;");
        else
            *end++ = *messages;
        if (!*messages)
            break;
    }
    return plain;
}

static void begin_command(struct cli_job *job)
{
    *job = (struct cli_job){.attached = true};
    job_redirect(job, STDERR_FILENO, path_join(workspace_folder(), "messages"));
    job_set_variable(job, "LC_ALL", "C");
    words_add(&job->command, compiler_path());
    /* The compiler writes to a file, so it cannot tell. A later flag of the user's wins. */
    if (takes_colour(stderr))
        words_add(&job->command, "-fdiagnostics-color=always");
}

static struct cc_outcome run_command(struct cli_job *job)
{
    job_run(job);
    job_free(job);

    char *messages = file_read(path_join(workspace_folder(), "messages"), NULL);
    return (struct cc_outcome){WIFEXITED(job->wait_status) ? WEXITSTATUS(job->wait_status)
                                                           : EXIT_FAULTS,
                               messages ? messages : text_copy("")};
}

/* "" stands for any. */
static bool has_sanitizer(const struct request *request, const char *name)
{
    for (int i = 0; i < request->count; i++) {
        if (starts_with(request->words[i], "-fsanitize=") && strstr(request->words[i], name))
            return true;
    }
    return false;
}

static void add_source_flags(struct word_list *command, const struct request *request,
                             const struct translation_unit *unit)
{
    /* Generated headers must outlast the command, since dependency files name them. */
    add_unit_flags(command, unit, cache_folder());
    /* A build with no sanitizer may be meant to be fast. */
    if (has_sanitizer(request, ""))
        add_checking_flags(command, true);
    /* An object that is linked later cannot be compiled again once its variables clash. */
    if (!unit->is_cxx && (request->merges.variables || (request->stops_early && unit->is_driver)))
        words_add(command, "-fcommon");
}

static void add_source(struct word_list *command, const struct translation_unit *unit)
{
    WORDS_ADD(command, "-x", unit_language(unit), unit->path);
}

/* AddressSanitizer has the scheduler's hooks too, so any linker can take what is compiled for it.
 */
static void add_sanitizer_flags(struct word_list *command, const struct request *request)
{
    add_sanitizer_exceptions(command);
    if (has_sanitizer(request, "address"))
        add_access_hooks(command);
}

static void add_ending(struct word_list *command, const struct request *request)
{
    add_sanitizer_flags(command, request);
    if (request->stops_early)
        return;
    if (request->merges.functions)
        words_add(command, ALLOW_DUPLICATES);
    if (has_word(request, "-r"))
        return;
    rename_own_routines(command);
    add_link_flags(command);
    /* libFuzzer needs those hooks for itself. */
    if (has_sanitizer(request, "address") && !has_sanitizer(request, "fuzzer"))
        add_comparison_link_flags(command);
    if (request->has_cxx)
        WORDS_ADD(command, "-lstdc++", "-lm");
}

/* The compiler warns of a -x that no input follows. */
static bool has_input_after(const struct request *request, int index)
{
    for (int i = index + 1; i < request->count; i++) {
        if (request->roles[i] == ROLE_LINK && request->words[i][0] != '-' &&
            is_file(request->words[i]))
            return true;
    }
    return false;
}

/* The user's command as it is, with the flags that its one source needs, if it has one. */
static struct cc_outcome run_whole(struct request *request)
{
    struct cli_job job;

    begin_command(&job);
    if (request->has_input)
        add_dialect_flags(&job.command);
    if (request->source_count)
        add_source_flags(&job.command, request, request->units[0]);
    for (int i = 0; i < request->count; i++) {
        if (request->roles[i] != ROLE_SOURCE || request->source_count > 1) {
            words_add(&job.command, request->words[i]);
            continue;
        }
        add_source(&job.command, request->units[0]);
        if (has_input_after(request, i))
            WORDS_ADD(&job.command, "-x", "none");
    }
    if (request->has_input)
        add_ending(&job.command, request);
    return run_command(&job);
}

static char *object_path(int index)
{
    return text_format("%s/%d.o", workspace_folder(), index);
}

static struct cc_outcome compile_alone(const struct request *request, int index,
                                       const struct translation_unit *unit)
{
    struct cli_job job;

    begin_command(&job);
    add_dialect_flags(&job.command);
    add_source_flags(&job.command, request, unit);
    for (int i = 0; i < request->count; i++) {
        if (request->roles[i] == ROLE_FLAG)
            words_add(&job.command, request->words[i]);
    }
    add_sanitizer_flags(&job.command, request);
    add_source(&job.command, unit);
    if (!request->stops_early)
        WORDS_ADD(&job.command, "-c", "-o", object_path(index));
    return run_command(&job);
}

static struct cc_outcome link_objects(const struct request *request)
{
    struct cli_job job;

    begin_command(&job);
    if (compiler_is_clang())
        words_add(&job.command, "-Qunused-arguments");
    for (int i = 0; i < request->count; i++) {
        if (same_text(request->words[i], "-x"))
            i++;
        else
            words_add(&job.command,
                      request->roles[i] == ROLE_SOURCE ? object_path(i) : request->words[i]);
    }
    add_ending(&job.command, request);
    return run_command(&job);
}

/* A driver and its test need different flags, which one run of the compiler cannot give them. */
static struct cc_outcome run_each(struct request *request)
{
    struct translation_unit **unit = request->units;
    struct cc_outcome outcome = {EXIT_CLEAN};
    struct text_stream messages;

    text_begin(&messages);
    for (int i = 0; i < request->count && outcome.status == EXIT_CLEAN; i++) {
        if (request->roles[i] != ROLE_SOURCE)
            continue;
        do
            outcome = compile_alone(request, i, *unit);
        while (outcome.status != EXIT_CLEAN &&
               mend_errors(*unit, without_colours(outcome.messages)));
        fputs(outcome.messages, messages.to);
        unit++;
    }
    if (outcome.status == EXIT_CLEAN && !request->stops_early) {
        outcome = link_objects(request);
        fputs(outcome.messages, messages.to);
    }
    return (struct cc_outcome){outcome.status, text_end(&messages)};
}

/* As in `pinion check`: an error that Microsoft's tools would not give leads to another attempt. */
static bool can_do_better(struct request *request, const char *messages)
{
    return (request->source_count == 1 && mend_errors(request->units[0], messages)) ||
           merge_duplicates(&request->merges, messages);
}

/* Whether each source is to be compiled by itself. */
static bool needs_objects(const struct request *request)
{
    /* Several sources for one output with no link is a mistake, which the compiler will name. */
    if (request->source_count != 1)
        return request->source_count && !(request->stops_early && has_word(request, "-o"));
    return !request->stops_early && (unit_defines_own_routine(request->units[0]) ||
                                     objects_define_own_routine(request->words));
}

int command_cc(int argc, char **argv)
{
    struct word_list words = expand_response_files((const char *const *)argv + 1);
    struct request request = read_request((int)words.count, words.items);
    struct cc_outcome outcome;

    (void)argc;
    workspace_open();
    scan_sources(&request);
    bool is_split = needs_objects(&request);

    do
        outcome = is_split ? run_each(&request) : run_whole(&request);
    while (outcome.status != EXIT_CLEAN &&
           can_do_better(&request, without_colours(outcome.messages)));
    fputs(outcome.messages, stderr);
    return outcome.status;
}

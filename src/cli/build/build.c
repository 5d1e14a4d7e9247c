#include "cli/build/build.h"

#include <stdlib.h>
#include <string.h>

#include "cli/build/archive.h"
#include "cli/build/compiler.h"
#include "cli/build/duplicates.h"
#include "cli/build/fuzzing.h"
#include "cli/build/gather.h"
#include "cli/build/instrument.h"
#include "cli/build/missing.h"
#include "cli/build/object_cache.h"
#include "cli/build/own_routines.h"
#include "cli/build/stand_ins.h"
#include "cli/build/warnings.h"
#include "cli/dialect/drivers_files.h"
#include "cli/dialect/rewrite.h"
#include "cli/support/files.h"
#include "cli/support/jobs.h"
#include "cli/support/terminal.h"
#include "cli/support/workspace.h"

struct build {
    const struct cli_options *options;
    struct build_sources sources;
    size_t steps_done;
    /* What a failed link showed to be needed. */
    struct link_merges merges;
    const char *stubs;
};

static void show_progress(const struct build *build)
{
    progress_show("building", build->steps_done, build->sources.unit_count + 1);
}

static void count_step(struct cli_job *job)
{
    struct build *build = job->context;

    build->steps_done += build->steps_done <= build->sources.unit_count;
    show_progress(build);
}

static void begin_step(struct cli_job *job, struct build *build)
{
    *job = (struct cli_job){.finished = count_step, .context = build};
    WORDS_ADD(&job->command, compiler_path(), SANITIZERS);
    /* A compiler that is killed cannot remove its own temporary files. */
    job_set_variable(job, "TMPDIR", workspace_folder());
    job_set_variable(job, "LC_ALL", "C");
    /* Reports shorten paths by the real working folder, and $PWD may lead there by a link. */
    job_set_variable(job, "PWD", NULL);
}

static void show_output(const char *output)
{
    progress_clear();
    print_lines(stderr, "", output);
}

static void show_command(const struct build *build, const struct cli_job *job)
{
    if (!build->options->verbose)
        return;
    progress_clear();
    for (size_t i = 0; i < job->command.count; i++) {
        print_shell_word(stderr, job->command.items[i]);
        fputc(i + 1 < job->command.count ? ' ' : '\n', stderr);
    }
}

static void add_each(struct word_list *command, const char *flag, const struct word_list *values)
{
    for (size_t i = 0; i < values->count; i++)
        WORDS_ADD(command, flag, values->items[i]);
}

static void begin_compiling(struct cli_job *job, struct build *build,
                            const struct translation_unit *unit)
{
    struct word_list *command = &job->command;

    begin_step(job, build);
    add_dialect_flags(command);
    add_unit_flags(command, unit, workspace_folder());
    add_checking_flags(command, !has_only_test_code(&build->sources, unit));
    add_sanitizer_exceptions(command);
    add_hook_flags(command, &build->sources, unit);
    words_add_list(command, unit->settings->flags.items);
    words_add_list(command, build->options->compile_flags.items);
    add_each(command, "-I", &unit->search->first);
    add_each(command, "-idirafter", &unit->search->last);
    if (!unit->is_test)
        add_each(command, "-include", &unit->settings->forced_includes);
    if (build->merges.variables)
        words_add(command, "-fcommon");
    /* So that every missing name is told. */
    if (compiler_is_clang())
        WORDS_ADD(command, "-ferror-limit=0", "-fno-spell-checking");
    /* With optimisation, locals that a __try block sets would be stale in its handler. */
    WORDS_ADD(command, "-O0", "-x", unit_language(unit), unit->path);
}

static char *object_path(const struct build *build, size_t index)
{
    return text_format("%s/%zu-%.100s.o", workspace_folder(), index,
                       basename(build->sources.units[index]->path));
}

static void find_missing_headers(struct missing_names *missing, struct build *build,
                                 const struct translation_unit *unit)
{
    struct cli_job job;

    begin_compiling(&job, build, unit);
    WORDS_ADD(&job.command, "-M", "-MG", "-w");
    job_run(&job);
    missing_read_dependencies(missing, unit, job.output);
    job_free(&job);
}

/* Shows one file's errors, since those of a header would be repeated, and what all files lack. */
static _Noreturn void fail_to_compile(struct build *build, const struct cli_job *jobs,
                                      size_t failed)
{
    struct translation_unit **units = build->sources.units;
    struct missing_names missing = {0};

    for (size_t i = 0; i < build->sources.unit_count; i++) {
        if (strstr(jobs[i].output, "fatal error: "))
            find_missing_headers(&missing, build, units[i]);
        if (jobs[i].wait_status != 0)
            missing_read_compiler(&missing, jobs[i].output);
    }
    show_first_errors(jobs[failed].output);
    missing_report(&missing);
    die("%s does not compile", units[failed]->path);
}

static void queue_compiling(struct cli_job *job, struct build *build, size_t index)
{
    begin_compiling(job, build, build->sources.units[index]);
    words_add(&job->command, "-c");
    show_command(build, job);
    object_cache_add_job(job, build->sources.units[index]->path, object_path(build, index));
}

/* Queues each unit again whose errors Microsoft's compiler would not give. False if there is none.
 */
static bool queue_mended(struct cli_job *jobs, struct build *build)
{
    bool has_any = false;

    for (size_t i = 0; i < build->sources.unit_count; i++) {
        struct translation_unit *unit = build->sources.units[i];

        if (jobs[i].wait_status != 0 && (sources_fill_unset_macros(unit, jobs[i].output) ||
                                         mend_errors(unit, jobs[i].output))) {
            job_free(&jobs[i]);
            queue_compiling(&jobs[i], build, i);
            has_any = true;
        }
    }
    return has_any;
}

/* Returns the compiler's warnings. */
static char *compile(struct build *build)
{
    size_t count = build->sources.unit_count;
    struct cli_job *jobs = allocate((count + 1) * sizeof *jobs);
    struct text_stream warnings;

    build->steps_done = 0;
    for (size_t i = 0; i < count; i++)
        queue_compiling(&jobs[i], build, i);
    show_progress(build);
    do
        jobs_run(build->options->jobs);
    while (queue_mended(jobs, build));
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].wait_status != 0)
            fail_to_compile(build, jobs, i);
    }
    text_begin(&warnings);
    for (size_t i = 0; i < count; i++) {
        copy_warnings(warnings.to, jobs[i].output);
        job_free(&jobs[i]);
    }
    free(jobs);
    return text_end(&warnings);
}

static void run_linker(struct cli_job *job, struct build *build, const char *program)
{
    const struct cli_options *options = build->options;
    struct word_list members = {0};

    begin_step(job, build);
    WORDS_ADD(&job->command, "-o", program);
    if (options->program_kind == PROGRAM_PLAYER)
        add_player_start(&job->command);
    for (size_t i = 0; i < build->sources.unit_count; i++)
        words_add(build->sources.units[i]->settings->library ? &members : &job->command,
                  object_path(build, i));
    add_archive_of(&job->command, &members);
    words_free(&members);
    words_add_list(&job->command, build->sources.to_link.items);
    if (build->stubs)
        words_add(&job->command, build->stubs);
    if (build->merges.functions)
        words_add(&job->command, ALLOW_DUPLICATES);
    if (options->allow_missing)
        words_add(&job->command, "-Wl,--no-demangle");
    for (size_t i = 0; i < options->library_folders.count; i++)
        add_library_folder(&job->command, options->library_folders.items[i]);
    add_each(&job->command, "-l", &options->libraries);
    if (options->program_kind == PROGRAM_PLAYER)
        add_player_end(&job->command);
    add_coverage_link_flags(&job->command);
    add_link_flags(&job->command);
    if (build->sources.has_cxx)
        WORDS_ADD(&job->command, "-lstdc++", "-lm");
    rename_own_routines(&job->command);
    show_command(build, job);
    job_run(job);
}

/* Returns whether another attempt to link could do better. */
static bool mend_link(struct build *build, const char *output)
{
    bool merged_variables = build->merges.variables;
    struct missing_names missing = {0};

    if (merge_duplicates(&build->merges, output)) {
        if (build->merges.variables && !merged_variables)
            free(compile(build));
        return true;
    }
    if (!build->options->allow_missing || build->stubs)
        return false;
    missing_read_linker(&missing, output);
    build->stubs = text_format("%s/missing.s", workspace_folder());
    file_write(build->stubs, missing_stubs(&missing));
    return true;
}

static _Noreturn void fail_to_link(const struct build *build, const char *output)
{
    struct missing_names missing = {0};

    missing_read_linker(&missing, output);
    if (is_one_of("DriverEntry", missing.routines.items))
        die("nothing to run: the sources define neither main nor DriverEntry");
    show_first_errors(output);
    missing_report(&missing);
    if (missing.routines.count && !build->options->allow_missing)
        die("the program does not link: define those in a test, or pass --allow-missing");
    die("the program does not link");
}

static const char *link_program(struct build *build)
{
    const char *program = text_format("%s/program", workspace_folder());
    struct cli_job job;

    for (run_linker(&job, build, program); job.wait_status != 0; run_linker(&job, build, program)) {
        if (!mend_link(build, job.output))
            fail_to_link(build, job.output);
        job_free(&job);
    }
    /* The linker takes ASan's guard after a merged variable for a change of size. */
    if (!build->merges.variables)
        show_output(job.output);
    job_free(&job);
    return program;
}

struct built_program build_program(const struct cli_options *options)
{
    struct build build = {.options = options};

    sources_gather(&build.sources, options);
    if (build.sources.program)
        return (struct built_program){build.sources.program};
    mark_drivers_files(build.sources.units, build.sources.unit_count);
    object_cache_open(build.sources.has_cxx);

    char *warnings = compile(&build);
    show_warnings(warnings, options->verbose);
    free(warnings);

    struct built_program program = {link_program(&build), .has_default_main = true};
    for (size_t i = 0; i < build.sources.unit_count; i++)
        program.has_default_main &= !build.sources.units[i]->has_main;
    choose_counted_files(&program, &build.sources);
    return program;
}

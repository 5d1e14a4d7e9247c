#include "cli/build.h"

#include <stdlib.h>
#include <string.h>

#include "cli/compiler.h"
#include "cli/jobs.h"
#include "cli/sources.h"
#include "cli/terminal.h"
#include "cli/workspace.h"

#define SANITIZERS "-fsanitize=address,undefined"

struct build {
    const struct options *options;
    struct sources sources;
    struct words objects;
    size_t steps_done;
};

static void show_progress(const struct build *build)
{
    progress_show("building", build->steps_done, build->sources.to_compile.count + 1);
}

static void count_step(struct job *job)
{
    struct build *build = job->context;

    build->steps_done++;
    show_progress(build);
}

static void begin_step(struct job *job, struct build *build)
{
    *job = (struct job){.finished = count_step, .context = build};
    WORDS_ADD(&job->command, compiler_path(), SANITIZERS);
    /* A compiler that is killed cannot remove its own temporary files. */
    job_set_variable(job, "TMPDIR", workspace_folder());
}

/* Shows what the compiler said, and returns whether it succeeded. */
static bool end_step(struct job *job)
{
    bool succeeded = job->wait_status == 0;

    progress_clear();
    print_lines(stderr, "", job->output);
    job_free(job);
    return succeeded;
}

static void add_compile_step(struct job *job, struct build *build, size_t index)
{
    const char *source = build->sources.to_compile.items[index];
    const char *object =
        text_format("%s/%zu-%.100s.o", workspace_folder(), index, basename(source));

    begin_step(job, build);
    add_dialect_flags(&job->command);
    add_sanitizer_exceptions(&job->command);
    words_add_list(&job->command, build->options->compile_flags.items);
    /* With optimisation, locals that a __try block sets would be stale in its handler. */
    WORDS_ADD(&job->command, "-O0", "-c", source, "-o", object);
    words_add(&build->objects, object);
    jobs_add(job);
}

static void compile(struct build *build)
{
    const struct words *sources = &build->sources.to_compile;
    struct job *jobs = allocate((sources->count + 1) * sizeof *jobs);

    for (size_t i = 0; i < sources->count; i++)
        add_compile_step(&jobs[i], build, i);
    show_progress(build);
    jobs_run(build->options->jobs);
    /* A mistake in a header would only be repeated by each later file. */
    for (size_t i = 0; i < sources->count; i++) {
        if (!end_step(&jobs[i]))
            die("%s does not compile", sources->items[i]);
    }
    free(jobs);
}

static void add_user_libraries(struct words *command, const struct options *options)
{
    for (size_t i = 0; i < options->library_folders.count; i++)
        add_library_folder(command, options->library_folders.items[i]);
    for (size_t i = 0; i < options->libraries.count; i++)
        WORDS_ADD(command, "-l", options->libraries.items[i]);
}

static const char *link_program(struct build *build)
{
    const char *program = text_format("%s/program", workspace_folder());
    struct job job;

    begin_step(&job, build);
    WORDS_ADD(&job.command, "-o", program);
    words_add_list(&job.command, build->objects.items);
    words_add_list(&job.command, build->sources.to_link.items);
    add_user_libraries(&job.command, build->options);
    add_link_flags(&job.command);
    if (build->sources.has_cxx)
        WORDS_ADD(&job.command, "-lstdc++", "-lm");
    jobs_add(&job);
    jobs_run(1);
    if (!end_step(&job))
        die("the program does not link");
    return program;
}

const char *build_program(const struct options *options)
{
    struct build build = {.options = options};

    sources_gather(&build.sources, options);
    if (build.sources.program)
        return build.sources.program;
    compile(&build);
    return link_program(&build);
}

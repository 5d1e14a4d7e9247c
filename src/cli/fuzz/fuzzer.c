#include "cli/fuzz/fuzzer.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support/files.h"
#include "cli/support/jobs.h"
#include "cli/support/terminal.h"
#include "cli/support/workspace.h"
#include "verify/fuzz_protocol.h"
#include "verify/record.h"

/* libFuzzer runs in rounds that double in length, so that there is progress to show. */
enum {
    FIRST_ROUND_SECONDS = 2,
    LONGEST_ROUND_SECONDS = 32,
    SHRINK_SECONDS = 2, /* with no gain */
    SHRINK_TIMEOUT = 30
};

static void begin_job(struct cli_job *job, const struct fuzzer *fuzzer, const char *artifact,
                      int seconds)
{
    *job = (struct cli_job){0};
    /* What the driver prints is thrown away, and the library finds its leaks. */
    WORDS_ADD(&job->command, fuzzer->program, "-close_fd_mask=3", "-detect_leaks=0",
              "-entropic_scale_per_exec_time=1", "-print_funcs=0", "-print_final_stats=1",
              "-report_slow_units=86400", text_format("-max_len=%d", FUZZ_LONGEST_INPUT),
              text_format("-timeout=%d", (int)fuzzer->options->timeout + 1),
              text_format("-max_total_time=%d", seconds),
              text_format("-exact_artifact_path=%s", artifact));
    job_set_variable(job, MACHINE_VARIABLE, fuzzer->machine);
    job_set_variable(job, "TMPDIR", workspace_folder());
    job_set_variable(job, "ASAN_OPTIONS",
                     "detect_leaks=0:detect_stack_use_after_return=1:symbolize=0");
    job_set_variable(job, "UBSAN_OPTIONS", "halt_on_error=1");
}

static size_t runs_in(const char *output)
{
    static const char label[] = "stat::number_of_executed_units:";
    const char *found = strstr(output, label);

    return found ? strtoul(found + strlen(label), NULL, 10) : 0;
}

static void show_progress(const struct fuzzer *fuzzer)
{
    struct word_list corpus = folder_entries(fuzzer->options->corpus);

    printf("%4.0f s: %zu runs, %.0f a second, %zu inputs kept\n", fuzzer->seconds, fuzzer->runs,
           (double)fuzzer->runs / fuzzer->seconds, corpus.count);
    fflush(stdout);
    words_free_all(&corpus);
}

static void run_round(struct fuzzer *fuzzer, int seconds)
{
    char *artifact = text_format("%s/failure", workspace_folder());
    struct cli_job job;

    begin_job(&job, fuzzer, artifact, seconds);
    WORDS_ADD(&job.command, fuzzer->options->corpus, fuzzer->seeds);
    jobs_add(&job);
    jobs_run(1);
    fuzzer->runs += runs_in(job.output);
    fuzzer->seconds += job.seconds;
    if (is_file(artifact)) {
        fuzzer->failure = artifact;
        fuzzer->output = text_copy(job.output);
    } else if (job.wait_status != 0) {
        print_lines(stderr, "", job.output);
        die("libFuzzer failed");
    }
    job_free(&job);
}

static void shrink(struct fuzzer *fuzzer)
{
    char *smaller = text_format("%s/smaller", workspace_folder());
    struct cli_job job;

    begin_job(&job, fuzzer, smaller, SHRINK_SECONDS);
    WORDS_ADD(&job.command, "-minimize_crash=1", fuzzer->failure);
    job.timeout = SHRINK_TIMEOUT;
    jobs_add(&job);
    jobs_run(1);
    job_free(&job);
    if (is_file(smaller))
        fuzzer->failure = smaller;
}

void fuzzer_run(struct fuzzer *fuzzer)
{
    int round = FIRST_ROUND_SECONDS;

    for (int left = (int)fuzzer->options->fuzz_seconds; left > 0 && !fuzzer->failure;
         left = (int)((double)fuzzer->options->fuzz_seconds - fuzzer->seconds)) {
        run_round(fuzzer, round < left ? round : left);
        show_progress(fuzzer);
        round = round < LONGEST_ROUND_SECONDS ? 2 * round : round;
    }
    /* Each attempt at a smaller hang would take the whole time limit. */
    if (fuzzer->failure && !strstr(fuzzer->output, "libFuzzer: timeout"))
        shrink(fuzzer);
}

/* JUnit XML: a suite for each machine, and a case for each run. */
#include <stdlib.h>

#include "cli/report/formats.h"
#include "cli/report/markup.h"
#include "cli/report/text.h"
#include "cli/results/explain.h"
#include "cli/support/files.h"

struct counts {
    size_t tests;
    size_t failures;
    size_t errors;
    size_t skipped;
    double seconds;
};

/* The first error of a run that the machine's plain run has not shown already, or NULL. */
static const struct result_problem *failure_of(const struct sweep_run *run)
{
    const struct result_problem *problem = run->problems;

    while (problem && (!problem_is_fault(problem) || problem->is_repeat))
        problem = problem->next;
    return problem;
}

/* Why a run that is no failure is no pass either, or NULL. */
static const char *reason_to_skip(const struct sweep_run *run)
{
    if (failure_of(run) || run->verdict == VERDICT_UNPROVED)
        return NULL;
    if (run->verdict == VERDICT_FAULT)
        return "it only repeats the faults of the run with no call failed";
    if (run->verdict == VERDICT_DECLINED)
        return "the program declined this machine";
    if (run->ended_by_suppressed)
        return "a suppressed fault ended the run";
    return run->fault && !run->took_last_step ? "the call was not reached again" : NULL;
}

static void count_runs(struct counts *counts, const struct machine_result *machine)
{
    for (const struct sweep_run *run = machine->runs; run; run = run->next) {
        counts->tests++;
        counts->failures += failure_of(run) != NULL;
        counts->errors += run->verdict == VERDICT_UNPROVED;
        counts->skipped += reason_to_skip(run) != NULL;
        counts->seconds += run->seconds;
    }
}

static void write_counts(FILE *to, const struct counts *counts)
{
    fprintf(to, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n",
            counts->tests, counts->failures, counts->errors, counts->skipped, counts->seconds);
}

/* A CI follows a case by its name, so that holds no line or fault id, which edits would change. */
static char *case_name(const struct sweep_run *run, struct text_table **earlier)
{
    char *what = run->fault ? describe_injection(run->fault) : text_copy("no call failed");
    char *name = run->injected_at ? text_format("%s in %s", what, run->injected_at->function)
                                  : text_copy(what);
    size_t namesakes = text_table_count(earlier, name);
    char *unique = namesakes > 1 ? text_format("%s (%zu)", name, namesakes) : text_copy(name);

    free(what);
    free(name);
    return unique;
}

/* What the terminal would say of this run alone. */
static char *run_log(const struct sweep_run *run, const struct cli_options *options)
{
    struct text_stream stream;
    FILE *to = text_begin(&stream);
    char *gap = run->fault && !run->is_lost && !run->qemu_failure ? NULL : describe_gap(run);

    for (const struct result_problem *problem = run->problems; problem; problem = problem->next) {
        if (problem->is_repeat)
            continue;
        text_report_problem(to, problem);
        text_report_output(to, problem);
    }
    if (ftell(to) > 0) {
        char *replay = replay_command(options, run);

        if (run->injected)
            text_report_note(to, run->injected_at, "the failure was injected here");
        fprintf(to, "replay: %s\n", replay);
        free(replay);
    }
    if (gap)
        text_report_note(to, NULL, gap);
    free(gap);
    return text_end(&stream);
}

static void write_case(FILE *to, const struct sweep_run *run, const char *name,
                       const struct cli_options *options)
{
    const struct result_problem *failure = failure_of(run);
    const char *skipped = reason_to_skip(run);
    char *log = run_log(run, options);

    markup(to, "    <testcase classname=\"%s\" name=\"%s\"", run->machine, name);
    if (failure && failure->stack && failure->stack->line) {
        markup(to, " file=\"%s\"", failure->stack->file);
        fprintf(to, " line=\"%d\"", failure->stack->line);
    }
    fprintf(to, " time=\"%.3f\">\n", run->seconds);
    if (skipped)
        markup(to, "      <skipped message=\"%s\"/>\n", skipped);
    if (failure)
        markup(to, "      <failure type=\"%s\" message=\"%s\">%S</failure>\n", failure->rule,
               failure->message, log);
    else if (run->verdict == VERDICT_UNPROVED)
        markup(to, "      <error message=\"the run proved nothing\">%S</error>\n", log);
    else if (*log)
        markup(to, "      <system-out>%S</system-out>\n", log);
    fputs("    </testcase>\n", to);
    free(log);
}

static void write_suite(FILE *to, const struct machine_result *machine,
                        const struct cli_options *options)
{
    struct counts counts = {0};
    struct text_table *names = NULL;

    count_runs(&counts, machine);
    markup(to, "  <testsuite name=\"%s\"", machine->runs->machine);
    write_counts(to, &counts);
    for (const struct sweep_run *run = machine->runs; run; run = run->next) {
        char *name = case_name(run, &names);

        write_case(to, run, name, options);
        free(name);
    }
    fputs("  </testsuite>\n", to);
    text_table_free(&names);
}

void junit_write(FILE *to, const struct check_results *results)
{
    struct counts counts = {0};

    for (size_t i = 0; i < results->machine_count; i++)
        count_runs(&counts, &results->machines[i]);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"pinion\"", to);
    write_counts(to, &counts);
    for (size_t i = 0; i < results->machine_count; i++)
        write_suite(to, &results->machines[i], results->options);
    fputs("</testsuites>\n", to);
}

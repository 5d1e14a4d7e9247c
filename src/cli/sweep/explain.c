#include "cli/sweep/explain.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/build/compiler.h"
#include "cli/support/files.h"
#include "cli/support/terminal.h"

static void print_words(FILE *to, const char *const *words)
{
    for (; words && *words; words++) {
        fputc(' ', to);
        print_shell_word(to, *words);
    }
}

char *replay_command(const struct cli_options *options, const struct sweep_run *run)
{
    const char *compiler = getenv(COMPILER_VARIABLE);
    char *command;
    size_t size;
    FILE *to = open_memstream(&command, &size);

    if (!to)
        die("out of memory");
    if (compiler && *compiler) {
        fputs(COMPILER_VARIABLE "=", to);
        print_shell_word(to, compiler);
        fputc(' ', to);
    }
    /* As it was typed, since the command need not be on the PATH. */
    print_shell_word(to, program_invocation_name);
    print_words(to, (const char *[]){"run", "--machine", run->machine, NULL});
    if (run->injected && run->fault)
        print_words(to, (const char *[]){"--fault", run->fault->id, NULL});
    if (run->timed_out)
        fprintf(to, " --timeout %g", options->timeout);
    print_words(to, options->build_words.items);
    print_words(to, options->files.items);
    if (options->arguments.count)
        fputs(" --", to);
    print_words(to, options->arguments.items);
    if (fclose(to) != 0)
        die("out of memory");
    return command;
}

char *describe_injection(const struct fault_place *fault)
{
    static const struct {
        const char *suffix;
        const char *effect;
    } ways[] = {
        {"-short", "give fewer pages than were asked for"},
        {"-late", "pend, and then fail through its callback"},
        {"-cut", "lose the connection in the middle of its transfer"},
    };
    const char *effect = "fail";

    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        if (same_text(strchrnul(fault->id, '-'), ways[i].suffix))
            effect = ways[i].effect;
    }
    return text_format("%s was made to %s", fault->routine, effect);
}

char *describe_gap(const struct sweep_run *run)
{
    if (run->ended_by_suppressed)
        return text_copy("a suppressed fault ended the program, so the rest of it did not run");
    if (!run->boots)
        return text_copy("the program never booted a machine");
    if (!run->booted_as_asked)
        return text_format("the program booted its own machine, '%s', instead", run->own_machine);
    if (run->shutdowns < run->boots && run->verdict == VERDICT_CLEAN)
        return text_copy("the program never called pinion_shutdown, which finds leaks");
    return NULL;
}

static bool same_injection(const struct sweep_run *one, const struct sweep_run *other)
{
    return one->injected && other->injected && same_line(one->injected_at, other->injected_at) &&
           same_text(strchrnul(one->fault->id, '-'), strchrnul(other->fault->id, '-'));
}

static bool same_machine(const struct sweep_run *one, const struct sweep_run *other)
{
    return one->machine == other->machine;
}

static bool is_first(const struct result_defect *defect, const struct defect_sighting *sighting,
                     bool (*alike)(const struct sweep_run *, const struct sweep_run *))
{
    const struct defect_sighting *first = defect->sightings;

    while (first != sighting && !alike(first->run, sighting->run))
        first = first->next;
    return first == sighting;
}

/* One leak may lie on several failure paths, and each needs its own fix. */
struct result_note *describe_injections(const struct result_defect *defect)
{
    const struct defect_sighting *seen;
    struct result_note *notes = NULL;

    if (!defect->sightings->run->injected)
        return NULL;
    DL_FOREACH (defect->sightings, seen) {
        if (!seen->run->injected || !is_first(defect, seen, same_injection))
            continue;

        char *injection = describe_injection(seen->run->fault);
        char *message = text_format("%s %s", notes ? "also after" : "after", injection);
        note_add(&notes, message, seen->run->injected_at);
        free(message);
        free(injection);
    }
    return notes;
}

char *describe_machines(const struct result_defect *defect)
{
    struct text_stream stream;
    FILE *to = text_begin(&stream);
    const struct defect_sighting *seen;
    bool injected = defect->sightings->run->injected;

    DL_FOREACH (defect->sightings, seen) {
        if (!is_first(defect, seen, same_machine))
            continue;
        if (seen->run->injected && !injected)
            fputs("; after an injected failure, also on:", to);
        injected |= seen->run->injected;
        if (seen != defect->sightings)
            fputc(' ', to);
        print_shell_word(to, seen->run->machine);
    }
    return text_end(&stream);
}

char *describe_sweep(const struct machine_result *machine, const struct cli_options *options)
{
    if (options->no_faults)
        return text_copy("none: --no-faults");
    if (machine->is_spared)
        return text_copy("none: a real device, and no --stress-hardware");
    if (machine->runs->timed_out)
        return text_copy("none: the plain run hung");
    if (machine->places_failed < machine->places_tried)
        return text_format("%zu of %zu: the rest were not reached again", machine->places_failed,
                           machine->places_tried);

    size_t cut_short = 0;
    for (const struct sweep_run *run = machine->runs->next; run; run = run->next)
        cut_short += run->ended_by_suppressed;
    if (cut_short)
        return text_format("%zu, and a suppressed fault ended %zu of those runs",
                           machine->places_failed, cut_short);
    return text_format("%zu", machine->places_failed);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

char *describe_faults(const struct check_results *results)
{
    size_t count = results->error_count;

    return count ? text_format("%zu fault%s", count, plural(count)) : text_copy("No faults");
}

char *describe_totals(const struct check_results *results)
{
    struct text_stream stream;
    FILE *to = text_begin(&stream);
    size_t declined = 0;

    for (size_t i = 0; i < results->machine_count; i++)
        declined += results->machines[i].verdict == VERDICT_DECLINED;
    if (results->warning_count)
        fprintf(to, " and %zu warning%s", results->warning_count, plural(results->warning_count));
    fprintf(to, " in %zu run%s on %zu machine%s", results->run_count, plural(results->run_count),
            results->machine_count, plural(results->machine_count));
    if (declined)
        fprintf(to, ", %zu of them declined", declined);
    if (results->suppressed_count)
        fprintf(to, "; %zu finding%s suppressed", results->suppressed_count,
                plural(results->suppressed_count));
    fputc('.', to);
    return text_end(&stream);
}

const char *verdict_word(enum run_verdict verdict)
{
    static const char *const words[] = {
        [VERDICT_CLEAN] = "clean", [VERDICT_DECLINED] = "declined", [VERDICT_FAULT] = "fault"};

    return words[verdict];
}

const char *problem_level(const struct result_problem *problem)
{
    if (problem->suppressed_by)
        return "suppressed";
    if (problem->is_error)
        return "error";
    return problem_is(problem, RUN_DECLINED) ? "declined" : "warning";
}

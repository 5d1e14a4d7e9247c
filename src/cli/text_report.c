#include "cli/text_report.h"

#include <stdlib.h>
#include <string.h>

#include "cli/explain.h"
#include "cli/terminal.h"

enum {
    CALLERS_SHOWN = 4,
    INJECTIONS_SHOWN = 4
};

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void print_styled(FILE *to, enum style style, const char *text)
{
    set_style(to, style);
    print_text(to, text);
    set_style(to, STYLE_PLAIN);
}

static void print_place(FILE *to, const struct frame *place)
{
    print_text(to, place ? place->file : "pinion");
    if (place && place->line) {
        fprintf(to, ":%d", place->line);
    } else if (place) {
        fputs(" (", to);
        print_text(to, place->function);
        fputs(", built without -g)", to);
    }
}

static void print_message(FILE *to, const struct frame *place, enum style style, const char *label,
                          const char *message)
{
    set_style(to, STYLE_BOLD);
    print_place(to, place);
    fputs(": ", to);
    print_styled(to, style, label);
    fputc(' ', to);
    print_text(to, message);
}

void text_report_note(FILE *to, const struct frame *place, const char *message)
{
    print_message(to, place, STYLE_CYAN, "note:", message);
    fputc('\n', to);
}

static void print_callers(FILE *to, const struct frame *stack)
{
    const struct frame *caller = stack ? stack->next : NULL;

    for (int shown = 0; caller && shown < CALLERS_SHOWN; caller = caller->next) {
        if (same_line(caller, caller->prev))
            continue;
        shown++;
        fputs("    called from ", to);
        print_place(to, caller);
        fputs(" (", to);
        print_text(to, caller->function);
        fputs(")\n", to);
    }
}

static void print_problem(FILE *to, const struct problem *problem)
{
    const char *label = problem->is_error                   ? "error:"
                        : problem_is(problem, RUN_DECLINED) ? "declined:"
                                                            : "warning:";
    char *tag = text_format(" [%s%s%s]", problem->rule, *problem->code ? ", " : "", problem->code);

    print_message(to, problem->stack, problem->is_error ? STYLE_RED : STYLE_YELLOW, label,
                  problem->message);
    print_text(to, tag);
    fputc('\n', to);
    free(tag);
    print_callers(to, problem->stack);
    for (const struct note *note = problem->notes; note; note = note->next)
        text_report_note(to, note->stack, note->message);
}

static bool same_injection(const struct run *one, const struct run *other)
{
    return one->injected && other->injected && same_line(one->injected_at, other->injected_at) &&
           same_text(strchrnul(one->fault->id, '-'), strchrnul(other->fault->id, '-'));
}

static bool same_machine(const struct run *one, const struct run *other)
{
    return one->machine == other->machine;
}

static bool is_first(const struct defect *defect, const struct sighting *sighting,
                     bool (*alike)(const struct run *, const struct run *))
{
    const struct sighting *first = defect->sightings;

    while (first != sighting && !alike(first->run, sighting->run))
        first = first->next;
    return first == sighting;
}

/* One leak may lie on several failure paths, and each needs its own fix. */
static void print_injections(FILE *to, const struct defect *defect)
{
    const struct sighting *seen;
    size_t count = 0;

    DL_FOREACH (defect->sightings, seen) {
        if (!seen->run->injected || !is_first(defect, seen, same_injection) ||
            count++ >= INJECTIONS_SHOWN)
            continue;

        char *injection = describe_injection(seen->run->fault);
        char *message = text_format("%s %s", count == 1 ? "after" : "also after", injection);
        text_report_note(to, seen->run->injected_at, message);
        free(message);
        free(injection);
    }
    if (count > INJECTIONS_SHOWN)
        fprintf(to, "    and after %zu more\n", count - INJECTIONS_SHOWN);
}

static void print_machines(FILE *to, const struct defect *defect)
{
    const struct sighting *seen;
    bool injected = defect->sightings->run->injected;

    fputs("seen on:", to);
    DL_FOREACH (defect->sightings, seen) {
        if (!is_first(defect, seen, same_machine))
            continue;
        if (seen->run->injected && !injected)
            fputs("; after an injected failure, also on:", to);
        injected |= seen->run->injected;
        fputc(' ', to);
        print_shell_word(to, seen->run->machine);
    }
    fputc('\n', to);
}

static void print_defect(FILE *to, const struct defect *defect, const struct options *options)
{
    const struct run *run = defect->sightings->run;
    char *replay = replay_command(options, run);

    print_problem(to, defect->problem);
    if (run->injected)
        print_injections(to, defect);
    if (defect->problem->output) {
        fputs("its output ended with:\n", to);
        print_lines(to, "    | ", defect->problem->output);
    }
    print_machines(to, defect);
    fprintf(to, "replay: %s\n\n", replay);
    free(replay);
}

static char *describe_sweep(const struct machine_result *machine, const struct options *options)
{
    if (options->no_faults)
        return text_copy("none: --no-faults");
    if (machine->runs->timed_out)
        return text_copy("none: the plain run hung");
    if (machine->places_failed < machine->places_tried)
        return text_format("%zu of %zu: the rest were not reached again", machine->places_failed,
                           machine->places_tried);
    return text_format("%zu", machine->places_failed);
}

static void print_row(FILE *to, const struct machine_result *machine, int width,
                      const struct options *options)
{
    static const struct {
        const char *word;
        enum style style;
    } verdicts[] = {
        [VERDICT_CLEAN] = {"clean", STYLE_GREEN},
        [VERDICT_DECLINED] = {"declined", STYLE_YELLOW},
        [VERDICT_FAULT] = {"fault", STYLE_RED},
    };
    const char *word = verdicts[machine->verdict].word;
    char *places = describe_sweep(machine, options);
    char *gap = describe_gap(machine->runs);

    print_text(to, machine->runs->machine);
    fprintf(to, "%*s", width - (int)strlen(machine->runs->machine), "");
    print_styled(to, verdicts[machine->verdict].style, word);
    fprintf(to, "%*s%s", 10 - (int)strlen(word), "", places);
    if (gap) {
        fputs("  ", to);
        print_styled(to, STYLE_YELLOW, gap);
    }
    fputc('\n', to);
    free(gap);
    free(places);
}

static void print_table(FILE *to, const struct results *results)
{
    size_t widest = strlen("machine");

    for (size_t i = 0; i < results->machine_count; i++) {
        size_t length = strlen(results->machines[i].runs->machine);

        widest = length > widest ? length : widest;
    }
    set_style(to, STYLE_BOLD);
    fprintf(to, "%-*sresult    places failed", (int)widest + 2, "machine");
    set_style(to, STYLE_PLAIN);
    fputc('\n', to);
    for (size_t i = 0; i < results->machine_count; i++)
        print_row(to, &results->machines[i], (int)widest + 2, results->options);
}

static void print_summary(FILE *to, const struct results *results)
{
    size_t declined = 0;

    for (size_t i = 0; i < results->machine_count; i++)
        declined += results->machines[i].verdict == VERDICT_DECLINED;
    fputc('\n', to);
    set_style(to, results->error_count ? STYLE_RED : STYLE_GREEN);
    if (results->error_count)
        fprintf(to, "%zu fault%s", results->error_count, plural(results->error_count));
    else
        fputs("No faults", to);
    set_style(to, STYLE_PLAIN);
    if (results->warning_count)
        fprintf(to, " and %zu warning%s", results->warning_count, plural(results->warning_count));
    fprintf(to, " in %zu run%s on %zu machine%s", results->run_count, plural(results->run_count),
            results->machine_count, plural(results->machine_count));
    if (declined)
        fprintf(to, ", %zu of them declined", declined);
    fputs(".\n", to);
}

void text_report_write(FILE *to, const struct results *results)
{
    const struct defect *defect;

    DL_FOREACH (results->defects, defect)
        print_defect(to, defect, results->options);
    print_table(to, results);
    print_summary(to, results);
}

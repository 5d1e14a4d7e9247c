#include "cli/sweep/results.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support/installation.h"
#include "cli/sweep/explain.h"
#include "cli/sweep/suppress.h"
#include "verify/debug_info.h"

/* An inline routine of the WDK is never the guilty line: its caller is. */
static bool is_own_header(const char *file)
{
    const char *folder = header_folder();
    char *path = realpath(file, NULL);
    bool is_own = path && starts_with(path, folder) && path[strlen(folder)] == '/';

    free(path);
    return is_own;
}

void stack_add(struct result_frame **stack, const char *file, int line, const char *function)
{
    if (is_own_header(file))
        return;

    struct result_frame *frame = allocate(sizeof *frame);
    *frame = (struct result_frame){text_copy(file), text_copy(function), line};
    DL_APPEND(*stack, frame);
}

bool stack_add_address(struct result_frame **stack, const char *module, uint64_t offset)
{
    struct source_place place;

    if (!debug_info_find(module, offset, &place) || !place.line)
        return false;
    stack_add(stack, place.file, place.line, place.function);
    return true;
}

bool same_line(const struct result_frame *one, const struct result_frame *other)
{
    if (!one || !other)
        return one == other;
    return one->line == other->line && same_text(one->file, other->file) &&
           (one->line || same_text(one->function, other->function));
}

struct result_note *note_add(struct result_note **notes, const char *message,
                             struct result_frame *stack)
{
    struct result_note *note = allocate(sizeof *note);

    *note = (struct result_note){text_copy(message), stack};
    DL_APPEND(*notes, note);
    return note;
}

struct result_problem *problem_new(enum run_rule rule, const char *message)
{
    struct result_problem *problem = allocate(sizeof *problem);

    *problem = (struct result_problem){.rule = run_rules[rule].name,
                                       .code = "",
                                       .message = message,
                                       .is_fatal = true,
                                       .is_error = run_rules[rule].severity == SEVERITY_ERROR};
    return problem;
}

bool problem_is(const struct result_problem *problem, enum run_rule rule)
{
    return same_text(problem->rule, run_rules[rule].name);
}

bool problem_is_fault(const struct result_problem *problem)
{
    return problem->is_error && !problem->suppressed_by;
}

void run_drop_problem(struct sweep_run *run, struct result_problem *problem)
{
    DL_DELETE(run->problems, problem);
}

bool run_has_error(const struct sweep_run *run)
{
    const struct result_problem *problem = run->problems;

    while (problem && !problem_is_fault(problem))
        problem = problem->next;
    return problem;
}

/* Every leak through a driver's own allocation helper starts at one line: the caller differs. */
static const struct result_frame *helper_caller(const struct result_problem *leak)
{
    const struct result_frame *caller = leak->stack ? leak->stack->next : NULL;

    return caller && same_text(caller->file, leak->stack->file) ? caller : NULL;
}

static const struct result_frame *first_note_stack(const struct result_problem *problem)
{
    return problem->notes ? problem->notes->stack : NULL;
}

/* A finding's message is no part of its identity, since it holds addresses. */
static bool is_repeat(const struct result_defect *defect, const struct result_problem *problem,
                      const struct sweep_run *run)
{
    const struct result_problem *known = defect->problem;

    if (!same_text(known->rule, problem->rule) || known->is_error != problem->is_error ||
        known->place_varies != problem->place_varies)
        return false;
    if (problem->place_varies) {
        const struct sweep_run *first = defect->sightings->run;

        return !first->injected || same_line(first->injected_at, run->injected_at);
    }
    if (!same_line(known->stack, problem->stack))
        return false;
    if (problem->is_leak)
        return same_line(helper_caller(known), helper_caller(problem));
    if (!problem->stack && !problem->serial)
        return same_text(known->message, problem->message) &&
               same_line(first_note_stack(known), first_note_stack(problem));
    return true;
}

static bool was_seen_in(const struct result_defect *defect, const struct sweep_run *run)
{
    const struct defect_sighting *seen;

    DL_SEARCH_SCALAR(defect->sightings, seen, run, run);
    return seen;
}

static struct result_defect **list_for(struct check_results *results,
                                       const struct result_problem *problem)
{
    return problem->suppressed_by ? &results->suppressed : &results->defects;
}

static struct result_defect *add_defect(struct check_results *results,
                                        const struct result_problem *problem)
{
    struct result_defect **list = list_for(results, problem);
    struct result_defect *defect = allocate(sizeof *defect);

    defect->problem = problem;
    DL_APPEND(*list, defect);
    if (problem->suppressed_by)
        results->suppressed_count++;
    else if (problem->is_error)
        results->error_count++;
    else if (!problem_is(problem, RUN_DECLINED))
        results->warning_count++;
    return defect;
}

static void merge_run(struct check_results *results, const struct sweep_run *run,
                      const struct sweep_run *plain)
{
    struct result_problem *problem;

    DL_FOREACH (run->problems, problem) {
        struct result_defect *defect = *list_for(results, problem);

        while (defect && !is_repeat(defect, problem, run))
            defect = defect->next;
        if (!defect)
            defect = add_defect(results, problem);
        /* What a machine shows with no call failed, each run of its sweep would only show again. */
        problem->is_repeat = run != plain && was_seen_in(defect, plain);
        if (problem->is_repeat || was_seen_in(defect, run))
            continue;

        struct defect_sighting *sighting = allocate(sizeof *sighting);
        sighting->run = run;
        DL_APPEND(defect->sightings, sighting);
    }
}

static void gather_notes(struct result_defect *defects)
{
    for (struct result_defect *defect = defects; defect; defect = defect->next) {
        for (const struct result_note *note = defect->problem->notes; note; note = note->next)
            note_add(&defect->notes, note->message, note->stack);
        defect->injections = describe_injections(defect);
        DL_CONCAT(defect->notes, defect->injections);
    }
}

void results_conclude(struct check_results *results)
{
    struct machine_result *end = results->machines + results->machine_count;

    /* Plain runs first, since they make the simplest replay. */
    for (struct machine_result *machine = results->machines; machine < end; machine++) {
        merge_run(results, machine->runs, machine->runs);
        machine->verdict = machine->runs->verdict;
        machine->run_count = 1;
    }
    for (struct machine_result *machine = results->machines; machine < end; machine++) {
        for (const struct sweep_run *run = machine->runs->next; run; run = run->next) {
            merge_run(results, run, machine->runs);
            machine->run_count++;
            machine->places_tried += variation_is_first(run->fault);
            machine->places_failed += variation_is_first(run->fault) && run->took_last_step;
            if (run->verdict == VERDICT_FAULT)
                machine->verdict = VERDICT_FAULT;
        }
        results->run_count += machine->run_count;
    }
    gather_notes(results->defects);
    gather_notes(results->suppressed);
    remark_on_unused_suppressions(results);
}

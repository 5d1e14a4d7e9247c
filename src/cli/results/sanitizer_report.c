#include "cli/results/sanitizer_report.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support/pattern.h"
#include "verify/debug_info.h"

enum {
    MAX_FRAMES = 32
};

static struct line_pattern error_line = {"Sanitizer: ",
                                         "(==[0-9]+==ERROR|^WARNING): ([A-Za-z]+Sanitizer): (.*)"};
static struct line_pattern undefined_line = {": runtime error: ",
                                             "^(.+):([0-9]+):[0-9]+: runtime error: (.*)"};
static struct line_pattern frame_line = {"+0x",
                                         "^ +#([0-9]+) 0x[0-9a-f]+ +\\((.+)\\+(0x[0-9a-f]+)\\)"};
static struct line_pattern origin_line = {" by thread ", "(freed|allocated) by thread .* here:$"};

/* Reads the first stack in `text`. */
static struct result_frame *read_stack(const char *text)
{
    struct result_frame *stack = NULL;
    struct line_match match;

    for (long depth = 0; depth < MAX_FRAMES && pattern_find(&frame_line, text, &match); depth++) {
        if (strtol(match.groups[0], NULL, 10) != depth)
            break;
        stack_add_address(&stack, match.groups[1], strtoull(match.groups[2], NULL, 16));
        text = match.end;
    }
    /* With no line, the first frame may be the sanitizer's own, linked into the program. */
    return stack && stack->line ? stack : NULL;
}

static void read_origins(struct result_problem *problem, const char *text)
{
    const char *end = strstr(text, "\nSUMMARY: ");
    struct line_match match;

    for (; pattern_find(&origin_line, text, &match) && match.start < end; text = match.end)
        note_add(&problem->notes,
                 same_text(match.groups[0], "freed") ? "freed here" : "allocated here",
                 read_stack(match.end));
}

/* "SEGV on unknown address 0x... (pc ..." says all that matters before its first address. */
static void cut_addresses(char *description)
{
    static const char *const tails[] = {
        " on unknown address", " on address 0x", " on 0x", ": 0x", " (pid=", " in thread"};

    for (size_t i = 0; i < COUNT_OF(tails); i++) {
        char *tail = strstr(description, tails[i]);

        if (tail)
            *tail = '\0';
    }
}

static struct sanitizer_report read_error(struct line_match *match)
{
    static const char *const signals[] = {"SEGV", "BUS", "FPE", "ILL", "TRAP", NULL};
    char *description = match->groups[2];
    struct result_problem *problem;

    cut_addresses(description);
    if (is_one_of(description, signals))
        problem = problem_new(RUN_FATAL_SIGNAL, text_format("the program got SIG%s", description));
    else
        problem =
            problem_new(RUN_SANITIZER_REPORT, text_format("%s: %s", match->groups[1], description));
    problem->stack = read_stack(match->end);
    problem->place_varies = same_text(description, "stack-overflow");
    read_origins(problem, match->end);
    return (struct sanitizer_report){problem, same_text(description, "ABRT"), match->start};
}

static struct sanitizer_report read_undefined(const struct line_match *match)
{
    struct result_problem *problem =
        problem_new(RUN_UNDEFINED_BEHAVIOR, text_copy(match->groups[2]));

    problem->stack = read_stack(match->end);
    if (!problem->stack)
        stack_add(&problem->stack, short_path(match->groups[0]),
                  (int)strtol(match->groups[1], NULL, 10), "?");
    return (struct sanitizer_report){problem, false, match->start};
}

struct sanitizer_report sanitizer_report_read(const char *output)
{
    struct sanitizer_report first = {.start = output + strlen(output)};
    struct line_match match;

    if (pattern_find(&undefined_line, output, &match))
        return read_undefined(&match);
    for (; pattern_find(&error_line, output, &match); output = match.end) {
        struct sanitizer_report report = read_error(&match);

        if (!report.is_abort)
            return report;
        if (!first.problem)
            first = report;
    }
    return first;
}

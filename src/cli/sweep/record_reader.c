#include "cli/sweep/record_reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "verify/debug_info.h"

enum {
    MAX_FIELDS = 7
};

struct reader {
    struct sweep_run *run;
    struct result_problem *finding; /* where notes and ranges go */
    struct result_frame **stack;    /* where frames go */
    bool shutting_down;
};

static void read_boot(struct reader *reader, char **fields)
{
    struct sweep_run *run = reader->run;

    run->boots++;
    reader->shutting_down = false;
    if (same_text(fields[0], run->machine))
        run->booted_as_asked = true;
    else if (!run->own_machine)
        run->own_machine = text_copy(fields[0]);
}

static void read_shutdown(struct reader *reader, char **fields)
{
    (void)fields;
    reader->run->shutdowns++;
    reader->shutting_down = true;
}

static void read_injected(struct reader *reader, char **fields)
{
    const struct result_note *step = reader->run->steps;

    /* Each child of a test framework that forks may take the step again. */
    while (step && !same_text(step->message, fields[0]))
        step = step->next;
    reader->stack = step ? NULL : &note_add(&reader->run->steps, fields[0], NULL)->stack;
    reader->run->injected = true;
}

static void find_last_step(struct sweep_run *run)
{
    const char *join = strrchr(run->fault->id, '+');

    for (const struct result_note *step = run->steps; step; step = step->next) {
        if (same_text(step->message, join ? join + 1 : run->fault->id)) {
            run->took_last_step = true;
            run->injected_at = step->stack;
        }
    }
}

static void read_refused(struct reader *reader, char **fields)
{
    reader->stack = &note_add(&reader->run->refusals, fields[0], NULL)->stack;
}

static void read_finding(struct reader *reader, char **fields)
{
    struct result_problem *finding = allocate(sizeof *finding);

    *finding = (struct result_problem){
        .serial = text_copy(fields[0]),
        .is_error = same_text(fields[1], "error"),
        .rule = text_copy(fields[2]),
        .code = text_copy(fields[3]),
        .is_leak = same_text(fields[4], "1"),
        .message = text_copy(fields[5]),
        .at_shutdown = reader->shutting_down,
    };
    DL_APPEND(reader->run->problems, finding);
    reader->finding = finding;
    reader->stack = &finding->stack;
}

static void read_note(struct reader *reader, char **fields)
{
    if (reader->finding)
        reader->stack = &note_add(&reader->finding->notes, fields[0], NULL)->stack;
}

static void read_range(struct reader *reader, char **fields)
{
    if (!reader->finding)
        return;

    struct result_range *range = allocate(sizeof *range);
    *range = (struct result_range){text_copy(fields[0]), strtoull(fields[1], NULL, 16),
                                   strtoull(fields[2], NULL, 16), text_copy(fields[3]),
                                   text_copy(fields[4])};
    DL_APPEND(reader->finding->ranges, range);
}

static void read_suppressed(struct reader *reader, char **fields)
{
    if (reader->finding)
        reader->finding->suppressed_by = text_copy(fields[0]);
}

static void read_fatal(struct reader *reader, char **fields)
{
    (void)fields;
    if (reader->finding)
        reader->finding->is_fatal = true;
}

static void read_frame(struct reader *reader, char **fields)
{
    if (reader->stack)
        stack_add(reader->stack, fields[0], (int)strtol(fields[1], NULL, 10), fields[2]);
}

/* With no debug information, the first address is all that tells one place from another. */
static void read_address(struct reader *reader, char **fields)
{
    if (reader->stack &&
        !stack_add_address(reader->stack, fields[0], strtoull(fields[1], NULL, 16)) &&
        !*reader->stack)
        stack_add(reader->stack, short_path(fields[0]), 0, text_format("0x%s", fields[1]));
}

static void read_taken(struct reader *reader, char **fields)
{
    struct result_problem *finding;
    struct result_problem *next;

    DL_FOREACH_SAFE (reader->run->problems, finding, next) {
        if (same_text(finding->serial, fields[0]))
            run_drop_problem(reader->run, finding);
    }
}

static void read_waiting(struct reader *reader, char **fields)
{
    struct result_note *wait =
        note_add(&reader->run->waits, text_format("a thread waits here for %s", fields[1]), NULL);

    wait->thread = strtol(fields[0], NULL, 10);
    reader->stack = &wait->stack;
}

static void read_woken(struct reader *reader, char **fields)
{
    struct result_note *wait;

    DL_SEARCH_SCALAR(reader->run->waits, wait, thread, strtol(fields[0], NULL, 10));
    if (wait)
        DL_DELETE(reader->run->waits, wait);
}

static void read_declined(struct reader *reader, char **fields)
{
    (void)fields;
    reader->run->driver_declined = true;
}

static const struct {
    const char *keyword;
    size_t field_count;
    void (*read)(struct reader *reader, char **fields);
} keywords[] = {
    {"boot", 1, read_boot},
    {"shutdown", 0, read_shutdown},
    {"injected", 2, read_injected},
    {"refused", 1, read_refused},
    {"finding", 6, read_finding},
    {"note", 1, read_note},
    {"range", 5, read_range},
    {"frame", 3, read_frame},
    {"address", 2, read_address},
    {"taken", 1, read_taken},
    {"declined", 0, read_declined},
    {"waiting", 2, read_waiting},
    {"woken", 1, read_woken},
    {"fatal", 0, read_fatal},
    {"suppressed", 1, read_suppressed},
};

static char *unescape(char *field)
{
    char *to = field;

    for (const char *from = field; *from; from++) {
        bool escaped = *from == '\\' && from[1];

        from += escaped;
        *to++ = (char)(escaped && *from == 't' ? '\t' : escaped && *from == 'n' ? '\n' : *from);
    }
    *to = '\0';
    return field;
}

static void read_line(struct reader *reader, char *line)
{
    const char *keyword = strsep(&line, "\t");
    char *fields[MAX_FIELDS];
    size_t count = 0;

    while (line && count < MAX_FIELDS)
        fields[count++] = unescape(strsep(&line, "\t"));
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (same_text(keyword, keywords[i].keyword) && count >= keywords[i].field_count)
            keywords[i].read(reader, fields);
    }
}

void record_read(struct sweep_run *run, const char *path)
{
    struct reader reader = {.run = run};
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t size = 0;

    if (!file)
        return;
    while (getline(&line, &size, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        read_line(&reader, line);
    }
    free(line);
    fclose(file);
    if (run->fault)
        find_last_step(run);
}

/* SARIF 2.1.0: a result for each defect. Section numbers are those of the OASIS standard. */
#include <fts.h>
#include <stdlib.h>
#include <string.h>

#include "cli/report/formats.h"
#include "cli/report/markup.h"
#include "cli/report/sarif_place.h"
#include "cli/results/explain.h"
#include "cli/support/file_kind.h"
#include "cli/support/files.h"
#include "cli/support/text_table.h"

#define SCHEMA                                                                                     \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

/* Frees `text`. */
static json_t *string_from(char *text)
{
    json_t *string = json_string(text);

    free(text);
    return string;
}

/* In a message, braces would make a placeholder (3.11.5), and brackets a link (3.11.6). */
static void write_escaped(FILE *to, const char *given, bool is_link)
{
    char *text = printable_text(given);

    for (const char *at = text; *at; at++) {
        if (*at == '{' || *at == '}')
            fputc(*at, to);
        else if (is_link && strchr("[]\\", *at))
            fputc('\\', to);
        fputc(*at, to);
    }
    free(text);
}

static void write_literal(FILE *to, const char *text)
{
    write_escaped(to, text, strstr(text, "]("));
}

static json_t *message_of(const char *text)
{
    struct text_stream stream;

    write_literal(text_begin(&stream), text);
    return json_pack("{so}", "text", string_from(text_end(&stream)));
}

static bool has_line(const struct result_frame *frame)
{
    return frame && frame->line;
}

static json_t *location_of(const struct result_frame *frame)
{
    return json_pack("{so* s[{so ss}]}", "physicalLocation",
                     frame->line ? sarif_place(frame->file, frame->line) : NULL, "logicalLocations",
                     "name", string_from(printable_text(frame->function)), "kind", "function");
}

static int by_name(const FTSENT **one, const FTSENT **other)
{
    return strcmp((*one)->fts_name, (*other)->fts_name);
}

/* The first C or C++ source among `paths` or below them, for the caller to free; or NULL. */
static char *first_source(const struct word_list *paths)
{
    FTS *walk = fts_open((char *const *)paths->items, FTS_LOGICAL, by_name);
    char *source = NULL;

    for (FTSENT *entry; walk && !source && (entry = fts_read(walk));) {
        enum file_kind kind = file_kind_of(entry->fts_path);

        if (entry->fts_info == FTS_F && (kind == FILE_C || kind == FILE_CXX))
            source = text_copy(entry->fts_path);
    }
    if (walk)
        fts_close(walk);
    return source;
}

/* Where the test boots; or else a source, or failing that a file, among those that were checked. */
static json_t *last_resort(const struct sweep_run *run, const struct cli_options *options)
{
    const struct result_note *boot = plain_run_of(run)->test_calls;
    const char *first = options->files.items[0];

    if (boot && has_line(boot->stack))
        return location_of(boot->stack);

    char *source = first_source(&options->files);
    json_t *place = source || !is_folder(first) ? sarif_place(source ? source : first, 1) : NULL;
    free(source);
    return json_pack("{so*}", "physicalLocation", place);
}

/* Code scanning refuses a result that has no place, so one without takes the nearest there is. */
static json_t *main_location(const struct result_defect *defect, const struct cli_options *options)
{
    const struct result_frame *place = defect->problem->stack;

    for (const struct result_note *note = defect->notes; note && !has_line(place);
         note = note->next)
        place = note->stack;
    return has_line(place) ? location_of(place) : last_resort(defect->sightings->run, options);
}

static json_t *stacks_of(const struct result_frame *stack)
{
    json_t *frames = stack ? json_array() : NULL;

    for (; stack; stack = stack->next)
        json_array_append_new(frames, json_pack("{so}", "location", location_of(stack)));
    return frames ? json_pack("[{so}]", "frames", frames) : NULL;
}

/* A note with a place becomes a related location. A viewer shows it if the message links to it. */
static void write_note(FILE *to, const struct result_note *note, json_t *related)
{
    fputc('\n', to);
    if (has_line(note->stack)) {
        json_t *location = location_of(note->stack);
        size_t id = json_array_size(related) + 1;

        json_object_set_new(location, "id", json_integer((json_int_t)id));
        json_object_set_new(location, "message", message_of(note->message));
        json_array_append_new(related, location);
        fputc('[', to);
        write_escaped(to, note->stack->file, true);
        fprintf(to, ":%d](%zu): ", note->stack->line, id);
    }
    write_literal(to, note->message);
}

static json_t *explanation_of(const struct result_defect *defect, const char *replay,
                              json_t *related)
{
    struct text_stream stream;
    FILE *to = text_begin(&stream);
    char *machines = describe_machines(defect);

    write_literal(to, defect->problem->message);
    for (const struct result_note *note = defect->notes; note; note = note->next)
        write_note(to, note, related);
    fputs("\nseen on: ", to);
    write_literal(to, machines);
    fputs("\nreplay: ", to);
    write_literal(to, replay);
    free(machines);
    return json_pack("{so}", "text", string_from(text_end(&stream)));
}

static json_t *result_of(const struct result_defect *defect, size_t rule,
                         const struct cli_options *options)
{
    const struct result_problem *problem = defect->problem;
    char *replay = replay_command(options, defect->sightings->run);
    json_t *related = json_array();
    json_t *message = explanation_of(defect, replay, related);
    json_t *properties =
        json_pack("{so so*}", "replay", string_from(replay), "output",
                  problem->output ? string_from(printable_lines(problem->output)) : NULL);

    return json_pack("{so sI ss so s[o] so so* so}", "ruleId",
                     string_from(printable_text(problem->rule)), "ruleIndex", (json_int_t)rule,
                     "level", problem->is_error ? "error" : "warning", "message", message,
                     "locations", main_location(defect, options), "relatedLocations", related,
                     "stacks", stacks_of(problem->stack), "properties", properties);
}

/* A program that was linked with another version of the library may name an unknown rule. */
static json_t *descriptor_of(const char *name)
{
    static const char *const levels[] = {
        [SEVERITY_OFF] = "none", [SEVERITY_WARNING] = "warning", [SEVERITY_ERROR] = "error"};
    const struct rule_row *row = rule_named(name);

    if (!row)
        return json_pack("{so}", "id", string_from(printable_text(name)));
    return json_pack("{ss so so so s{ss} s{ss}}", "id", name, "shortDescription",
                     message_of(row->meaning), "fullDescription", message_of(row->meaning), "help",
                     message_of(row->fix), "defaultConfiguration", "level", levels[row->severity],
                     "properties", "bugCheckCodes", row->codes);
}

static size_t index_of_rule(const char *name, struct word_list *names, json_t *descriptors)
{
    for (size_t i = 0; i < names->count; i++) {
        if (same_text(names->items[i], name))
            return i;
    }
    words_add(names, name);
    json_array_append_new(descriptors, descriptor_of(name));
    return names->count - 1;
}

/* Frees `text`. */
static void notify(json_t *notifications, const char *level, char *text,
                   const struct result_frame *place)
{
    json_array_append_new(
        notifications, json_pack("{ss so so*}", "level", level, "message", message_of(text),
                                 "locations", place ? json_pack("[o]", location_of(place)) : NULL));
    free(text);
}

/* What a reader should know, but a viewer should not raise as an alert. */
static json_t *notifications_of(const struct check_results *results)
{
    json_t *list = json_array();

    for (const struct result_defect *known = results->suppressed; known; known = known->next)
        notify(list, "note",
               text_format("suppressed by %s: %s: %s", known->problem->suppressed_by,
                           known->problem->rule, known->problem->message),
               known->problem->stack);
    for (const struct result_note *remark = results->remarks; remark; remark = remark->next)
        notify(list, "note", text_copy(remark->message), NULL);
    for (size_t i = 0; i < results->machine_count; i++) {
        const struct sweep_run *run = results->machines[i].runs;
        char *gap = run->verdict == VERDICT_DECLINED ? text_copy("the program declined it")
                                                     : describe_gap(run);

        if (gap)
            notify(list, "warning", text_format("machine %s: %s", run->machine, gap), NULL);
        free(gap);
    }
    return list;
}

void sarif_write(FILE *to, const struct check_results *results)
{
    json_t *rules = json_array();
    json_t *found = json_array();
    struct word_list rule_names = {0};
    struct text_table *taken = NULL;

    for (const struct result_defect *defect = results->defects; defect; defect = defect->next) {
        if (!defect->problem->is_error && problem_is(defect->problem, RUN_DECLINED))
            continue;

        size_t rule = index_of_rule(defect->problem->rule, &rule_names, rules);
        json_t *result = result_of(defect, rule, results->options);
        json_object_set_new(result, "partialFingerprints",
                            sarif_fingerprints(defect->problem, &taken));
        json_array_append_new(found, result);
    }
    text_table_free(&taken);
    words_free(&rule_names);

    json_t *tool = json_pack("{s{ss ss so}}", "driver", "name", "Pinion", "semanticVersion",
                             PINION_VERSION, "rules", rules);
    json_t *invocation = json_pack("{sb so}", "executionSuccessful", !results->proves_nothing,
                                   "toolExecutionNotifications", notifications_of(results));
    json_t *run = json_pack("{so s[o] s{so} so s{sI sI}}", "tool", tool, "invocations", invocation,
                            "originalUriBaseIds", SOURCE_ROOT, sarif_root(), "results", found,
                            "properties", "runs", (json_int_t)results->run_count, "suppressed",
                            (json_int_t)results->suppressed_count);
    json_t *log = json_pack("{ss ss s[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs", run);
    if (json_dumpf(log, to, JSON_INDENT(2)) != 0)
        die("out of memory");
    fputc('\n', to);
    json_decref(log);
}

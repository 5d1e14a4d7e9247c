/* `pinion rules` */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/support/base.h"
#include "settings/nearest.h"
#include "verify/run_rules.h"

static const char *const levels[] = {
    [SEVERITY_OFF] = "off", [SEVERITY_WARNING] = "warn", [SEVERITY_ERROR] = "error"};

static void list_row(const struct rule_row *row)
{
    printf("%-32s %-5s  %s\n", row->name, levels[row->severity], row->meaning);
}

static void list_rules(void)
{
    for (enum rule rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        list_row(&rule_table[rule]);
    for (enum run_rule rule = 0; rule < RUN_RULE_COUNT; rule++)
        list_row(&run_rules[rule]);
    puts("\n`pinion rules RULE` explains one, by its name or by a code such as 0xE6/03.");
}

static void explain_row(const struct rule_row *row, size_t *shown)
{
    printf("%s%s\n  %s\n  Fix: %s\n", (*shown)++ ? "\n" : "", row->name, row->meaning, row->fix);
    if (*row->codes)
        printf("  Bug check on Windows: %s\n", row->codes);
    if (row != &run_rules[RUN_DECLINED])
        printf("  To let one known finding pass: --with suppress.%s=FUNCTION\n", row->name);
}

static void print_cell(const char *text)
{
    putchar(' ');
    for (; *text; text++)
        printf("%s%c", strchr("\\|*<[`", *text) ? "\\" : "", *text);
    fputs(" |", stdout);
}

static void print_markdown_table(const struct rule_row *rows, size_t count)
{
    puts("| rule | level | bug check | meaning | usual fix |\n|---|---|---|---|---|");
    for (const struct rule_row *row = rows; row < rows + count; row++) {
        printf("| `%s` | %s |", row->name, levels[row->severity]);
        print_cell(row->codes);
        print_cell(row->meaning);
        print_cell(row->fix);
        putchar('\n');
    }
}

/* This is docs/rules.md. */
static void print_markdown(void)
{
    puts("# Rules\n\n"
         "<!-- `make docs` writes this page from the tables in src/verify. -->\n\n"
         "`pinion rules RULE` explains one rule, given its name or its bug check code on Windows.\n"
         "A machine can [set a rule](machines.md#files) to `error`, `warn` or `off`, and can\n"
         "[suppress one known finding](reports.md#suppressing-a-known-finding).\n\n"
         "## Findings of the library\n");
    print_markdown_table(&rule_table[RULE_NONE + 1], RULE_COUNT - 1);
    puts("\n## What `pinion check` sees of a run\n\nThe level of these cannot be changed.\n");
    print_markdown_table(run_rules, RUN_RULE_COUNT);
}

static void explain(const char *pattern)
{
    struct nearest_word nearest = {.typed = pattern};
    size_t shown = 0;

    for (enum rule rule = RULE_NONE + 1; rule < RULE_COUNT; rule++) {
        const struct rule_row *row = &rule_table[rule];

        nearest_offer(&nearest, row->name);
        if (!rule_matches(rule, pattern))
            continue;
        explain_row(row, &shown);
        printf("  Level: %s; to change it, --with rules.%s=error|warn|off\n", levels[row->severity],
               row->name);
    }
    for (enum run_rule rule = 0; rule < RUN_RULE_COUNT; rule++) {
        nearest_offer(&nearest, run_rules[rule].name);
        if (strcasecmp(run_rules[rule].name, pattern) == 0)
            explain_row(&run_rules[rule], &shown);
    }
    if (!shown)
        die("unknown rule '%s'; the nearest is '%s'", pattern, nearest.best);
}

int command_rules(int argc, char **argv)
{
    if (argc > 2)
        die("`pinion rules` takes one rule at most");
    if (argc == 1)
        list_rules();
    else if (asks_for_help(argv[1]))
        puts("usage: pinion rules [RULE | --markdown]\n\n"
             "Lists the rules, or explains one by name or code. --markdown explains them all.");
    else if (same_text(argv[1], "--markdown"))
        print_markdown();
    else
        explain(argv[1]);
    return EXIT_CLEAN;
}

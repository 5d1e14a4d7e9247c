/* What the ledger says about its rows: wrong handles and origins. */
#include <stdarg.h>
#include <stdio.h>

#include "verify/call.h"
#include "verify/ledger.h"

enum {
    NEARBY_BYTES = 4096
};

static enum rule or_else(enum rule rule, enum rule general)
{
    return rule != RULE_NONE ? rule : general;
}

static const char *opened_word(const struct ledger_kind *kind)
{
    return kind->opened ? kind->opened : "allocated";
}

static const char *closed_word(const struct ledger_kind *kind)
{
    return kind->closed ? kind->closed : "freed";
}

const char *ledger_describe(const struct ledger_row *row, char *text, size_t size)
{
    const struct ledger_kind *kind = row->key.kind;

    if (kind->describe)
        kind->describe(row, text, size);
    else if (row->length)
        snprintf(text, size, "%s of %zu bytes", kind->name, row->length);
    else
        snprintf(text, size, "%s", kind->name);
    return text;
}

void ledger_add_ranges(struct finding *finding, const struct ledger_row *row)
{
    const struct ledger_kind *kind = row->key.kind;
    uintptr_t start = (uintptr_t)row->key.address;

    if (kind->is_memory && row->live)
        finding_range(finding, SPACE_VIRTUAL, start, row->length, kind->name);
    else if (kind->is_memory)
        finding_ended(finding, SPACE_VIRTUAL, start, row->length, kind->name);
    if (kind->add_ranges && row->live)
        kind->add_ranges(finding, row);
}

void ledger_add_notes(struct finding *finding, const struct ledger_row *row)
{
    if (row->opened_at)
        finding_note(finding, row->opened_at, "%s here", opened_word(row->key.kind));
    if (!row->live && row->closed_at)
        finding_note(finding, row->closed_at, "%s here", closed_word(row->key.kind));
    ledger_add_ranges(finding, row);
}

bool ledger_explain_address(struct finding *finding, const void *address)
{
    const struct ledger_row *row = ledger_memory_near(address, NEARBY_BYTES);
    char what[LEDGER_DESCRIPTION_SIZE];

    if (!row)
        return false;

    const struct ledger_kind *kind = row->key.kind;
    finding_note(finding, row->opened_at, "the address is at offset %td of the %s %s here",
                 (const char *)address - (const char *)row->key.address,
                 ledger_describe(row, what, sizeof what), opened_word(kind));
    if (!row->live)
        finding_note(finding, row->closed_at, "%s here", closed_word(kind));
    if (!row->live &&
        (size_t)((const char *)address - (const char *)row->key.address) < row->length)
        finding->rule = or_else(kind->touch_rule, finding->rule);
    ledger_add_ranges(finding, row);
    return true;
}

void report_about(enum rule rule, const struct ledger_row *row, const char *format, ...)
{
    struct finding finding;
    va_list arguments;

    finding_begin(&finding, rule, "%s", "");
    va_start(arguments, format);
    vsnprintf(finding.message, sizeof finding.message, format, arguments);
    va_end(arguments);
    ledger_add_notes(&finding, row);
    finding_submit(&finding);
}

static void report_unknown(const struct ledger_kind *kind, const void *address)
{
    enum rule rule = or_else(kind->unknown_rule, RULE_BAD_POINTER);
    const struct ledger_row *other = ledger_any_at(address);
    char what[LEDGER_DESCRIPTION_SIZE];
    struct finding finding;

    if (other) {
        const char *release = other->live ? other->key.kind->release : NULL;

        report_about(rule, other, "%s needs the %s, but got the %s from %s%s%s", current_routine(),
                     kind->name, ledger_describe(other, what, sizeof what), other->routine,
                     release ? ", which ends with " : "", release ? release : "");
        return;
    }
    finding_begin(&finding, rule, "%s got %p, which is no %s", current_routine(), address,
                  kind->name);
    ledger_explain_address(&finding, address);
    finding_submit(&finding);
}

void *ledger_require(const struct ledger_kind *kind, const void *address)
{
    struct ledger_row *row = ledger_find(kind, address);
    char what[LEDGER_DESCRIPTION_SIZE];

    if (row)
        return row;
    if (!address)
        report(or_else(kind->null_rule, RULE_BAD_POINTER), "%s got NULL for the %s",
               current_routine(), kind->name);
    else if ((row = ledger_find_closed(kind, address)))
        report_about(or_else(kind->stale_rule, RULE_STALE_OBJECT), row,
                     "%s got the %s after it was %s", current_routine(),
                     ledger_describe(row, what, sizeof what), closed_word(kind));
    else
        report_unknown(kind, address);
    return NULL;
}

static void explain_deadlock(struct ledger_row *row, void *finding)
{
    if (row->key.kind->explain_deadlock)
        row->key.kind->explain_deadlock(finding, row);
}

void ledger_explain_deadlock(struct finding *finding)
{
    ledger_each(explain_deadlock, finding);
}

/* Showing a finding: on standard error, and in the record of the run. */
#pragma once

#include "verify/finding.h"

void finding_print(const struct finding *finding, enum rule_severity severity);
void finding_print_suppressed(const struct finding *finding);
void finding_record(const struct finding *finding, enum rule_severity severity, const char *serial);

/* Prints "file:line: note: message". */
void note_print(const struct stack *where, const char *message);

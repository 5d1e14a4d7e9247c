/* A finding as text, for standard error and for the record. It stands at `where`. */
#pragma once

#include "verify/finding.h"

void finding_print(const struct finding *finding, const struct stack *where,
                   enum rule_severity severity, bool is_suppressed);
void finding_record(const struct finding *finding, const struct stack *where,
                    enum rule_severity severity, const char *serial);
void note_print(const struct stack *where, const char *message);

/* Where a call to a routine that nobody defines ends, in a program built with --allow-missing. */
#include <pinion.h>

#include "verify/finding.h"

void pinion_missing_routine(const char *name)
{
    struct finding finding;

    finding_begin(&finding, RULE_MISSING_ROUTINE,
                  "%s is called, but is not in the sources, and not implemented by Pinion", name);
    finding_stop(&finding);
}

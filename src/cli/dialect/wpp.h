/* The .tmh file that the WDK's trace preprocessor would make for a source. */
#pragma once

#include "cli/dialect/unit.h"

/* Trace functions come from the unit's begin_wpp blocks, and from the projects that list it. */
char *wpp_header(const struct translation_unit *unit);

/* Places in SARIF's terms. Code scanning knows a file only by its path in the repository. */
#pragma once

#include <jansson.h>

#define SOURCE_ROOT "%SRCROOT%"

/* An artifactLocation for the top of the Git checkout, or else for the working folder. */
json_t *sarif_root(void);

/* A physicalLocation. A file outside the root gets an absolute URI. */
json_t *sarif_place(const char *file, int line);

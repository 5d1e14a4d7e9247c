/* The devices that an INF file has a driver for, on Windows 11 for x64. */
#pragma once

#include "cli/project/inf/inf_file.h"

struct inf_model {
    const struct inf_line *line; /* its install section's name, and then its ids */
    struct inf_model *prev, *next;
};

struct inf_model *inf_models(const struct inf_file *file);

/* The most exact of NAME.NTamd64, NAME.NT and NAME that the file has; or NULL. */
const char *inf_install_section(const struct inf_file *file, const char *name);

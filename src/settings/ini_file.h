/* Reading a machine file. */
#pragma once

#include <stdio.h>

#include "settings/settings.h"

/* Applies the file's keys in order. `name` is for messages. False with `error` set. */
bool ini_file_apply(struct settings *settings, FILE *file, const char *name,
                    struct settings_error *error);

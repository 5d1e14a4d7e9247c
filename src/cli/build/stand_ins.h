/*
 * Headers made for one source, so that the user's own files compile as they are: a header that
 * leads from a Windows spelling to the real file, WPP's .tmh, and the like.
 */
#pragma once

#include "cli/dialect/unit.h"

/*
 * Adds the flags that the unit needs beyond the dialect's, ahead of any -I. Its headers, if it
 * needs any, go into a folder under `parent` that is named after what they say.
 */
void add_unit_flags(struct word_list *command, const struct translation_unit *unit,
                    const char *parent);

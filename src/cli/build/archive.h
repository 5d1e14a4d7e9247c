/* The objects of static libraries, of which the linker takes only those that are needed. */
#pragma once

#include "cli/support/base.h"

/* Puts the objects into one archive, and adds that to a linker's command. No job may be waiting. */
void add_archive_of(struct word_list *command, const struct word_list *objects);

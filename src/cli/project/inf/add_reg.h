/* The registry values of an installation. */
#pragma once

#include "cli/project/inf/install.h"

/* Carries out the lines of one add-registry section. `relative_key` is what HKR stands for. */
void inf_add_registry(struct inf_installation *to, const struct inf_file *file, const char *section,
                      const char *relative_key);

void inf_set_text(struct inf_installation *to, const char *key, const char *name, const char *text);
void inf_set_number(struct inf_installation *to, const char *key, const char *name,
                    uint32_t number);

/* Gives each NDIS keyword under Ndi\Params its default, as the network class installer does. */
void inf_set_keyword_defaults(struct inf_installation *to);

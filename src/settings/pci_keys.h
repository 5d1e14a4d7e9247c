/* The values that describe a PCI function: its ids and its BARs. */
#pragma once

#include "settings/settings.h"

/*
 * `off`, or ids separated by spaces, each as an INF file or lspci writes it. It takes the first one
 * that QEMU has a device for, or else the first.
 */
bool parse_pci_ids(const char *text, struct pci_id *id);

/* Takes the words that say what kind of BAR it is off the end of `text`, which leaves its size. */
void take_bar_kind(char *text, struct bar_settings *bar);

/* NULL, or why no PCI function can have this BAR. `above` is the next one, or NULL for the last. */
const char *bar_mistake(const struct bar_settings *bar, const struct bar_settings *above);

/*
 * What a driver's INF file sets up, beneath the machine's own layers. The command reads the INF
 * file, and gives the program a file with the result. That has pairs of lines, a tag and a value:
 *
 *   service   the name of the driver's service
 *   id        a hardware id, the most exact first
 *   key       a key of the registry, as a machine file spells it
 *   name      the name of a value in that key
 *   data      its enum registry_value_form, and then its bytes in hexadecimal
 */
#pragma once

#include "settings/sections.h"

/* Holds the path of that file, which settings_load then applies. */
#define INSTALLATION_VARIABLE "PINION_INSTALLATION"

/* In a key, this stands for the name of each device. */
#define INSTALLED_DEVICE "*"

/* The driver's service if no INF file names it. Otherwise its values are that service's too. */
#define DEFAULT_SERVICE "driver"

/* Each returns false with the error set. The first follows the layer `default`, and the second all.
 */
bool installation_begin(struct settings *settings, struct settings_error *error);
bool installation_finish(struct settings *settings, struct settings_error *error);

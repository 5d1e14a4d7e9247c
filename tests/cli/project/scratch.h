/* Files for a test to read, in a folder that goes when the program ends. */
#pragma once

/* Writes a file, and returns `name`. The first call makes that folder the current one. */
const char *scratch_file(const char *name, const char *text);

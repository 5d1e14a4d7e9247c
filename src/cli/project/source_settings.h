/* From the metadata of a ClCompile item to the flags of this machine's compilers. */
#pragma once

#include "cli/project/project.h"

/* Fills in the source's language and settings. Its path is set already. */
void source_settings_read(struct project_source *source, const struct msbuild_project *project,
                          const struct msbuild_item *item);

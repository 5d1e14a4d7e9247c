/* The library that gave older kernels processor groups. This one has them, so it has nothing to do.
 */
#pragma once

#include <wdk/processor.h>

#define WdmlibProcgrpInitialize() ((void)0)

/* GUIDs, for a header that needs nothing else. */
#pragma once

#include <wdk/guid.h>

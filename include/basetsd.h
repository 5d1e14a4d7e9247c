/* The integer types that are as wide as a pointer, and the rest. */
#pragma once

#include <wdk/types.h>

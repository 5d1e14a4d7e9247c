/* It sets the levels of Microsoft's warnings, which mean nothing here. */
#pragma once

#include <wdk/types.h>

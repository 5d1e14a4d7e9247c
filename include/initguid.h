/* On Windows this makes DEFINE_GUID define its GUID. Here it does that in any case. */
#pragma once

#ifndef INITGUID
#define INITGUID
#endif

#include <wdk/guid.h>

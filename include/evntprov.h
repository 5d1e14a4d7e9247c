/* Event providers. */
#pragma once

#include <wdk/etw.h>

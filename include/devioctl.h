/* Control codes, for headers that a driver shares with its applications. */
#pragma once

#include <wdk/io_codes.h>

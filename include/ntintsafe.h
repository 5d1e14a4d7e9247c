/*
 * Arithmetic and conversions that notice overflow, such as RtlULongAdd and RtlSizeTToUShort. A
 * result that does not fit gives STATUS_INTEGER_OVERFLOW, and is stored as all ones; a CHAR or
 * UCHAR from a conversion, as 0.
 */
#pragma once

#include <wdk/safe_integers.h>

#define PINION_OVERFLOW STATUS_INTEGER_OVERFLOW
PINION_SAFE_INTEGERS(Rtl)
#undef PINION_OVERFLOW

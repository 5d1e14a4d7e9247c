/* As ntintsafe.h, with no Rtl in the names: ULongAdd. An overflow is an HRESULT. */
#pragma once

#include <wdk/safe_integers.h>
#include <winerror.h>

#define INTSAFE_E_ARITHMETIC_OVERFLOW ((HRESULT)0x80070216)

#define PINION_OVERFLOW INTSAFE_E_ARITHMETIC_OVERFLOW
PINION_SAFE_INTEGERS()
#undef PINION_OVERFLOW

/* Pinion declares all of the kernel in wdm.h. */
#pragma once

#include <wdm.h>

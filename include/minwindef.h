/* Pinion declares all of it in windef.h. */
#pragma once

#include <windef.h>

/* Pinion defines all annotations in sal.h. */
#pragma once

#include <sal.h>

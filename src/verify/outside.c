#include "verify/outside.h"

_Thread_local bool is_outside_driver;

/* Cancel-safe queues are in wdm.h. */
#pragma once

#include <wdm.h>

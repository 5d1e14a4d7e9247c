/* Callback objects. */
#pragma once

#include <stdbool.h>

/* Tells those who have registered with \Callback\PowerState that the system sleeps or has woken. */
void callbacks_tell_power(bool is_working);

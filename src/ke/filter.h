/* Running the filter of an __except block before anything is unwound. */
#pragma once

#include <excpt.h>

/*
 * Makes the pinion_filter_mark that filled `entry` return again, on the caller's stack. Returns
 * what the filter then gives to pinion_filter_answer, which finds its way back by `way_back`.
 */
int filter_call(const ULONG_PTR *entry, ULONG_PTR *way_back);

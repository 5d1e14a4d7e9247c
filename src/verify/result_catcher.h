/* Seeing what one of the program's functions returns, which the compiler's hooks are not told. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct caught_result {
    uint64_t value; /* the register, of which the function's type may use only a part */
    bool is_caught;
};

/*
 * For the hook at a function's exit, whose own frame is `hook_frame`. Has `result` filled in as the
 * function returns to `site`. Does nothing where that would not be safe.
 */
void result_catch(void *hook_frame, const void *site, struct caught_result *result);

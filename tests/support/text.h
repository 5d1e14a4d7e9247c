/* Wide and counted strings in tests. Each `literal` is a u"" one. */
#pragma once

#include "support/ke.h"

#define COUNTED(literal) (&(UNICODE_STRING)RTL_CONSTANT_STRING(literal))

#define assert_wide(text, literal) assert_memory_equal(text, literal, sizeof(literal))

#define assert_counted(string, literal)                                                            \
    do {                                                                                           \
        assert_int_equal((string)->Length, sizeof(literal) - sizeof(WCHAR));                       \
        assert_memory_equal((string)->Buffer, literal, (string)->Length);                          \
    } while (0)

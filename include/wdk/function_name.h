/*
 * __FUNCTION__ as a string literal. The pinion command includes this where it is needed, and
 * defines PINION_FUNCTION_n for each line n of the source. In a header it gives the file's name.
 */
#pragma once

#define PINION_JOIN_NOW(a, b)        a##b
#define PINION_JOIN(a, b)            PINION_JOIN_NOW(a, b)
#define PINION_SECOND_NOW(a, b, ...) b
#define PINION_SECOND(...)           PINION_SECOND_NOW(__VA_ARGS__)
#define PINION_FUNCTION_AT_LEVEL_0   , PINION_JOIN(PINION_FUNCTION_, __LINE__)
#define PINION_AT_LEVEL_NOW(level)   PINION_FUNCTION_AT_LEVEL_##level
#define PINION_AT_LEVEL(level)       PINION_AT_LEVEL_NOW(level)

#define __FUNCTION__ PINION_SECOND(PINION_AT_LEVEL(__INCLUDE_LEVEL__), __FILE__, )
#define __FUNCTIONW__ L"" __FUNCTION__

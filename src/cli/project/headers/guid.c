#include <string.h>

#include "cli/project/headers/generators.h"

const char *guid_numbers(const char *guid, bool has_braces)
{
    struct word_list parts = arena_split(guid, "{-}"), bytes = {0};
    const char *digits = arena_joined(&parts, "");

    if (strlen(digits) != 32 || strspn(digits, "0123456789abcdefABCDEF") != 32)
        return NULL;
    for (const char *at = digits + 16; *at; at += 2)
        arena_add(&bytes, arena_format("0x%.2s", at));
    return arena_format("0x%.8s, 0x%.4s, 0x%.4s, %s%s%s", digits, digits + 8, digits + 12,
                        has_braces ? "{" : "", arena_joined(&bytes, ", "), has_braces ? "}" : "");
}

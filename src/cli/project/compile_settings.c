#include "cli/project/compile_settings.h"

#include <string.h>

#include "cli/project/arena.h"

static bool is_about_macro(const char *flag)
{
    return starts_with(flag, "-D") || starts_with(flag, "-U");
}

static bool are_about_one_macro(const char *one, const char *other)
{
    size_t length = strcspn(one, "=(");

    return is_about_macro(one) && is_about_macro(other) && strcspn(other, "=(") == length &&
           strncmp(one + 2, other + 2, length - 2) == 0;
}

void compile_settings_add(struct compile_settings *settings, const char *flag)
{
    struct word_list *flags = &settings->flags;

    for (size_t i = 0; i < flags->count; i++) {
        if (are_about_one_macro(flags->items[i], flag)) {
            flags->items[i] = flag;
            return;
        }
    }
    arena_add(flags, flag);
}

#include "verify/shadow.h"

#include <sanitizer/asan_interface.h>

#define USER_SPACE_SIZE ((uintptr_t)1 << 47)

#pragma weak __asan_get_shadow_mapping

bool overlaps_shadow(uintptr_t first, uintptr_t last)
{
    size_t scale;
    size_t offset;

    if (!__asan_get_shadow_mapping)
        return false;
    __asan_get_shadow_mapping(&scale, &offset);
    return last >= offset && first < offset + (USER_SPACE_SIZE >> scale);
}

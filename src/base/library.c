#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

static void set_pointer(const struct library_routine *routine, void *address)
{
    memcpy(routine->pointer, &address, sizeof address);
}

const char *library_load(const char *file, const struct library_routine *routines, size_t count)
{
    void *library = dlopen(file, RTLD_NOW);

    if (!library)
        return dlerror();
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, routines[i].name);

        if (!address) {
            while (i--)
                set_pointer(&routines[i], NULL);
            return dlerror();
        }
        set_pointer(&routines[i], address);
    }
    return NULL;
}

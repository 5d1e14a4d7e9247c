#include "verify/sanitizer_output.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sanitizer/common_interface_defs.h>
#include <stdint.h>

#pragma weak __sanitizer_set_report_fd
__attribute__((weak, visibility("default"))) void __ubsan_handle_add_overflow(void *, void *,
                                                                              void *);

/* A sanitizer closes its descriptor when it is given another place to write, so each has a copy. */
static struct {
    void (*set_descriptor)(void *descriptor);
    int descriptor;
} sanitizers[2];

static void redirect_sanitizers(void)
{
    for (size_t i = 0; i < 2; i++) {
        if (sanitizers[i].set_descriptor)
            sanitizers[i].set_descriptor((void *)(intptr_t)sanitizers[i].descriptor);
    }
}

/* With gcc, UndefinedBehaviorSanitizer is a library of its own, whose routine the other's hides. */
void sanitizers_write_to(int descriptor)
{
    struct dl_find_object first, undefined;
    void *library = _dl_find_object(__ubsan_handle_add_overflow, &undefined) == 0 &&
                            _dl_find_object(__sanitizer_set_report_fd, &first) == 0 &&
                            first.dlfo_link_map != undefined.dlfo_link_map
                        ? dlopen(undefined.dlfo_link_map->l_name, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;

    sanitizers[0].set_descriptor = __sanitizer_set_report_fd;
    sanitizers[1].set_descriptor = library ? dlsym(library, "__sanitizer_set_report_fd") : NULL;
    for (size_t i = 0; i < 2; i++) {
        if (sanitizers[i].set_descriptor)
            sanitizers[i].descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    }
    redirect_sanitizers();
    /* In a new process, a sanitizer would open a new file. */
    pthread_atfork(NULL, NULL, redirect_sanitizers);
}

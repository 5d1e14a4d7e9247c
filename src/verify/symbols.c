#include "verify/symbols.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>

#include "base/threads.h"

static char program[PATH_MAX];

static void find_program(void)
{
    if (!realpath("/proc/self/exe", program))
        *program = '\0';
}

bool symbols_locate(const void *return_address, struct module_address *address)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char *call = (char *)return_address - 1;
    struct dl_find_object found;

    if (_dl_find_object(call, &found) != 0)
        return false;
    pthread_once(&once, find_program);

    const struct link_map *module = found.dlfo_link_map;
    *address = (struct module_address){*module->l_name ? module->l_name : program,
                                       (uintptr_t)call - module->l_addr};
    return true;
}

bool stack_reaches_program(const struct stack *stack)
{
    struct module_address address;

    for (size_t i = 0; i < stack_depth(stack); i++) {
        if (!is_own_code(stack_frame(stack, i)) &&
            symbols_locate(stack_frame(stack, i), &address) && !is_runtime_module(address.module))
            return true;
    }
    return false;
}

static const struct source_place *resolve(const void *return_address)
{
    struct module_address address;

    return symbols_locate(return_address, &address)
               ? debug_info_find(address.module, address.offset)
               : NULL;
}

static size_t resolve_all(const struct stack *stack, struct source_place *places)
{
    const struct source_place *place;
    size_t count = 0;

    for (size_t i = 0; i < stack_depth(stack); i++) {
        for (place = resolve(stack_frame(stack, i)); place; place = place->caller) {
            if (place->line && count < STACK_DEPTH)
                places[count++] = *place;
        }
    }
    /* A program built without -g still has its functions' names. */
    if (count == 0 && stack && (place = resolve(stack_frame(stack, 0))))
        places[count++] = *place;
    return count;
}

struct resolve_request {
    const struct stack *stack;
    struct source_place *places;
    size_t count;
};

static void *resolve_request(void *context)
{
    struct resolve_request *request = context;

    request->count = resolve_all(request->stack, request->places);
    return NULL;
}

size_t symbols_resolve(const struct stack *stack, struct source_place places[STACK_DEPTH])
{
    struct resolve_request request = {stack, places, 0};

    /* libdw needs more stack than a signal handler has. */
    if (is_on_own_stack(__builtin_frame_address(0)))
        resolve_request(&request);
    else
        run_on_helper_thread(resolve_request, &request);
    return request.count;
}

#include "verify/symbols.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

#include "base/threads.h"

bool symbols_locate(const void *return_address, struct module_address *address)
{
    char *call = (char *)return_address - 1;
    struct dl_find_object found;

    if (_dl_find_object(call, &found) != 0)
        return false;

    const struct link_map *module = found.dlfo_link_map;
    address->offset = (uintptr_t)call - module->l_addr;
    return realpath(*module->l_name ? module->l_name : "/proc/self/exe", address->module);
}

static bool resolve(const void *return_address, struct source_place *place)
{
    struct module_address address;

    return symbols_locate(return_address, &address) &&
           debug_info_find(address.module, address.offset, place);
}

static size_t resolve_all(const struct stack *stack, struct source_place *places)
{
    size_t count = 0;

    if (!stack)
        return 0;
    for (size_t i = 0; i < stack_depth(stack); i++) {
        if (resolve(stack_frame(stack, i), &places[count]) && places[count].line)
            count++;
    }
    /* A program built without -g still has its functions' names. */
    if (count == 0 && resolve(stack_frame(stack, 0), &places[0]))
        count = 1;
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
    pthread_t thread;

    /* libdw needs more stack than a signal handler has. The thread only lends one: no switch. */
    if (is_on_own_stack(__builtin_frame_address(0)))
        resolve_request(&request);
    else if (host_threads.start(&thread, NULL, resolve_request, &request, NULL) == 0)
        host_threads.join(thread, NULL);
    return request.count;
}

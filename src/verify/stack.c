#include "verify/stack.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/scope.h"

enum {
    RECENT_STACKS = 1024
};

struct stack {
    UT_hash_handle hh;
    size_t depth;
    const void *frames[];
};

struct stack_pair {
    UT_hash_handle hh;
    const void *key[3];
};

static pthread_mutex_t stacks_lock = PTHREAD_MUTEX_INITIALIZER;
static struct stack *stacks;
static struct stack_pair *pairs;
static _Atomic(const struct stack *) recent[RECENT_STACKS]; /* found with no lock */
static _Thread_local uintptr_t stack_bottom, stack_top;

extern char *__libc_stack_end;

/* glibc would read /proc for this thread, and under ASan each fork then pays for its buffers. */
static bool find_main_stack_bounds(void)
{
    uintptr_t top = roundup((uintptr_t)__libc_stack_end + 1, (uintptr_t)getpagesize());
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    struct rlimit limit;

    if (gettid() != getpid() || getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur > top ||
        top - here > limit.rlim_cur)
        return false;
    stack_bottom = top - limit.rlim_cur;
    stack_top = top;
    return true;
}

__attribute__((noinline)) static void find_stack_bounds(void)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;

    if (find_main_stack_bounds() || pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    stack_bottom = (uintptr_t)bottom;
    stack_top = stack_bottom + size;
}

bool is_on_own_stack(const void *address)
{
    if (!stack_top)
        find_stack_bounds();
    return (uintptr_t)address >= stack_bottom && (uintptr_t)address < stack_top;
}

static const struct stack *intern(const void *const *frames, size_t depth)
{
    size_t size = depth * sizeof *frames;
    struct stack *stack;

    if (!depth)
        return NULL;

    LOCKED(&stacks_lock);
    HASH_FIND(hh, stacks, frames, size, stack);
    if (stack)
        return stack;
    stack = calloc(1, sizeof *stack + size);
    if (!stack)
        return NULL;
    stack->depth = depth;
    memcpy(stack->frames, frames, size);
    HASH_ADD_KEYPTR(hh, stacks, stack->frames, size, stack);
    if (HASH_ADDED(stack))
        return stack;
    free(stack);
    return NULL;
}

static bool has_frames(const struct stack *stack, const void *const *frames, size_t depth)
{
    size_t same = 0;

    if (!stack || stack->depth != depth)
        return false;
    while (same < depth && stack->frames[same] == frames[same])
        same++;
    return same == depth;
}

static const struct stack *intern_recent(const void *const *frames, size_t depth, uintptr_t digest)
{
    _Atomic(const struct stack *) *slot = &recent[hash_mix(0, digest) % RECENT_STACKS];
    const struct stack *stack = atomic_load_explicit(slot, memory_order_acquire);

    if (!has_frames(stack, frames, depth)) {
        stack = intern(frames, depth);
        atomic_store_explicit(slot, stack, memory_order_release);
    }
    return stack;
}

/* Code built without frame pointers leaves anything in that register, so trust no link. */
static bool leads_outward(const struct frame_record *frame)
{
    uintptr_t caller = (uintptr_t)frame->caller;

    return caller > (uintptr_t)frame && caller % 16 == 0 && caller <= stack_top - sizeof *frame;
}

__attribute__((no_sanitize("address", "thread"))) const struct frame_record *
stack_caller(const struct frame_record *frame)
{
    return frame && leads_outward(frame) ? frame->caller : NULL;
}

__attribute__((no_sanitize("address", "thread"), noinline)) const struct frame_record *
stack_programs_call(void)
{
    const struct frame_record *frame = __builtin_frame_address(0);

    if (!is_on_own_stack(frame))
        return NULL;
    while (frame && is_own_code(frame->return_address))
        frame = stack_caller(frame);
    return frame;
}

/* Inline, since a tail call would give up the record that stack_walked passes. */
__attribute__((no_sanitize("address", "thread"), always_inline)) static inline const struct stack *
walk(const struct frame_record *frame)
{
    const void *frames[STACK_DEPTH];
    size_t depth = 0;
    uintptr_t digest = 0;

    if (!is_on_own_stack(frame))
        return NULL;
    for (; depth < STACK_DEPTH; frame = frame->caller) {
        if (!is_own_code(frame->return_address)) {
            frames[depth++] = frame->return_address;
            digest = 3 * digest + (uintptr_t)frame->return_address;
        }
        if (!leads_outward(frame))
            break;
    }
    return intern_recent(frames, depth, digest);
}

__attribute__((no_sanitize("address", "thread"))) const struct stack *stack_walked(void)
{
    return walk(__builtin_frame_address(0));
}

__attribute__((no_sanitize("address", "thread"))) const struct stack *
stack_from(const struct frame_record *frame)
{
    return walk(frame);
}

/* With a `fault`, the stack starts at that instruction, and not at the caller. */
static const struct stack *unwind(const void *const *fault)
{
    void *unwound[2 * STACK_DEPTH];
    const void *frames[STACK_DEPTH];
    int count = backtrace(unwound, 2 * STACK_DEPTH);
    int next = 0;
    size_t depth = 0;

    while (fault && next < count && unwound[next++] != *fault)
        continue;
    /* Every other frame is a return address, which points past its instruction. */
    if (fault && !is_own_code(*fault))
        frames[depth++] = (const char *)*fault + 1;
    for (; next < count && depth < STACK_DEPTH; next++) {
        if (!is_own_code(unwound[next]))
            frames[depth++] = unwound[next];
    }
    return intern(frames, depth);
}

const struct stack *stack_unwound(void)
{
    return unwind(NULL);
}

const struct stack *stack_of_fault(const void *pc)
{
    return unwind(&pc);
}

const struct stack *stack_of_routine(const void *routine)
{
    const void *frame = (const char *)routine + 1;

    return intern(&frame, routine ? 1 : 0);
}

size_t stack_depth(const struct stack *stack)
{
    return stack ? stack->depth : 0;
}

const void *stack_frame(const struct stack *stack, size_t index)
{
    return stack->frames[index];
}

uint64_t stack_fingerprint(const struct stack *stack)
{
    uint64_t fingerprint = 1;
    struct dl_find_object module;

    for (size_t i = 0; i < stack_depth(stack); i++) {
        if (_dl_find_object((void *)stack->frames[i], &module) != 0)
            break;
        fingerprint =
            hash_mix(fingerprint, (uintptr_t)stack->frames[i] - (uintptr_t)module.dlfo_map_start);
    }
    return fingerprint;
}

bool stack_pair_is_new(const struct stack *one, const struct stack *other, const void *subject)
{
    struct stack_pair key = {.key = {one, other, subject}};
    struct stack_pair *pair;

    LOCKED(&stacks_lock);
    HASH_FIND(hh, pairs, key.key, sizeof key.key, pair);
    if (pair || !(pair = malloc(sizeof *pair)))
        return false;
    *pair = key;
    HASH_ADD(hh, pairs, key, sizeof pair->key, pair);
    if (!HASH_ADDED(pair))
        free(pair);
    return true;
}

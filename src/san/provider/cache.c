/* The registration cache: which unused registrations are kept, and for how long. */
#include "provider.h"

enum {
    MOST_ENTRIES = 256
};
#define MOST_BYTES ((size_t)1 << 30)

static struct {
    struct san_registration *entries;
    size_t count;
    size_t bytes;
} cache;

void cache_remove(struct san_registration *registration)
{
    if (!registration->prev)
        return;
    DL_DELETE(cache.entries, registration);
    registration->prev = NULL;
    cache.count--;
    cache.bytes -= registration->range.Length;
}

/* Nothing tells of a `free` or `munmap`, after which an entry would stand for the wrong pages. */
static bool is_release_seen(const SAN_LOCK *range)
{
    return is_low_memory(range->Address, range->Length) ||
           pinion_is_user_buffer((void *)range->Address, range->Length);
}

void cache_offer(struct san_registration *registration)
{
    if (provider.options.no_cache || registration->range.Length > MOST_BYTES ||
        !is_release_seen(&registration->range)) {
        registration_delete(registration);
        return;
    }
    DL_APPEND(cache.entries, registration);
    cache.count++;
    cache.bytes += registration->range.Length;
    while (cache.count > MOST_ENTRIES || cache.bytes > MOST_BYTES)
        registration_delete(cache.entries);
}

static bool overlaps(const SAN_LOCK *range, uintptr_t start, size_t length)
{
    return range->Address >= start ? range->Address - start < length
                                   : length && start - range->Address < range->Length;
}

int cache_evict_range(uintptr_t start, size_t length)
{
    struct san_registration *registration, *following;
    bool has_evicted = false, is_in_use = false;

    for (struct san_socket *socket = provider.sockets; socket; socket = socket->hh.next) {
        HASH_ITER (range_hh, socket->by_range, registration, following) {
            if (!overlaps(&registration->range, start, length))
                continue;
            is_in_use |= registration->users != 0;
            if (!registration->users) {
                registration_delete(registration);
                has_evicted = true;
            }
        }
    }
    return is_in_use ? WSAEFAULT : has_evicted ? 0 : WSAEINVAL;
}

int WSPMemoryRegistrationCacheCallback(PVOID lpvAddress, SIZE_T Size, LPINT lpErrno)
{
    LOCK_PROVIDER();
    return conclude(cache_evict_range((uintptr_t)lpvAddress, Size), lpErrno);
}

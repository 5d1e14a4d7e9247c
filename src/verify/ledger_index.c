/*
 * A chained hash table, made for few cache misses among millions of rows, where uthash took ten
 * times as long. Kinds are not hashed, since one call asks for several at one address; and the
 * addresses within a page have neighbouring buckets, since pool hands them out in order.
 */
#include "verify/ledger_index.h"

#include <wdk/page.h>

enum {
    FIRST_CAPACITY = 512,
    BUCKETS_FOR_A_ROW = 2,
    BYTES_FOR_A_BUCKET = 16
};

static struct ledger_row **buckets;
static size_t capacity; /* a power of two, or 0 */
static size_t count;

static struct ledger_row **bucket_of(const void *address)
{
    uint64_t of_page = hash_mix(0, (uintptr_t)address / PAGE_SIZE);

    return &buckets[(of_page + BYTE_OFFSET(address) / BYTES_FOR_A_BUCKET) & (capacity - 1)];
}

/* The link that leads to the row with this key, or the empty one that ends its chain. */
static struct ledger_row **link_to(const struct ledger_kind *kind, const void *address)
{
    struct ledger_row **link = bucket_of(address);

    while (*link && ((*link)->key.address != address || (*link)->key.kind != kind))
        link = &(*link)->next_in_bucket;
    return link;
}

struct ledger_row *index_find(const struct ledger_kind *kind, const void *address)
{
    return count ? *link_to(kind, address) : NULL;
}

static void push(struct ledger_row *row)
{
    struct ledger_row **bucket = bucket_of(row->key.address);

    row->next_in_bucket = *bucket;
    *bucket = row;
}

static bool grow(void)
{
    struct ledger_row **old = buckets;
    size_t old_capacity = capacity;
    size_t wanted = capacity ? 2 * capacity : FIRST_CAPACITY;
    struct ledger_row **larger = calloc(wanted, sizeof *larger);

    if (!larger)
        return false;
    buckets = larger;
    capacity = wanted;
    for (size_t i = 0; i < old_capacity; i++) {
        for (struct ledger_row *row = old[i], *next; row; row = next) {
            next = row->next_in_bucket;
            push(row);
        }
    }
    free(old);
    return true;
}

static void unlink_row(struct ledger_row **link)
{
    *link = (*link)->next_in_bucket;
    count--;
}

bool index_add(struct ledger_row *row)
{
    if (count * BUCKETS_FOR_A_ROW >= capacity && !grow())
        return false;

    struct ledger_row **earlier = link_to(row->key.kind, row->key.address);
    if (*earlier)
        unlink_row(earlier);
    push(row);
    count++;
    return true;
}

void index_remove(struct ledger_row *row)
{
    struct ledger_row **link = link_to(row->key.kind, row->key.address);

    if (*link == row)
        unlink_row(link);
}

void index_stop(void)
{
    free(buckets);
    buckets = NULL;
    capacity = 0;
}

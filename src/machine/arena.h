/* The host memory behind all owned pages: one memfd, mapped for drivers and again for the bus. */
#pragma once

#include "machine/page.h"

/* `count` pages between two guard pages, with no frames yet, or NULL. Kernel memory is poisoned. */
struct page_span *arena_take(enum memory_kind kind, size_t count);

/* Marks the span as freed, and makes the driver's addresses of it a fault. */
void arena_close_addresses(struct page_span *span);

/* The addresses are not used again until many others have been. */
void arena_give_back(struct page_span *span);

bool arena_contains(const void *address);

/* The kind of memory that lives around an address that the arena contains. */
enum memory_kind arena_kind_at(const void *address);

/* The page of a live span at an address that the arena contains, or NULL. */
struct machine_page *arena_page_at(const void *address);

/* Maps `count` host-adjacent pages, from `first` on, over the reserved addresses at `to`. */
bool arena_map_again(const struct machine_page *first, size_t count, void *to, int host_protection);

/* Makes all of paged pool fault when the driver touches it, or stops that. */
void arena_protect_paged(bool inaccessible);
bool arena_has_paged(void);

/*
 * For a bus that shares the file with another process. Its first bytes are no span's, and serve as
 * the bus's own pages, by offset. Taking one gives it zeroed, or 0 if there are no more.
 */
#define ARENA_BUS_SIZE (1ULL << 31)
int arena_file(void);
size_t arena_size(void);
uint64_t arena_offset_of(const struct machine_page *page);
uint64_t arena_take_bus_page(void);
void arena_give_back_bus_page(uint64_t offset);
void *arena_bus_page(uint64_t offset);

bool arena_start(void);
void arena_stop(void);

/*
 * The order in which a driver takes its locks. Two orders that could deadlock are a finding, though
 * this run did not. These may be called under any lock.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The calling thread is about to wait for `lock`, for as long as it takes. Not for a mere try. */
void lock_order_want(const void *lock, bool is_shared);

void lock_order_taken(const void *lock, bool is_shared);
void lock_order_released(const void *lock);

/* The locks in this memory are no more, so that any there later are others. */
void lock_order_forget(const void *start, size_t length);

void lock_order_stop(void);

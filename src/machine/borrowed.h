/* Frames for heap, stack and global memory, which Pinion does not own. */
#pragma once

#include "machine/page.h"

/* The page at `address`, given a frame now if it has none. NULL if RAM has run out. */
struct machine_page *borrow_page(const void *address);

/* NULL if the page has no frame. */
struct machine_page *borrowed_page_at(const void *address);

/* Takes the frame away again, unless the page is held or counts as nonpaged. */
void borrowed_page_settle(struct machine_page *page);

/* Whether the host lets the program read, or write, the range. Needs no lock. */
bool host_allows(const void *address, size_t length, bool write);

void borrowed_stop(void);

/* The ledger's rows by their keys. The caller holds the ledger's lock. */
#pragma once

#include "verify/ledger.h"

struct ledger_row *index_find(const struct ledger_kind *kind, const void *address);

/* The row takes the place of any other with its key. False if the host is out of memory. */
bool index_add(struct ledger_row *row);

/* Does nothing to a row that is not there. */
void index_remove(struct ledger_row *row);

/* Frees the table, which must be empty. */
void index_stop(void);

/* How the link under test differs from `local`. $PINION_TEST_LAYERS names it. */
#pragma once

#include <stdbool.h>

/* What verbs, or its connection manager, cannot do. docs/verbs.md has a row for each. */
enum capability {
    SUB_PAGE_CHAINS,
    SOLICITED_RESULTS,
    ABORT_SIGNAL,
    EXACT_PRIVATE_DATA,
    READ_INVALIDATE,
    EARLY_INVALIDATION_CHECK,

    /* Only siw lacks these. */
    WINDOWS,
    CHOSEN_IOVA,
    SCATTERED_READS,
    REFUSAL_STATUS,
    CONFIRMATION,
    HALF_CLOSE,
    RECEIVER_RETRY,
    LOWER_READ_LIMIT
};

bool link_is(const char *name);

/* $PINION_TEST_CARD names the driver under `verbs`: rxe or siw. */
bool card_is(const char *name);
bool link_has(enum capability capability);

/* Skips the rest of the test, saying why, if the link lacks it. */
void require(enum capability capability);

/*
 * Whether sends and writes complete once they have left, as iWARP's do. The peer's refusal then
 * comes as the reason of a disconnect event.
 */
bool completes_on_leaving(void);

/* The adapter's addresses: loopback, unless $PINION_TEST_IPV4 and $PINION_TEST_IPV6 name others. */
const char *own_ipv4(void);
const char *own_ipv6(void);

#include "support/ndk_link.h"

#include <stdlib.h>
#include <string.h>

#include "support/test.h"

static const char *const capability_names[] = {
    [SUB_PAGE_CHAINS] = "sub-page chains",
    [SOLICITED_RESULTS] = "solicited results",
    [ABORT_SIGNAL] = "abort signal",
    [EXACT_PRIVATE_DATA] = "exact private data",
    [READ_INVALIDATE] = "read with invalidation",
    [EARLY_INVALIDATION_CHECK] = "early invalidation check",
    [WINDOWS] = "type 2 windows",
    [CHOSEN_IOVA] = "a chosen iova",
    [SCATTERED_READS] = "scattered reads",
    [REFUSAL_STATUS] = "the status of a refusal",
    [CONFIRMATION] = "confirmation",
    [HALF_CLOSE] = "half-closed connections",
    [RECEIVER_RETRY] = "waiting for a receive",
    [LOWER_READ_LIMIT] = "a lower inbound read limit",
};

bool link_is(const char *name)
{
    const char *setting = strstr(getenv("PINION_TEST_LAYERS") ?: "", "link=") ?: "link=local";

    return strncmp(setting + strlen("link="), name, strlen(name)) == 0;
}

bool card_is(const char *name)
{
    return strcmp(getenv("PINION_TEST_CARD") ?: "", name) == 0;
}

bool link_has(enum capability capability)
{
    if (capability >= WINDOWS)
        return !card_is("siw");
    if (capability == EXACT_PRIVATE_DATA && card_is("siw"))
        return true;
    return !link_is("verbs");
}

void require(enum capability capability)
{
    if (link_has(capability))
        return;
    print_message("the link lacks: %s\n", capability_names[capability]);
    skip();
}

bool completes_on_leaving(void)
{
    return link_is("iwarp") || card_is("siw");
}

const char *own_ipv4(void)
{
    return getenv("PINION_TEST_IPV4") ?: "127.0.0.1";
}

const char *own_ipv6(void)
{
    return getenv("PINION_TEST_IPV6") ?: "::1";
}

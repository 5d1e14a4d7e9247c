/*
 * An engine's tokens. They are a counter under a block cipher: none is 0, none comes again before
 * four billion others, and without the key one says nothing of the next.
 */
#pragma once

#include "verify/stack.h"

enum {
    TOKEN_CIPHER_ROUNDS = 22,
    TOKEN_BATCH = 32
};

struct rdma_region;

/* What is remembered of a token that has ended, while verifying. */
struct rdma_past_token {
    uint32_t token;
    const struct stack *granted_at;
    const struct stack *revoked_at;
};

struct rdma_tokens {
    /* Open addressing, since each transfer looks here. */
    struct token_slot {
        uint32_t token; /* 0: the slot is empty */
        struct rdma_region *region;
    } * slots;
    size_t capacity; /* a power of two, or 0 */
    size_t count;

    uint16_t round_keys[TOKEN_CIPHER_ROUNDS];
    uint32_t counter;
    uint32_t batch[TOKEN_BATCH]; /* the tokens around the counter */

    struct rdma_past_token *past;
    size_t past_count;
};

void tokens_start(struct rdma_tokens *tokens, uint64_t key);
void tokens_stop(struct rdma_tokens *tokens);

/* A new token that leads to `region`, or 0 if the host is out of memory. */
uint32_t token_issue(struct rdma_tokens *tokens, struct rdma_region *region);

/* The same for a token that an adapter has chosen. False also if it is in use. */
bool token_adopt(struct rdma_tokens *tokens, uint32_t token, struct rdma_region *region);
void token_withdraw(struct rdma_tokens *tokens, uint32_t token);

void token_remember(struct rdma_tokens *tokens, const struct rdma_past_token *past);

/* Slow. NULL unless the token is among the latest that were remembered. */
const struct rdma_past_token *token_recall(const struct rdma_tokens *tokens, uint32_t token);

/* An adapter's keys count up from their second byte, and may all have the same first. */
static inline size_t token_home(const struct rdma_tokens *tokens, uint32_t token)
{
    return (token ^ token >> 8) & (tokens->capacity - 1);
}

/* The token's slot, or the empty one where it would go. The table must have slots. */
static inline struct token_slot *token_slot(const struct rdma_tokens *tokens, uint32_t token)
{
    size_t mask = tokens->capacity - 1;
    size_t index = token_home(tokens, token);

    while (tokens->slots[index].token && tokens->slots[index].token != token)
        index = (index + 1) & mask;
    return &tokens->slots[index];
}

static inline struct rdma_region *token_find(const struct rdma_tokens *tokens, uint32_t token)
{
    return tokens->count ? token_slot(tokens, token)->region : NULL;
}

#include "rdma/token.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 64,
    CACHED_CAPACITY = 4096,
    PAST_TOKENS_KEPT = 4096
};

/* One round of Speck32/64, which is made for blocks as small as a token. */
static inline void cipher_round(uint16_t *left, uint16_t *right, uint16_t key)
{
    *left = (uint16_t)(((uint16_t)(*left >> 7 | *left << 9) + *right) ^ key);
    *right = (uint16_t)((*right << 2 | *right >> 14) ^ *left);
}

/* The rounds of one block must wait for each other, but those of a batch are vectorised. */
static void encrypt_batch(struct rdma_tokens *tokens)
{
    uint16_t left[TOKEN_BATCH];
    uint16_t right[TOKEN_BATCH];

    for (uint32_t i = 0; i < TOKEN_BATCH; i++) {
        left[i] = (uint16_t)((tokens->counter + i) >> 16);
        right[i] = (uint16_t)(tokens->counter + i);
    }
    for (size_t round = 0; round < TOKEN_CIPHER_ROUNDS; round++) {
        uint16_t key = tokens->round_keys[round];

        for (size_t i = 0; i < TOKEN_BATCH; i++)
            cipher_round(&left[i], &right[i], key);
    }
    for (size_t i = 0; i < TOKEN_BATCH; i++)
        tokens->batch[i] = (uint32_t)left[i] << 16 | right[i];
}

void tokens_start(struct rdma_tokens *tokens, uint64_t key)
{
    uint16_t words[] = {(uint16_t)(key >> 16), (uint16_t)(key >> 32), (uint16_t)(key >> 48)};
    uint16_t round_key = (uint16_t)key;

    for (size_t i = 0; i < TOKEN_CIPHER_ROUNDS; i++) {
        tokens->round_keys[i] = round_key;
        cipher_round(&words[i % 3], &round_key, (uint16_t)i);
    }
    encrypt_batch(tokens);
}

void tokens_stop(struct rdma_tokens *tokens)
{
    free(tokens->slots);
    free(tokens->past);
}

static bool grow(struct rdma_tokens *tokens)
{
    struct token_slot *old = tokens->slots;
    size_t old_capacity = tokens->capacity;
    size_t capacity = old_capacity ? old_capacity * 2 : FIRST_CAPACITY;
    struct token_slot *slots = calloc(capacity, sizeof *slots);

    if (!slots)
        return false;
    tokens->slots = slots;
    tokens->capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i].token)
            *token_slot(tokens, old[i].token) = old[i];
    }
    free(old);
    return true;
}

/* Works a batch ahead, so that in a large table a slot is in the cache when it is needed. */
static uint32_t draw(struct rdma_tokens *tokens)
{
    uint32_t token = tokens->batch[tokens->counter++ % TOKEN_BATCH];

    if (tokens->counter % TOKEN_BATCH)
        return token;
    encrypt_batch(tokens);
    for (size_t i = 0; tokens->capacity > CACHED_CAPACITY && i < TOKEN_BATCH; i++)
        __builtin_prefetch(&tokens->slots[token_home(tokens, tokens->batch[i])]);
    return token;
}

static bool has_room(struct rdma_tokens *tokens)
{
    return tokens->count < tokens->capacity / 2 || grow(tokens);
}

static inline bool take_slot(struct rdma_tokens *tokens, uint32_t token, struct rdma_region *region)
{
    struct token_slot *slot = token_slot(tokens, token);

    if (!token || slot->token)
        return false;
    *slot = (struct token_slot){token, region};
    tokens->count++;
    return true;
}

uint32_t token_issue(struct rdma_tokens *tokens, struct rdma_region *region)
{
    uint32_t token;

    if (!has_room(tokens))
        return 0;
    while (!take_slot(tokens, token = draw(tokens), region))
        continue;
    return token;
}

bool token_adopt(struct rdma_tokens *tokens, uint32_t token, struct rdma_region *region)
{
    return has_room(tokens) && take_slot(tokens, token, region);
}

void token_withdraw(struct rdma_tokens *tokens, uint32_t token)
{
    struct token_slot *slots = tokens->slots;
    size_t mask = tokens->capacity - 1;
    size_t hole = (size_t)(token_slot(tokens, token) - slots);

    /* Moves back each later entry that a search would no longer reach across the hole. */
    for (size_t at = (hole + 1) & mask; slots[at].token; at = (at + 1) & mask) {
        if (((at - token_home(tokens, slots[at].token)) & mask) >= ((at - hole) & mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole] = (struct token_slot){0};
    tokens->count--;
}

void token_remember(struct rdma_tokens *tokens, const struct rdma_past_token *past)
{
    if (!tokens->past)
        tokens->past = malloc(PAST_TOKENS_KEPT * sizeof *tokens->past);
    if (tokens->past)
        tokens->past[tokens->past_count++ % PAST_TOKENS_KEPT] = *past;
}

const struct rdma_past_token *token_recall(const struct rdma_tokens *tokens, uint32_t token)
{
    for (size_t i = 0; i < tokens->past_count && i < PAST_TOKENS_KEPT; i++) {
        if (tokens->past[i].token == token)
            return &tokens->past[i];
    }
    return NULL;
}

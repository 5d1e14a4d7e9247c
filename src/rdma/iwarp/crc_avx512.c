/*
 * ISA-L has no CRC32C that also copies, and its set-up weighs on frames of Ethernet's size.
 *
 * Multiplying 16 bytes by a power of x gives 16 others that have the same effect on the CRC,
 * further on in the message. So the bytes are "folded" forwards onto the later ones until only 16
 * are left, and the processor's CRC instruction finishes.
 */
#include "rdma/iwarp/crc_avx512.h"

#include <immintrin.h>
#include <string.h>

#define WITH_AVX512 __attribute__((target("avx512f,vpclmulqdq,sse4.2")))
#define INLINED     WITH_AVX512 __attribute__((always_inline)) static inline

/* Bit-reversed, as the CRC itself is. */
#define POLYNOMIAL     0x82F63B78U
#define POLYNOMIAL_ONE 0x80000000U

enum {
    LANE = 16,
    VECTOR = 64,
    STRIDE = 4 * VECTOR /* four multiplies in flight hide their latency */
};

/* For each lane of a vector, the factors of its two halves. */
struct fold_factors {
    _Alignas(VECTOR) uint64_t lanes[VECTOR / LANE][2];
};

static struct fold_factors by_vector, by_two_vectors, by_stride, onto_last_lane;

static uint32_t x_to_the(size_t power)
{
    uint32_t value = POLYNOMIAL_ONE;

    while (power--)
        value = value >> 1 ^ (value & 1 ? POLYNOMIAL : 0);
    return value;
}

/* The halves are 64 bits apart, and a product of bit-reversed factors comes out 33 bits early. */
static void set_distance(struct fold_factors *factors, size_t lane, size_t bytes)
{
    factors->lanes[lane][0] = x_to_the(8 * bytes + 64 - 33);
    factors->lanes[lane][1] = x_to_the(8 * bytes - 33);
}

bool crc_avx512_start(void)
{
    for (size_t lane = 0; lane < VECTOR / LANE; lane++) {
        size_t to_last = VECTOR - LANE - lane * LANE;

        set_distance(&by_vector, lane, VECTOR);
        set_distance(&by_two_vectors, lane, 2 * VECTOR);
        set_distance(&by_stride, lane, STRIDE);
        if (to_last)
            set_distance(&onto_last_lane, lane, to_last);
    }
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("vpclmulqdq");
}

/* Each byte is loaded once, for both the copy and the CRC. */
struct crc_pass {
    const char *from;
    char *to;
    bool copies;
    size_t left;
};

INLINED void advance(struct crc_pass *pass, size_t size)
{
    pass->from += size;
    if (pass->copies)
        pass->to += size;
    pass->left -= size;
}

INLINED __m512i take_vector(struct crc_pass *pass)
{
    __m512i vector = _mm512_loadu_si512(pass->from);

    __asm__("" : "+v"(vector)); /* or the compiler may load it again */
    if (pass->copies)
        _mm512_storeu_si512(pass->to, vector);
    advance(pass, VECTOR);
    return vector;
}

INLINED uint64_t take_word(struct crc_pass *pass, size_t size)
{
    uint64_t word = 0;

    memcpy(&word, pass->from, size);
    __asm__("" : "+r"(word));
    if (pass->copies)
        memcpy(pass->to, &word, size);
    advance(pass, size);
    return word;
}

INLINED __m512i fold(__m512i vector, const struct fold_factors *distance, __m512i onto)
{
    __m512i factors = _mm512_load_si512(distance);

    return _mm512_clmulepi64_epi128(vector, factors, 0x00) ^
           _mm512_clmulepi64_epi128(vector, factors, 0x11) ^ onto;
}

/* Takes all the whole vectors, of which there must be four. */
INLINED uint32_t add_vectors(uint32_t crc, struct crc_pass *pass)
{
    __m512i a = take_vector(pass) ^ _mm512_maskz_set1_epi32(1, (int)crc);
    __m512i b = take_vector(pass);
    __m512i c = take_vector(pass);
    __m512i d = take_vector(pass);

    while (pass->left >= STRIDE) {
        a = fold(a, &by_stride, take_vector(pass));
        b = fold(b, &by_stride, take_vector(pass));
        c = fold(c, &by_stride, take_vector(pass));
        d = fold(d, &by_stride, take_vector(pass));
    }
    d = fold(fold(a, &by_two_vectors, c), &by_vector, fold(b, &by_two_vectors, d));
    while (pass->left >= VECTOR)
        d = fold(d, &by_vector, take_vector(pass));
    d = fold(d, &onto_last_lane, _mm512_maskz_mov_epi64(0xC0, d));

    __m256i half = _mm512_castsi512_si256(d) ^ _mm512_extracti64x4_epi64(d, 1);
    __m128i lane = _mm256_castsi256_si128(half) ^ _mm256_extracti128_si256(half, 1);
    return (uint32_t)_mm_crc32_u64(_mm_crc32_u64(0, (uint64_t)lane[0]), (uint64_t)lane[1]);
}

INLINED uint32_t add_all(uint32_t crc, struct crc_pass pass)
{
    if (pass.left >= STRIDE)
        crc = add_vectors(crc, &pass);
    while (pass.left >= sizeof(uint64_t))
        crc = (uint32_t)_mm_crc32_u64(crc, take_word(&pass, sizeof(uint64_t)));
    if (pass.left >= sizeof(uint32_t))
        crc = _mm_crc32_u32(crc, (uint32_t)take_word(&pass, sizeof(uint32_t)));
    while (pass.left)
        crc = _mm_crc32_u8(crc, (uint8_t)take_word(&pass, 1));
    return crc;
}

WITH_AVX512 uint32_t crc_avx512_add(uint32_t crc, const void *bytes, size_t length)
{
    return add_all(crc, (struct crc_pass){bytes, .left = length});
}

WITH_AVX512 uint32_t crc_avx512_copy(uint32_t crc, void *to, const void *from, size_t length)
{
    return add_all(crc, (struct crc_pass){from, to, true, length});
}

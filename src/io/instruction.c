/* The encodings are those of Intel's Software Developer's Manual, volume 2, chapter 2 and appendix
 * A. */
#include "io/instruction.h"

enum {
    TWO_BYTE = 0x0F00, /* added to an opcode that follows 0F, or a VEX or EVEX prefix */
    LONGEST_INSTRUCTION = 15
};

/* Widths that depend on the prefixes or the opcode. Any other is a number of bytes. */
enum {
    BY_PREFIX = -1,
    BY_LOW_BIT = -2, /* 1 for an even opcode */
    VECTOR = -3,
    SCALAR_OR_VECTOR = -4,
    DWORD_OR_QWORD = -5,
    AS_OPERAND = -6 /* of an immediate; at most 4 */
};

static const struct opcode_range {
    uint16_t first, last;
    int8_t width, immediate;
    bool moves;
} opcodes[] = {
    {0x63, 0x63, 4},                             /* movsxd */
    {0x69, 0x69, BY_PREFIX, AS_OPERAND},         /* imul */
    {0x6B, 0x6B, BY_PREFIX, 1},                  /* imul */
    {0x80, 0x81, BY_LOW_BIT, AS_OPERAND},        /* add to cmp */
    {0x83, 0x83, BY_PREFIX, 1},                  /* add to cmp */
    {0x84, 0x87, BY_LOW_BIT},                    /* test, xchg */
    {0x88, 0x8B, BY_LOW_BIT, 0, true},           /* mov */
    {0xC0, 0xC1, BY_LOW_BIT, 1},                 /* shifts */
    {0xC6, 0xC7, BY_LOW_BIT, AS_OPERAND, true},  /* mov */
    {0xD0, 0xD3, BY_LOW_BIT},                    /* shifts */
    {0xF6, 0xF7, BY_LOW_BIT},                    /* test, not, neg, mul, div */
    {0xFE, 0xFF, BY_LOW_BIT},                    /* inc, dec */
    {0x0F10, 0x0F11, SCALAR_OR_VECTOR, 0, true}, /* movups, movss, movsd */
    {0x0F28, 0x0F29, VECTOR, 0, true},           /* movaps */
    {0x0F40, 0x0F4F, BY_PREFIX},                 /* cmov */
    {0x0F6E, 0x0F6E, DWORD_OR_QWORD, 0, true},   /* movd, movq */
    {0x0F6F, 0x0F6F, VECTOR, 0, true},           /* movdqa, movdqu */
    {0x0F7E, 0x0F7E, DWORD_OR_QWORD, 0, true},   /* movd, movq */
    {0x0F7F, 0x0F7F, VECTOR, 0, true},           /* movdqa, movdqu */
    {0x0FAF, 0x0FAF, BY_PREFIX},                 /* imul */
    {0x0FB0, 0x0FB1, BY_LOW_BIT},                /* cmpxchg */
    {0x0FB6, 0x0FB6, 1},                         /* movzx */
    {0x0FB7, 0x0FB7, 2},                         /* movzx */
    {0x0FBA, 0x0FBA, BY_PREFIX, 1},              /* bt, bts, btr, btc */
    {0x0FBE, 0x0FBE, 1},                         /* movsx */
    {0x0FBF, 0x0FBF, 2},                         /* movsx */
    {0x0FC0, 0x0FC1, BY_LOW_BIT},                /* xadd */
    {0x0FC3, 0x0FC3, BY_PREFIX, 0, true},        /* movnti */
    {0x0FD6, 0x0FD6, 8, 0, true},                /* movq */
    {0x0FE7, 0x0FE7, VECTOR, 0, true},           /* movntdq */
    {0},
};

struct prefixes {
    bool is_16_bit, is_64_bit;
    uint8_t repeat; /* F2 or F3, which also choose among vector instructions */
    unsigned vector_width;
};

/* Returns the opcode, or 0 for one of another table or with a mask, and moves `at` past it. */
static unsigned take_vector_opcode(const uint8_t **at, struct prefixes *found)
{
    static const uint8_t repeats[] = {0, 0, 0xF3, 0xF2};
    const uint8_t *prefix = *at;
    size_t length = *prefix == 0xC5 ? 2 : *prefix == 0xC4 ? 3 : 4;
    uint8_t details = prefix[length == 2 ? 1 : 2];

    found->repeat = repeats[details & 3];
    found->is_64_bit = length > 2 && details >> 7;
    found->vector_width = 16U << (length == 4 ? prefix[3] >> 5 & 3 : details >> 2 & 1);
    *at += length + 1;
    if ((length > 2 && (prefix[1] & 0xF) != 1) || (length == 4 && prefix[3] & 7))
        return 0;
    return TWO_BYTE + prefix[length];
}

static unsigned take_opcode(const uint8_t **at, struct prefixes *found)
{
    for (; **at == 0x66 || **at == 0xF0 || **at == 0xF2 || **at == 0xF3; ++*at) {
        found->is_16_bit |= **at == 0x66;
        found->repeat = **at > 0xF0 ? **at : found->repeat;
    }
    if ((**at & 0xF0) == 0x40)
        found->is_64_bit = *(*at)++ & 8;

    unsigned first = *(*at)++;
    return first == 0x0F ? TWO_BYTE + (unsigned)*(*at)++ : first;
}

static unsigned width_of(int8_t width, unsigned opcode, const struct prefixes *found)
{
    unsigned by_prefix = found->is_64_bit ? 8 : found->is_16_bit ? 2 : 4;

    switch (width) {
    case BY_PREFIX:
        return by_prefix;
    case BY_LOW_BIT:
        return opcode & 1 ? by_prefix : 1;
    case VECTOR:
        return found->vector_width;
    case SCALAR_OR_VECTOR:
        return found->repeat == 0xF3 ? 4 : found->repeat ? 8 : found->vector_width;
    case DWORD_OR_QWORD:
        return found->is_64_bit || found->repeat ? 8 : 4;
    default:
        return (uint8_t)width;
    }
}

/* `extension` is the middle of the ModRM byte, which tells some instructions apart. */
static const struct opcode_range *find_opcode(unsigned opcode, unsigned extension)
{
    static const struct opcode_range arithmetic = {.width = BY_LOW_BIT};
    static const struct opcode_range test = {.width = BY_LOW_BIT, .immediate = AS_OPERAND};

    if (opcode < 0x40 && (opcode & 7) < 4)
        return &arithmetic;
    if ((opcode | 1) == 0xF7 && extension < 2)
        return &test;
    if (opcode == 0xFF && extension >= 2) /* a call, a jump or a push */
        return NULL;
    for (const struct opcode_range *range = opcodes; range->first; range++) {
        if (opcode >= range->first && opcode <= range->last)
            return range;
    }
    return NULL;
}

/* The ModRM byte, the SIB byte and the displacement. */
static size_t address_length(const uint8_t *modrm)
{
    unsigned mode = *modrm >> 6;
    bool has_index = (*modrm & 7) == 4;
    bool has_no_base = mode == 0 && (modrm[has_index] & 7) == 5;

    return 1 + has_index + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

bool instruction_decode(const uint8_t *code, struct memory_instruction *decoded)
{
    struct prefixes found = {.vector_width = 16};
    const uint8_t *at = code;
    bool is_vector = *at == 0xC4 || *at == 0xC5 || *at == 0x62;
    unsigned opcode = is_vector ? take_vector_opcode(&at, &found) : take_opcode(&at, &found);
    size_t address = (size_t)(at - code);

    if ((opcode | 1) == 0xA5 || (opcode | 1) == 0xAB) {
        *decoded = (struct memory_instruction){
            opcode < 0xAA ? INSTRUCTION_COPIES_STRING : INSTRUCTION_FILLS_STRING,
            width_of(BY_LOW_BIT, opcode, &found), found.repeat, .end = address};
        return true;
    }

    const struct opcode_range *range =
        is_vector && !opcode ? NULL : find_opcode(opcode, *at >> 3 & 7);
    if (!range)
        return false;
    *decoded = (struct memory_instruction){range->moves ? INSTRUCTION_MOVES : INSTRUCTION_COMPUTES,
                                           width_of(range->width, opcode, &found), false, address,
                                           address + address_length(at)};

    size_t as_operand = decoded->width < 4 ? decoded->width : 4;
    decoded->end = decoded->immediate +
                   (range->immediate == AS_OPERAND ? as_operand : (uint8_t)range->immediate);
    return decoded->end <= LONGEST_INSTRUCTION && decoded->width <= WIDEST_OPERAND;
}

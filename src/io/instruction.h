/* As much of an x86-64 instruction as it takes to run it against other memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WIDEST_OPERAND = 64
};

struct memory_instruction {
    enum {
        INSTRUCTION_COMPUTES, /* if it writes its operand, it reads it first */
        INSTRUCTION_MOVES,
        INSTRUCTION_COPIES_STRING,
        INSTRUCTION_FILLS_STRING
    } kind;
    unsigned width; /* of its operand in memory */
    bool repeats;

    /* Offsets: the bytes from `address` up to `immediate` say where that operand is. */
    size_t address, immediate, end;
};

/* Knows the integer instructions, and the vector moves that have no mask. False for any other. */
bool instruction_decode(const uint8_t *code, struct memory_instruction *decoded);

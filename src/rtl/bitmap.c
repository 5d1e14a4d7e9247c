#include "ke/call.h"

enum {
    WORD_BITS = 32
};

#define NOT_FOUND MAXULONG

static bool require_bitmap(const RTL_BITMAP *BitMapHeader)
{
    if (!REQUIRE_POINTER(BitMapHeader))
        return false;

    /* Drivers lay bitmaps over byte arrays, so the last word need not be whole. */
    size_t size = ((size_t)BitMapHeader->SizeOfBitMap + 7) / 8;
    return size == 0 || require_pointer(BitMapHeader->Buffer, size, "the bitmap's Buffer");
}

static bool is_inside(const RTL_BITMAP *map, ULONG first, ULONG count)
{
    return (size_t)first + count <= map->SizeOfBitMap;
}

static bool require_bits(const RTL_BITMAP *map, ULONG first, ULONG count)
{
    if (!require_bitmap(map))
        return false;
    if (count && !is_inside(map, first, count))
        report(RULE_BAD_ARGUMENT, "%s got bit %zu, but the bitmap has only %u", current_routine(),
               (size_t)first + count - 1, map->SizeOfBitMap);
    return is_inside(map, first, count);
}

static bool bit_at(const RTL_BITMAP *map, size_t index)
{
    return ((const UCHAR *)map->Buffer)[index / 8] >> index % 8 & 1;
}

/* The first bit from `index` on that has this value, or else `end`. */
static size_t next_with(const RTL_BITMAP *map, bool value, size_t index, size_t end)
{
    while (index < end) {
        if (index % WORD_BITS == 0 && index + WORD_BITS <= end &&
            map->Buffer[index / WORD_BITS] == (value ? 0 : MAXULONG))
            index += WORD_BITS;
        else if (bit_at(map, index) != value)
            index++;
        else
            return index;
    }
    return end;
}

static void assign(PRTL_BITMAP map, ULONG first, ULONG count, bool value)
{
    if (!require_bits(map, first, count))
        return;
    for (size_t index = first; index < (size_t)first + count; index++) {
        PUCHAR byte = (PUCHAR)map->Buffer + index / 8;

        *byte = (UCHAR)((*byte & ~(1U << index % 8)) | (unsigned)value << index % 8);
    }
}

VOID RtlInitializeBitMap(PRTL_BITMAP BitMapHeader, PULONG BitMapBuffer, ULONG SizeOfBitMap)
{
    LIBRARY_CALL();
    if (REQUIRE_POINTER(BitMapHeader))
        *BitMapHeader = (RTL_BITMAP){SizeOfBitMap, BitMapBuffer};
}

VOID RtlSetBit(PRTL_BITMAP BitMapHeader, ULONG BitNumber)
{
    LIBRARY_CALL();
    assign(BitMapHeader, BitNumber, 1, true);
}

VOID RtlClearBit(PRTL_BITMAP BitMapHeader, ULONG BitNumber)
{
    LIBRARY_CALL();
    assign(BitMapHeader, BitNumber, 1, false);
}

VOID RtlSetBits(PRTL_BITMAP BitMapHeader, ULONG StartingIndex, ULONG NumberToSet)
{
    LIBRARY_CALL();
    assign(BitMapHeader, StartingIndex, NumberToSet, true);
}

VOID RtlClearBits(PRTL_BITMAP BitMapHeader, ULONG StartingIndex, ULONG NumberToClear)
{
    LIBRARY_CALL();
    assign(BitMapHeader, StartingIndex, NumberToClear, false);
}

VOID RtlSetAllBits(PRTL_BITMAP BitMapHeader)
{
    LIBRARY_CALL();
    if (REQUIRE_POINTER(BitMapHeader))
        assign(BitMapHeader, 0, BitMapHeader->SizeOfBitMap, true);
}

VOID RtlClearAllBits(PRTL_BITMAP BitMapHeader)
{
    LIBRARY_CALL();
    if (REQUIRE_POINTER(BitMapHeader))
        assign(BitMapHeader, 0, BitMapHeader->SizeOfBitMap, false);
}

BOOLEAN RtlTestBit(PRTL_BITMAP BitMapHeader, ULONG BitNumber)
{
    LIBRARY_CALL();
    return require_bits(BitMapHeader, BitNumber, 1) && bit_at(BitMapHeader, BitNumber);
}

static ULONG count_with(const RTL_BITMAP *map, bool value)
{
    ULONG count = 0;

    if (!require_bitmap(map))
        return 0;
    for (size_t index = 0; index < map->SizeOfBitMap; index++)
        count += bit_at(map, index) == value;
    return count;
}

ULONG RtlNumberOfSetBits(PRTL_BITMAP BitMapHeader)
{
    LIBRARY_CALL();
    return count_with(BitMapHeader, true);
}

ULONG RtlNumberOfClearBits(PRTL_BITMAP BitMapHeader)
{
    LIBRARY_CALL();
    return count_with(BitMapHeader, false);
}

static bool are_all(const RTL_BITMAP *map, ULONG first, ULONG count, bool value)
{
    return require_bitmap(map) && count && is_inside(map, first, count) &&
           next_with(map, !value, first, first + count) == first + count;
}

BOOLEAN RtlAreBitsSet(PRTL_BITMAP BitMapHeader, ULONG StartingIndex, ULONG Length)
{
    LIBRARY_CALL();
    return are_all(BitMapHeader, StartingIndex, Length, true);
}

BOOLEAN RtlAreBitsClear(PRTL_BITMAP BitMapHeader, ULONG StartingIndex, ULONG Length)
{
    LIBRARY_CALL();
    return are_all(BitMapHeader, StartingIndex, Length, false);
}

static ULONG find_from(const RTL_BITMAP *map, bool value, size_t count, size_t index)
{
    while ((index = next_with(map, value, index, map->SizeOfBitMap)) + count <= map->SizeOfBitMap) {
        size_t end = next_with(map, !value, index, index + count);

        if (end == index + count)
            return (ULONG)index;
        index = end;
    }
    return NOT_FOUND;
}

static ULONG find(PRTL_BITMAP map, bool value, ULONG count, ULONG hint, bool flips)
{
    if (!require_bitmap(map))
        return NOT_FOUND;

    ULONG found = find_from(map, value, count, hint < map->SizeOfBitMap ? hint : 0);
    if (found == NOT_FOUND)
        found = find_from(map, value, count, 0);
    if (found != NOT_FOUND && flips)
        assign(map, found, count, !value);
    return found;
}

ULONG RtlFindSetBits(PRTL_BITMAP BitMapHeader, ULONG NumberToFind, ULONG HintIndex)
{
    LIBRARY_CALL();
    return find(BitMapHeader, true, NumberToFind, HintIndex, false);
}

ULONG RtlFindClearBits(PRTL_BITMAP BitMapHeader, ULONG NumberToFind, ULONG HintIndex)
{
    LIBRARY_CALL();
    return find(BitMapHeader, false, NumberToFind, HintIndex, false);
}

ULONG RtlFindSetBitsAndClear(PRTL_BITMAP BitMapHeader, ULONG NumberToFind, ULONG HintIndex)
{
    LIBRARY_CALL();
    return find(BitMapHeader, true, NumberToFind, HintIndex, true);
}

ULONG RtlFindClearBitsAndSet(PRTL_BITMAP BitMapHeader, ULONG NumberToFind, ULONG HintIndex)
{
    LIBRARY_CALL();
    return find(BitMapHeader, false, NumberToFind, HintIndex, true);
}

static ULONG clear_run_from(const RTL_BITMAP *map, size_t index, PULONG start)
{
    *start = (ULONG)next_with(map, false, index, map->SizeOfBitMap);
    return (ULONG)next_with(map, true, *start, map->SizeOfBitMap) - *start;
}

ULONG RtlFindNextForwardRunClear(PRTL_BITMAP BitMapHeader, ULONG FromIndex, PULONG StartingRunIndex)
{
    LIBRARY_CALL();
    if (!require_bitmap(BitMapHeader) || !REQUIRE_POINTER(StartingRunIndex))
        return 0;
    return clear_run_from(BitMapHeader, FromIndex, StartingRunIndex);
}

ULONG RtlFindFirstRunClear(PRTL_BITMAP BitMapHeader, PULONG StartingIndex)
{
    LIBRARY_CALL();
    return RtlFindNextForwardRunClear(BitMapHeader, 0, StartingIndex);
}

ULONG RtlFindLongestRunClear(PRTL_BITMAP BitMapHeader, PULONG StartingIndex)
{
    ULONG longest = 0;

    LIBRARY_CALL();
    if (!require_bitmap(BitMapHeader) || !REQUIRE_POINTER(StartingIndex))
        return 0;
    for (ULONG start = 0, length = 0;
         (length = clear_run_from(BitMapHeader, start + length, &start));) {
        if (length > longest) {
            longest = length;
            *StartingIndex = start;
        }
    }
    return longest;
}

/* From blocks to lines, by the compiler's table of lines. */
#include <stdlib.h>
#include <string.h>

#include "cli/coverage/coverage.h"

/* A piece of a line's code. */
struct line_piece {
    const char *path;
    int number;
    bool is_reached;
};

struct line_pieces {
    struct line_piece *items;
    size_t count;
};

static void add_piece(struct line_pieces *pieces, struct code_map *map, Dwarf_Line *row)
{
    const char *file = dwarf_linesrc(row, NULL, NULL);
    struct line_piece piece = {.path = file ? code_counted_path(map, file) : NULL};
    Dwarf_Addr address;
    bool is_end;

    if (!piece.path || dwarf_lineaddr(row, &address) != 0 ||
        dwarf_lineno(row, &piece.number) != 0 || dwarf_lineendsequence(row, &is_end) != 0 ||
        is_end || !piece.number)
        return;

    const struct code_function *function = code_function_at(map, address);
    if (!function)
        return;
    piece.is_reached = code_was_reached(map, function, address);
    ARRAY_ADD(pieces->items, pieces->count, piece);
}

/* A line's pieces that were reached come first. */
static int compare_pieces(const void *one, const void *other)
{
    const struct line_piece *a = one;
    const struct line_piece *b = other;

    if (a->path != b->path)
        return strcmp(a->path, b->path);
    return a->number != b->number ? a->number - b->number : b->is_reached - a->is_reached;
}

static void add_line(struct driver_coverage *coverage, const struct line_piece *piece)
{
    if (!coverage->file_count || coverage->files[coverage->file_count - 1].path != piece->path)
        ARRAY_ADD(coverage->files, coverage->file_count, (struct covered_file){piece->path});

    struct covered_file *file = &coverage->files[coverage->file_count - 1];
    struct covered_line line = {piece->number, piece->is_reached};
    if (file->line_count && file->lines[file->line_count - 1].number == line.number)
        return;
    ARRAY_ADD(file->lines, file->line_count, line);
    file->reached_count += line.is_reached;
    coverage->line_count++;
    coverage->reached_count += line.is_reached;
}

void coverage_find_lines(struct driver_coverage *coverage, struct code_map *map)
{
    struct line_pieces pieces = {0};
    Dwarf_Die unit;
    Dwarf_Lines *rows;
    size_t count;

    for (Dwarf_CU *at = NULL; dwarf_get_units(map->debug, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        if (dwarf_getsrclines(&unit, &rows, &count) != 0)
            continue;
        for (size_t i = 0; i < count; i++)
            add_piece(&pieces, map, dwarf_onesrcline(rows, i));
    }
    if (!pieces.count)
        return;
    qsort(pieces.items, pieces.count, sizeof *pieces.items, compare_pieces);
    for (size_t i = 0; i < pieces.count; i++)
        add_line(coverage, &pieces.items[i]);
    free(pieces.items);
}

/* The linker has kept its relocations, which say where the hook is called and addresses are used.
 */
#include "cli/coverage/code_map.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "cli/build/instrument.h"
#include "cli/support/elf_file.h"
#include "verify/tally.h"

enum {
    OPERAND_SIZE = 4, /* of an x86-64 instruction that is relative to its own end */
    CALL_SIZE = 5,
    CALL_OPCODE = 0xE8,
    JUMP_OPCODE = 0xE9,
};

/* One section, and what its relocations need. */
struct relocated {
    Elf *elf;
    GElf_Shdr header;
    const unsigned char *bytes;
    Elf_Data *symbols;
    size_t names;
};

/* The start of the first block at or after `address`, as an index. */
static size_t first_block_from(const struct code_map *map, uint64_t address)
{
    size_t low = 0;

    for (size_t high = map->block_count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (map->blocks[middle] - CALL_SIZE < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int note_function(Dwarf_Die *entry, void *context)
{
    struct code_map *map = context;
    struct code_function function = {.entry = *entry};

    if (dwarf_lowpc(entry, &function.start) != 0 || dwarf_highpc(entry, &function.end) != 0)
        return DWARF_CB_OK;
    /* The linker leaves a copy of an inline function that it has dropped at address 0. */
    if (function.start &&
        first_block_from(map, function.start) < first_block_from(map, function.end))
        ARRAY_ADD(map->functions, map->function_count, function);
    return DWARF_CB_OK;
}

static void note_relocation(struct code_map *map, const struct relocated *section,
                            const GElf_Rela *relocation)
{
    bool is_in_code = section->header.sh_flags & SHF_EXECINSTR;
    uint64_t type = GELF_R_TYPE(relocation->r_info);
    uint64_t from = relocation->r_offset;
    GElf_Sym symbol;

    if (!gelf_getsym(section->symbols, (int)GELF_R_SYM(relocation->r_info), &symbol))
        return;
    if (symbol.st_shndx == SHN_UNDEF) {
        const char *name = elf_strptr(section->elf, section->names, symbol.st_name);

        if (is_in_code && name && strstr(name, BLOCK_HOOK))
            ARRAY_ADD(map->blocks, map->block_count, from + OPERAND_SIZE);
        return;
    }

    bool is_absolute = type == R_X86_64_64 || type == R_X86_64_32 || type == R_X86_64_32S;
    unsigned opcode = is_in_code && !is_absolute && from > section->header.sh_addr
                          ? section->bytes[from - section->header.sh_addr - 1]
                          : 0;
    struct code_reference reference = {
        from, symbol.st_value + relocation->r_addend + (is_absolute ? 0 : OPERAND_SIZE),
        is_in_code};
    /* Relative addresses outside code are the unwinder's tables, and those of a switch. */
    if (is_in_code ? opcode != CALL_OPCODE && opcode != JUMP_OPCODE : is_absolute)
        ARRAY_ADD(map->references, map->reference_count, reference);
}

static void read_relocations(struct code_map *map, Elf *elf)
{
    GElf_Shdr header;
    GElf_Shdr symbols;
    GElf_Rela relocation;

    for (Elf_Scn *each = NULL; (each = elf_next_of_type(elf, each, SHT_RELA, &header));) {
        Elf_Scn *target = elf_getscn(elf, header.sh_info);
        Elf_Scn *table = elf_getscn(elf, header.sh_link);
        struct relocated section = {.elf = elf};

        if (!gelf_getshdr(target, &section.header) || !gelf_getshdr(table, &symbols) ||
            symbols.sh_type != SHT_SYMTAB || section.header.sh_type != SHT_PROGBITS ||
            !(section.header.sh_flags & SHF_ALLOC))
            continue;
        section.bytes = elf_getdata(target, NULL)->d_buf;
        section.symbols = elf_getdata(table, NULL);
        section.names = symbols.sh_link;

        Elf_Data *relocations = elf_getdata(each, NULL);
        for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
            note_relocation(map, &section, &relocation);
    }
}

struct code_map *code_map_read(const char *path, const struct word_list *counted_files)
{
    struct code_map *map = allocate(sizeof *map);
    Elf *elf = counted_files->count ? elf_open(path) : NULL;
    Dwarf_Die unit;

    map->path = path;
    map->debug = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (map->debug)
        read_relocations(map, elf);
    if (!map->block_count) {
        free(map);
        return NULL;
    }
    qsort(map->blocks, map->block_count, sizeof *map->blocks, compare_words);
    for (Dwarf_CU *at = NULL; dwarf_get_units(map->debug, at, &at, NULL, NULL, &unit, NULL) == 0;)
        dwarf_getfuncs(&unit, note_function, map, 0);
    if (map->functions)
        qsort(map->functions, map->function_count, sizeof *map->functions, compare_words);
    for (size_t i = 0; i < counted_files->count; i++)
        *text_table_slot(&map->counted, counted_files->items[i]) = (char *)counted_files->items[i];
    return map;
}

static int compare_to_function(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct code_function *function = item;

    return (address >= function->end) - (address < function->start);
}

const struct code_function *code_function_at(const struct code_map *map, uint64_t address)
{
    return bsearch(&address, map->functions, map->function_count, sizeof *map->functions,
                   compare_to_function);
}

bool code_was_reached(const struct code_map *map, const struct code_function *function,
                      uint64_t address)
{
    size_t first = first_block_from(map, function->start);
    size_t following = first_block_from(map, address + 1);
    /* A function's prologue comes before its first hook. */
    uint64_t block = map->blocks[following > first ? following - 1 : first];
    uint64_t bit = (block - map->blocks[0]) / TALLY_BYTES_PER_BIT;

    return map->reached[bit / 64] >> bit % 64 & 1;
}

const char *code_counted_path(struct code_map *map, const char *file)
{
    void **real_path = text_table_slot(&map->real_paths, file);

    if (!*real_path && !(*real_path = realpath(file, NULL)))
        *real_path = "";
    return text_table_find(map->counted, *real_path);
}

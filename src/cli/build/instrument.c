#include "cli/build/instrument.h"

#include "cli/build/compiler.h"

void add_coverage_compile_flags(struct word_list *command)
{
    /* It is the one kind of hook that gcc has too. */
    words_add(command, compiler_is_clang() ? "-fsanitize-coverage=bb,no-prune,trace-pc"
                                           : "-fsanitize-coverage=trace-pc");
    /* Each use of a function's address then has a relocation, a static function's too. */
    words_add(command, "-ffunction-sections");
}

void add_coverage_link_flags(struct word_list *command)
{
    /* The sanitizers and libFuzzer define the hook too, so libpinion's has another name. */
    WORDS_ADD(command, "-Wl,--wrap=" BLOCK_HOOK, "-Wl,--emit-relocs");
}

static void add_files(struct word_list *paths, const struct build_sources *sources, bool takes_all)
{
    for (size_t i = 0; i < sources->unit_count; i++) {
        for (const struct unit_file *file = sources->units[i]->files; file; file = file->next) {
            if (takes_all || file->text->is_drivers)
                words_add(paths, file->text->real_path);
        }
    }
}

void choose_counted_files(struct built_program *program, const struct build_sources *sources)
{
    for (size_t i = 0; i < sources->unit_count; i++) {
        for (const struct unit_file *file = sources->units[i]->files; file; file = file->next) {
            enum file_kind kind = file_kind_of(file->text->path);

            program->has_driver_source |=
                file->text->is_drivers && (kind == FILE_C || kind == FILE_CXX);
        }
    }
    add_files(&program->counted_files, sources, !program->has_driver_source);
}

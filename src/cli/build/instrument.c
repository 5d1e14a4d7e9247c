#include "cli/build/instrument.h"

#include <string.h>

#include "cli/build/compiler.h"

#define WRAP_HOOK(name) ",--wrap=__sanitizer_cov_trace_" name
#define WRAP_COMPARISONS(kind)                                                                     \
    WRAP_HOOK(kind "1") WRAP_HOOK(kind "2") WRAP_HOOK(kind "4") WRAP_HOOK(kind "8")

static bool any_has_driver_source(const struct build_sources *sources)
{
    size_t i = 0;

    while (i < sources->unit_count && !unit_has_driver_source(sources->units[i]))
        i++;
    return i < sources->unit_count;
}

static bool has_function_body(const struct source_text *file)
{
    const char *at = file->code;

    while ((at = strchr(at, ')')) && *skip_spaces(at + 1) != '{')
        at++;
    return at;
}

bool has_only_test_code(const struct build_sources *sources, const struct translation_unit *unit)
{
    const struct unit_file *included = unit->files->next;

    while (included && !has_function_body(included->text))
        included = included->next;
    /* In C++ the compiler writes constructors and destructors of its own. */
    return !included && unit->is_test && !unit->is_cxx && !unit_has_driver_source(unit) &&
           any_has_driver_source(sources);
}

static bool may_have_assembly(const struct translation_unit *unit)
{
    const struct unit_file *file = unit->files;

    while (file && !strstr(file->text->code, "asm"))
        file = file->next;
    return file;
}

void add_hook_flags(struct word_list *command, const struct build_sources *sources,
                    const struct translation_unit *unit)
{
    bool is_test = !unit_has_driver_source(unit) && any_has_driver_source(sources);

    /* The blocks and the comparisons are the two kinds of hook that gcc has too. */
    words_add(command, compiler_is_clang() ? "-fsanitize-coverage=bb,no-prune,trace-pc,trace-cmp"
                                           : "-fsanitize-coverage=trace-pc,trace-cmp");
    /* A hook at each access would make a test's own loops several times slower. */
    if (is_test)
        words_add(command, "-DPINION_SCHEDULED");
    else
        add_access_hooks(command);
    /*
     * That header's macros need GNU's assembler, which refuses some of what clang's takes. In C++ a
     * test's blocks count, since the linker may pick its copy of an inline function of the
     * driver's.
     */
    if (is_test && compiler_is_clang() && !unit->is_cxx && !may_have_assembly(unit))
        WORDS_ADD(command, "-fno-integrated-as", "-include", "pinion/test_blocks.h");
    else /* each use of a function's address then has a relocation, a static function's too */
        words_add(command, "-ffunction-sections");
}

void add_access_hooks(struct word_list *command)
{
    words_add(command, "-DPINION_SCHEDULED");
    /* With pruning, a comparison that repeats a loop would have no hook. */
    if (compiler_is_clang())
        words_add(command, "-fsanitize-coverage=bb,no-prune,trace-loads,trace-stores,trace-cmp");
}

void add_comparison_link_flags(struct word_list *command)
{
    words_add(command, "-Wl" WRAP_COMPARISONS("cmp") WRAP_HOOK("switch"));
    words_add(command, "-Wl" WRAP_COMPARISONS("const_cmp"));
    words_add(command, "-Wl" WRAP_HOOK("cmpf") WRAP_HOOK("cmpd"));
}

void add_coverage_link_flags(struct word_list *command)
{
    /* The sanitizers and libFuzzer define the hook too, so libpinion's has another name. */
    WORDS_ADD(command, "-Wl,--wrap=" BLOCK_HOOK, "-Wl,--emit-relocs");
    words_add(command, "-Wl,-z,now"); /* once in the fork server, and not in each run */
    add_comparison_link_flags(command);
}

void choose_counted_files(struct built_program *program, const struct build_sources *sources)
{
    program->has_driver_source = any_has_driver_source(sources);
    for (size_t i = 0; i < sources->unit_count; i++) {
        if (program->has_driver_source && sources->units[i]->is_test)
            words_add(&program->test_files, sources->units[i]->path);
        for (const struct unit_file *file = sources->units[i]->files; file; file = file->next) {
            if (file->text->is_drivers || !program->has_driver_source)
                words_add(&program->counted_files, file->text->real_path);
        }
    }
}

#include "cli/build/fuzzing.h"

#include "cli/build/duplicates.h"
#include "cli/build/instrument.h"
#include "cli/support/files.h"
#include "cli/support/terminal.h"
#include "cli/support/workspace.h"

/* The linker lays variables out in the order of the objects, so two of these enclose the driver's.
 */
static void add_marks(struct word_list *command, const char *side)
{
    char *path = text_format("%s/%s.s", workspace_folder(), side);

    file_write(path, text_format(".globl pinion_data_%1$s, pinion_bss_%1$s\n"
                                 ".data\npinion_data_%1$s:\n.bss\npinion_bss_%1$s:\n"
                                 ".section .note.GNU-stack,\"\",@progbits\n",
                                 side));
    words_add(command, path);
}

void add_fuzzing_start(struct word_list *command, enum program_kind kind)
{
    if (kind == PROGRAM_PLAYER)
        words_add(command, "-Wl,--wrap=main");
    if (kind != PROGRAM_FUZZER)
        return;
    /* libFuzzer's `main` comes first, and so wins over a test's. */
    WORDS_ADD(command, "-fsanitize=fuzzer", ALLOW_DUPLICATES,
              "-Wl,--wrap=LLVMFuzzerInitialize,--wrap=LLVMFuzzerTestOneInput",
              "-Wl,--wrap=LLVMFuzzerCustomMutator,--wrap=LLVMFuzzerCustomCrossOver");
    add_marks(command, "start");
}

void add_fuzzer_end(struct word_list *command)
{
    add_marks(command, "end");
    add_constant_hooks(command);
}

void tell_of_unused_tests(const struct build_sources *sources)
{
    progress_clear();
    for (size_t i = 0; i < sources->unit_count; i++) {
        if (sources->units[i]->is_test)
            complain("%s is part of a test, which the fuzzer does not run",
                     sources->units[i]->path);
    }
}

#include "cli/explain.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/compiler.h"
#include "cli/terminal.h"

static void print_words(FILE *to, const char *const *words)
{
    for (; words && *words; words++) {
        fputc(' ', to);
        print_shell_word(to, *words);
    }
}

char *replay_command(const struct options *options, const struct run *run)
{
    const char *compiler = getenv(COMPILER_VARIABLE);
    char *command;
    size_t size;
    FILE *to = open_memstream(&command, &size);

    if (!to)
        die("out of memory");
    if (compiler && *compiler) {
        fputs(COMPILER_VARIABLE "=", to);
        print_shell_word(to, compiler);
        fputc(' ', to);
    }
    /* As it was typed, since the command need not be on the PATH. */
    print_shell_word(to, program_invocation_name);
    print_words(to, (const char *[]){"run", "--machine", run->machine, NULL});
    if (run->injected && run->fault)
        print_words(to, (const char *[]){"--fault", run->fault->id, NULL});
    if (run->timed_out)
        fprintf(to, " --timeout %g", options->timeout);
    print_words(to, options->build_words.items);
    print_words(to, options->files.items);
    if (options->arguments.count)
        fputs(" --", to);
    print_words(to, options->arguments.items);
    if (fclose(to) != 0)
        die("out of memory");
    return command;
}

char *describe_injection(const struct place *fault)
{
    static const struct {
        const char *suffix;
        const char *effect;
    } ways[] = {
        {"-short", "give fewer pages than were asked for"},
        {"-late", "pend, and then fail through its callback"},
        {"-cut", "lose the connection in the middle of its transfer"},
    };
    const char *effect = "fail";

    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        if (same_text(strchrnul(fault->id, '-'), ways[i].suffix))
            effect = ways[i].effect;
    }
    return text_format("%s was made to %s", fault->routine, effect);
}

char *describe_gap(const struct run *run)
{
    if (!run->boots)
        return text_copy("the program never booted a machine");
    if (!run->booted_as_asked)
        return text_format("the program booted its own machine, '%s', instead", run->own_machine);
    if (run->shutdowns < run->boots && run->verdict == VERDICT_CLEAN)
        return text_copy("the program never called pinion_shutdown, which finds leaks");
    return NULL;
}

/* The `pinion` command: finds the subcommand. */
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/support/base.h"
#include "settings/nearest.h"

static const struct subcommand {
    const char *name;
    const char *operands;
    const char *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"check", "FILE...", "run a test on each machine, and fail each call that can fail",
     command_check},
    {"run", "FILE...", "run it once, with its own output", command_run},
    {"fuzz", "FILE...", "search for a series of requests that breaks a driver", command_fuzz},
    {"cc", "ARGUMENT...", "the compiler, with the WDK's dialect, headers and library", command_cc},
    {"machines", "", "list the layers that machines are made of", command_machines},
    {"rules", "[RULE]", "list the rules, or explain one", command_rules},
    {"perf", "[WHAT...]", "measure the latency and bandwidth of an RDMA link", command_perf},
    {"doctor", "[PCI]...", "say what this host can do, and how to mend the rest", command_doctor},
};

bool asks_for_help(const char *word)
{
    return same_text(word, "--help") || same_text(word, "-h");
}

static void show_help(FILE *to)
{
    fputs("Pinion runs a Windows driver's DMA and RDMA memory code in a Linux process,\n"
          "and names each misuse by file and line.\n\nusage:\n",
          to);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(to, "  pinion %s %-*s%s\n", commands[i].name, 16 - (int)strlen(commands[i].name),
                commands[i].operands, commands[i].summary);
    fputs(
        "  pinion --version\n\n`pinion check --help` lists the options, as do `run` and `fuzz`.\n",
        to);
}

static int dispatch(int argc, char **argv)
{
    struct nearest_word nearest = {.typed = argv[0]};

    if (asks_for_help(argv[0]) || same_text(argv[0], "help")) {
        show_help(stdout);
        return EXIT_CLEAN;
    }
    if (same_text(argv[0], "--version")) {
        puts("pinion " PINION_VERSION);
        return EXIT_CLEAN;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (same_text(argv[0], commands[i].name))
            return commands[i].run(argc, argv);
        nearest_offer(&nearest, commands[i].name);
    }
    die("unknown command '%s'; the nearest is '%s'", argv[0], nearest.best);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    if (argc < 2) {
        show_help(stderr);
        return EXIT_USAGE;
    }

    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0)
        die("cannot write to standard output: %s", strerror(errno));
    return status;
}

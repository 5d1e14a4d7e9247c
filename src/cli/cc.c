/* `pinion cc` */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/compiler.h"
#include "cli/sources.h"

static const char *const stop_before_library[] = {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only",
                                                  "-r", NULL};
static const char *const take_next_word[] = {
    "-o",  "-x",      "-I",       "-D",       "-U",      "-L",      "-MF", "-MT",
    "-MQ", "-target", "-include", "-isystem", "-iquote", "-Xclang", NULL};

struct request {
    bool has_input; /* `cc -v` has none, and would try to link if it were given a library */
    bool has_cxx;
    bool stops_early;
};

static struct request read_request(int argc, char **argv)
{
    struct request request = {0};

    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];

        if (is_one_of(word, take_next_word)) {
            i++;
        } else if (is_one_of(word, stop_before_library)) {
            request.stops_early = true;
        } else if (word[0] != '-' || !word[1] || starts_with(word, "-l") ||
                   starts_with(word, "-Wl,")) {
            request.has_input = true;
            request.has_cxx |= file_kind_of(word) == FILE_CXX;
        }
    }
    return request;
}

int command_cc(int argc, char **argv)
{
    struct request request = read_request(argc, argv);
    struct words command = {0};

    words_add(&command, compiler_path());
    if (request.has_input)
        add_dialect_flags(&command);
    words_add_list(&command, (const char *const *)argv + 1);
    if (request.has_input)
        add_sanitizer_exceptions(&command);
    if (request.has_input && !request.stops_early) {
        add_link_flags(&command);
        if (request.has_cxx)
            WORDS_ADD(&command, "-lstdc++", "-lm");
    }
    execv(command.items[0], (char *const *)command.items);
    die("cannot run %s: %s", command.items[0], strerror(errno));
}

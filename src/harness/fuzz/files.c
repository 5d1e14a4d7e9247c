/* The fuzzer's inputs as files: writing the first ones, and replaying those that it has kept. */
#include <dirent.h>
#include <pinion.h>
#include <pinion/fuzz.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/requests/fuzz_step.h"
#include "io/text.h"
#include "verify/fuzz_protocol.h"

enum {
    SEED_DATA_LENGTH = 32
};

void fuzz_seed(enum fuzz_action action, size_t file, const struct io_request_arguments *request)
{
    const char *folder = getenv(SEEDS_VARIABLE);
    struct {
        struct fuzz_step step;
        UCHAR data[SEED_DATA_LENGTH];
    } seed = {{action, (uint8_t)file, .data_length = min(request->input_length, SEED_DATA_LENGTH),
               .code = request->code, .input_length = min(request->input_length, UINT16_MAX),
               .output_length = min(request->output_length, UINT16_MAX)}};

    if (!folder)
        return;
    if (request->input)
        memcpy(seed.data, request->input, seed.step.data_length);

    SCOPED_TEXT path = text_printf("%s/%d-%zu-%x-%u-%u", folder, action, file, request->code,
                                   request->input_length, request->output_length);
    FILE *to = path ? fopen(path, "we") : NULL;
    if (!to)
        return;
    fwrite(&seed, sizeof seed.step + seed.step.data_length, 1, to);
    fclose(to);
}

static int replay_file(PDRIVER_INITIALIZE entry, const char *path)
{
    static char input[FUZZ_LONGEST_INPUT];
    FILE *from = fopen(path, "re");

    if (!from) {
        fprintf(stderr, "pinion: cannot read %s: %m\n", path);
        return EXIT_FAILURE;
    }

    size_t size = fread(input, 1, sizeof input, from);
    fclose(from);

    bool is_clean = pinion_fuzz_driver(entry, input, size);
    return (machine_settings && pinion_shutdown()) || !is_clean ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* In a process of its own, which has the driver's variables as they were loaded. */
static int replay_apart(PDRIVER_INITIALIZE entry, const char *folder, const char *name)
{
    SCOPED_TEXT path = text_printf("%s/%s", folder, name);
    pid_t child = path ? fork() : -1;
    int status;

    if (child == 0)
        _exit(replay_file(entry, path));
    return child > 0 && waitpid(child, &status, 0) == child && !status ? EXIT_SUCCESS
                                                                       : EXIT_FAILURE;
}

int pinion_replay_inputs(PDRIVER_INITIALIZE entry)
{
    LIBRARY_CALL();
    const char *path = getenv(INPUT_VARIABLE);
    DIR *folder = path ? opendir(path) : NULL;
    int status = EXIT_SUCCESS;

    if (!folder)
        return path ? replay_file(entry, path) : pinion_run_driver(entry);
    for (const struct dirent *each; !status && (each = readdir(folder));) {
        if (each->d_name[0] != '.' && each->d_type != DT_DIR)
            status = replay_apart(entry, path, each->d_name);
    }
    closedir(folder);
    return status;
}

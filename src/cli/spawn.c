#include "cli/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/workspace.h"

enum {
    READ_END,
    WRITE_END
};

/* A session of its own is a group to kill, and has no terminal to write to. */
static bool detach(int output)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return setsid() >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
           dup2(output, STDERR_FILENO) >= 0;
}

/* Returns only on failure, with errno set. */
static void become(const struct job *job, int output)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!job->attached && !detach(output))
        return;
    if (job->fixed_addresses)
        personality(ADDR_NO_RANDOMIZE);
    for (size_t i = 0; i < job->variables.count; i++) {
        char *variable = (char *)job->variables.items[i];

        if ((strchr(variable, '=') ? putenv(variable) : unsetenv(variable)) != 0)
            return;
    }
    workspace_restore_signals();
    execvp(job->command.items[0], (char *const *)job->command.items);
}

static _Noreturn void fail(const struct job *job, int error)
{
    die("cannot run %s: %s", job->command.items[0], strerror(error));
}

void spawn(struct job *job)
{
    int output[2] = {-1, -1};
    int failure[2]; /* carries errno, or closes at a successful exec */
    int error;

    if (pipe2(failure, O_CLOEXEC) != 0 || (!job->attached && pipe2(output, O_CLOEXEC) != 0))
        fail(job, errno);
    job->process = fork();
    if (job->process < 0)
        fail(job, errno);
    if (job->process == 0) {
        become(job, output[WRITE_END]);
        error = errno;
        _exit(write(failure[WRITE_END], &error, sizeof error) < 0 ? EXIT_FAULTS : EXIT_USAGE);
    }
    close(failure[WRITE_END]);
    if (read(failure[READ_END], &error, sizeof error) == sizeof error)
        fail(job, error);
    close(failure[READ_END]);
    job->pipe = output[READ_END];
    if (!job->attached) {
        close(output[WRITE_END]);
        fcntl(job->pipe, F_SETFL, O_NONBLOCK);
    }
}

#include "cli/support/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/support/workspace.h"

enum {
    READ_END,
    WRITE_END,
    CHILD_STACK_SIZE = 64 * 1024
};

/* Until its exec the child shares the command's memory, which is quicker than a copy. */
struct child {
    const struct cli_job *job;
    struct word_list environment;
    int output;
    int shared;
    int error; /* why there was no exec, or 0 */
};

/* A session of its own is a group to kill, and has no terminal to write to. */
static bool detach(int output)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return setsid() >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
           dup2(output, STDERR_FILENO) >= 0;
}

static int become(void *context)
{
    struct child *child = context;
    const struct cli_job *job = child->job;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (job->fixed_addresses)
        personality(ADDR_NO_RANDOMIZE);
    if (child->shared >= 0)
        fcntl(child->shared, F_SETFD, 0);
    workspace_restore_signals();
    if (job->attached || detach(child->output))
        execvpe(job->command.items[0], (char *const *)job->command.items,
                (char *const *)child->environment.items);
    child->error = errno;
    _exit(EXIT_USAGE);
}

static bool is_named_from(const char *variable, const struct word_list *changes, size_t first)
{
    size_t length = strcspn(variable, "=");

    for (size_t i = first; i < changes->count; i++) {
        if (strcspn(changes->items[i], "=") == length &&
            strncmp(changes->items[i], variable, length) == 0)
            return true;
    }
    return false;
}

static struct word_list environment_with(const struct word_list *changes)
{
    struct word_list environment = {allocate(sizeof(char *))};

    for (char **variable = environ; *variable; variable++) {
        if (!is_named_from(*variable, changes, 0))
            words_add(&environment, *variable);
    }
    for (size_t i = 0; i < changes->count; i++) {
        if (strchr(changes->items[i], '=') && !is_named_from(changes->items[i], changes, i + 1))
            words_add(&environment, changes->items[i]);
    }
    return environment;
}

static _Noreturn void fail(const struct cli_job *job, int error)
{
    die("cannot run %s: %s", job->command.items[0], strerror(error));
}

/* posix_spawn does the same, but cannot turn ASLR off or tie the child's life to the command's. */
static pid_t start(struct child *child)
{
    /* To run a script, execvpe copies the arguments to the stack. */
    size_t size = CHILD_STACK_SIZE + child->job->command.count * sizeof(char *);
    char *stack = reallocate(NULL, size);
    pid_t process = clone(become, stack + size, CLONE_VM | CLONE_VFORK | SIGCHLD, child);

    if (process < 0 || child->error)
        fail(child->job, process < 0 ? errno : child->error);
    free(stack);
    return process;
}

int spawn_open_pipe(struct cli_job *job)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        fail(job, errno);
    job->pipe = ends[READ_END];
    fcntl(job->pipe, F_SETFL, O_NONBLOCK);
    return ends[WRITE_END];
}

void spawn(struct cli_job *job, int shared)
{
    job->pipe = -1;

    struct child child = {job, environment_with(&job->variables),
                          job->attached ? -1 : spawn_open_pipe(job), shared};
    job->process = start(&child);
    words_free(&child.environment);
    if (!job->attached)
        close(child.output);
}

/* The server allocates nothing between runs, so each finds the heap in the same state. */
#include "verify/fork_server.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>
#include <sys/wait.h>
#include <unistd.h>

#include "verify/stack.h"

/* putenv keeps pointers into it. */
static char request[FORK_REQUEST_SIZE];
static size_t request_length;

static void redirect_output(int to)
{
    dup2(to, STDOUT_FILENO);
    dup2(to, STDERR_FILENO);
}

static bool take_request(int channel)
{
    union fork_request_rights rights;
    struct msghdr message = {.msg_iov = &(struct iovec){request, sizeof request},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = sizeof rights};
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(channel, &message, 0));
    int output;

    if (length <= 0 || !CMSG_FIRSTHDR(&message))
        return false;
    request_length = (size_t)length;
    memcpy(&output, CMSG_DATA(&rights.header), sizeof output);
    redirect_output(output);
    close(output);
    return true;
}

static void become_run(int channel)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid();
    close(channel);
    for (char *change = request; change < request + request_length; change += strlen(change) + 1) {
        if (strchr(change, '='))
            putenv(change);
        else
            unsetenv(change);
    }
}

static void report_on(pid_t run, int channel)
{
    struct fork_answer answer = {.process = run};
    siginfo_t end;

    send(channel, &answer, sizeof answer, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)run, &end, WEXITED | WNOWAIT)) != 0)
        _exit(EXIT_FAILURE);
    answer.has_ended = true;
    answer.wait_status = end.si_code == CLD_EXITED ? W_EXITCODE(end.si_status, 0) : end.si_status;
    send(channel, &answer, sizeof answer, MSG_NOSIGNAL);
}

/* Returns in each run. If it cannot fork, the server is that run itself. */
static void serve(int channel)
{
    /* A fork would lose the threads that another library's constructor has started. */
    for (pid_t run; __libc_single_threaded && (run = fork()) > 0;) {
        redirect_output(STDIN_FILENO);
        report_on(run, channel);
        if (!take_request(channel))
            _exit(EXIT_SUCCESS);
        waitpid(run, NULL, 0);
    }
    become_run(channel);
}

/* The lowest priority that is not reserved: the library's other constructors run in each run. */
__attribute__((constructor(101))) static void serve_if_asked(void)
{
    const char *number = getenv(FORK_SERVER_VARIABLE);

    if (!number)
        return;

    int channel = (int)strtol(number, NULL, 10);
    unsetenv(FORK_SERVER_VARIABLE);
    /* The C library reads /proc/self/maps to answer this, and the answer is kept. */
    is_on_own_stack(__builtin_frame_address(0));
    serve(channel);
}

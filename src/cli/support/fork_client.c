#include "cli/support/fork_client.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "cli/support/files.h"
#include "cli/support/spawn.h"
#include "verify/fork_server.h"

struct fork_server {
    pid_t process;
    int channel;
    char *undoing; /* the part of a request that takes back the variables of its first job */
    size_t undoing_length;
    struct fork_server *next;
};

static struct fork_server *idle;

static void dismiss(struct fork_server *server)
{
    close(server->channel);
    free(server->undoing);
    free(server);
}

static void write_undoing(struct fork_server *server, const struct word_list *changes)
{
    struct text_stream stream;

    text_begin(&stream);
    for (size_t i = 0; i < changes->count; i++) {
        char *name = text_format("%.*s", (int)strcspn(changes->items[i], "="), changes->items[i]);
        const char *value = getenv(name);

        fprintf(stream.to, "%s%s%s%c", name, value ? "=" : "", value ? value : "", '\0');
        free(name);
    }
    server->undoing = text_end(&stream);
    server->undoing_length = stream.length;
}

static void start_server(struct cli_job *job)
{
    struct fork_server *server = allocate(sizeof *server);
    char number[16];
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        die("cannot run %s: %s", job->command.items[0], strerror(errno));
    write_undoing(server, &job->variables);
    snprintf(number, sizeof number, "%d", ends[1]);
    job_set_variable(job, FORK_SERVER_VARIABLE, number);
    spawn(job, ends[1]);
    close(ends[1]);
    server->process = job->process;
    server->channel = ends[0];
    job->server = server;
}

static bool send_request(const struct fork_server *server, const struct cli_job *job, int output)
{
    union fork_request_rights rights = {.bytes = {0}};
    struct text_stream stream;

    fwrite(server->undoing, 1, server->undoing_length, text_begin(&stream));
    for (size_t i = 0; i < job->variables.count; i++)
        fprintf(stream.to, "%s%c", job->variables.items[i], '\0');

    char *request = text_end(&stream);
    struct msghdr message = {.msg_iov = &(struct iovec){request, stream.length},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = sizeof rights};
    rights.header.cmsg_len = CMSG_LEN(sizeof output);
    rights.header.cmsg_level = SOL_SOCKET;
    rights.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&rights.header), &output, sizeof output);

    bool is_sent =
        stream.length <= FORK_REQUEST_SIZE && sendmsg(server->channel, &message, MSG_NOSIGNAL) > 0;
    free(request);
    return is_sent;
}

void fork_client_start(struct cli_job *job)
{
    struct fork_server *server = idle;

    if (server) {
        int output = spawn_open_pipe(job);
        bool is_sent = send_request(server, job, output);

        LL_DELETE(idle, server);
        close(output);
        if (is_sent) {
            job->server = server;
            job->process = server->process;
            return;
        }
        close(job->pipe);
        dismiss(server);
    }
    start_server(job);
}

int fork_client_descriptor(const struct cli_job *job)
{
    return job->server ? job->server->channel : -1;
}

bool fork_client_has_ended(struct cli_job *job)
{
    struct fork_server *server = job->server;
    struct fork_answer answer;
    ssize_t length;

    while ((length = recv(server->channel, &answer, sizeof answer, MSG_DONTWAIT)) > 0) {
        job->process = answer.process;
        if (answer.has_ended) {
            job->wait_status = answer.wait_status;
            job->server = NULL;
            LL_PREPEND(idle, server);
            return true;
        }
    }
    if (length == 0 || errno != EAGAIN) {
        job->server = NULL;
        dismiss(server);
    }
    return false;
}

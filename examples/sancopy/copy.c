#include "copy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "session.h"

/* One end of the copy. */
struct end {
    const char *path;
    FILE *file;
    struct session session;
    struct buffer piece;
    size_t bytes;
};

/* The name under which the file grows, beside its own so that a rename can put it in place. */
static char partial[PATH_MAX];

/* With both ends in one process, the second failure is only the echo of the first. */
static bool fail(const char *subject, const char *cause)
{
    static atomic_flag has_failed = ATOMIC_FLAG_INIT;

    if (!atomic_flag_test_and_set(&has_failed))
        fprintf(stderr, "sancopy: %s: %s\n", subject, cause);
    return false;
}

bool went_well(const char *step, int error)
{
    return !error || fail(step, error_text(error));
}

static bool file_failed(const char *path)
{
    return fail(path, strerror(errno));
}

static bool prepare(struct end *end)
{
    return went_well("allocating",
                     session_prepare(&end->session)
                         ?: buffer_allocate(&end->piece, LONGEST_PIECE, PINION_SAN_CONTIGUOUS));
}

static void finish(struct end *end, const char *verb, bool succeeded)
{
    char place[64] = "ordinary memory";

    if (end->piece.is_low)
        snprintf(place, sizeof place, "low memory at %#lx", end->piece.bus_address.QuadPart);
    if (succeeded)
        printf("%s %zu bytes through %s; pieces: %zu in messages, %zu read, %zu written\n", verb,
               end->bytes, place, end->session.count.small, end->session.count.read,
               end->session.count.written);
    session_end(&end->session);
    buffer_free(&end->piece);
}

static bool send_pieces(struct end *end, ULONG piece_size)
{
    ULONG length;

    do {
        length = (ULONG)fread(end->piece.bytes, 1, piece_size, end->file);
        if (ferror(end->file))
            return file_failed(end->path);
        if (!went_well("sending", session_send(&end->session, end->piece.bytes, length)))
            return false;
        end->bytes += length;
    } while (length);
    return went_well("awaiting the receiver's answer",
                     session_receive(&end->session, end->piece.bytes, 0, &length));
}

bool send_file(const char *path, const SOCKADDR_IN *receiver, ULONG piece_size)
{
    struct end end = {path, fopen(path, "rbe")};
    SOCKET socket;

    if (!end.file)
        return file_failed(path);

    bool sent = prepare(&end) && went_well("connecting", switch_connect(receiver, &socket)) &&
                went_well("greeting", session_begin(&end.session, socket)) &&
                send_pieces(&end, piece_size);
    finish(&end, "sent", sent);
    fclose(end.file);
    return sent;
}

static bool receive_pieces(struct end *end)
{
    ULONG length = 0;

    do {
        if (!went_well("receiving",
                       session_receive(&end->session, end->piece.bytes, LONGEST_PIECE, &length)))
            return false;
        if (fwrite(end->piece.bytes, 1, length, end->file) != length)
            return file_failed(end->path);
        end->bytes += length;
    } while (length);
    return true;
}

static void remove_and_stop(int number)
{
    unlink(partial);
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_partial_on(int number)
{
    if (signal(number, remove_and_stop) == SIG_IGN)
        signal(number, SIG_IGN);
}

static bool create_partial(struct end *end)
{
    struct stat old;
    bool replaces = stat(end->path, &old) == 0;

    if (replaces && !S_ISREG(old.st_mode))
        return fail(end->path, "not a regular file");
    if (snprintf(partial, sizeof partial, "%s.%d.partial", end->path, getpid()) >= PATH_MAX)
        return fail(end->path, strerror(ENAMETOOLONG));

    /* A private file must not be readable by others, even while its replacement grows. */
    int fd = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                  replaces ? old.st_mode & 0777 : 0666);
    if (fd < 0)
        return file_failed(errno == EEXIST ? partial : end->path);
    if (!(end->file = fdopen(fd, "wb"))) {
        close(fd);
        unlink(partial);
        return fail(end->path, strerror(ENOMEM));
    }
    remove_partial_on(SIGHUP);
    remove_partial_on(SIGINT);
    remove_partial_on(SIGTERM);
    return true;
}

static bool publish(const struct end *end)
{
    if (fflush(end->file) != 0 || fsync(fileno(end->file)) != 0 || rename(partial, end->path) != 0)
        return file_failed(end->path);
    return true;
}

/* A close resets the connection, which could overtake the answer. So the sender closes first. */
static void answer(struct end *end)
{
    ULONG length;

    if (session_send(&end->session, end->piece.bytes, 0) == 0)
        session_receive(&end->session, end->piece.bytes, 0, &length);
}

bool receive_file(const char *path, SOCKET listener)
{
    struct end end = {path};
    SOCKET socket;
    bool is_ready = prepare(&end) && create_partial(&end);

    if (!is_ready)
        switch_close(listener);

    bool received = is_ready && went_well("accepting", switch_accept(listener, &socket)) &&
                    went_well("greeting", session_begin(&end.session, socket)) &&
                    receive_pieces(&end) && publish(&end);
    if (received)
        answer(&end);
    else if (is_ready)
        remove(partial);
    if (is_ready)
        fclose(end.file);
    finish(&end, "received", received);
    return received;
}

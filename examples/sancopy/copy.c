#include "copy.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "session.h"
#include "target.h"

/* One end of the copy. */
struct end {
    const char *path;
    FILE *file;
    struct session session;
    struct buffer piece;
    size_t bytes;
};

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
    struct stat source;
    SOCKET socket;

    if (!end.file || fstat(fileno(end.file), &source) != 0)
        return file_failed(path);

    bool sent =
        prepare(&end) && went_well("connecting", switch_connect(receiver, &socket)) &&
        went_well("starting the session", session_begin(&end.session, socket, source.st_mode)) &&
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

/* The sender closes first: it reposts the answer's receive, which needs a connection. */
static void answer(struct end *end)
{
    ULONG length;

    if (session_send(&end->session, end->piece.bytes, 0) == 0)
        session_receive(&end->session, end->piece.bytes, 0, &length);
}

static bool target_went_well(const char *path, const char *problem)
{
    return !problem || fail(path, problem);
}

bool receive_file(const char *path, SOCKET listener)
{
    struct target target;
    const char *problem = target_open(&target, path);
    struct end end = {path, target.file};
    SOCKET socket;
    bool is_ready = prepare(&end) && target_went_well(path, problem);

    if (!is_ready)
        switch_close(listener);

    bool received = is_ready && went_well("accepting", switch_accept(listener, &socket)) &&
                    went_well("starting the session", session_begin(&end.session, socket, 0)) &&
                    receive_pieces(&end) &&
                    target_went_well(path, target_commit(&target, end.session.peer_file_mode));
    if (received)
        answer(&end);
    target_close(&target);
    finish(&end, "received", received);
    return received;
}

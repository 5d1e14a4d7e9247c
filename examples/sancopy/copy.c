#include "copy.h"

#include <errno.h>
#include <limits.h>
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

bool went_well(const char *step, int error)
{
    if (error)
        fprintf(stderr, "sancopy: %s: %s\n", step, error_text(error));
    return !error;
}

static bool file_failed(const char *path)
{
    fprintf(stderr, "sancopy: %s: %s\n", path, strerror(errno));
    return false;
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

/* The file grows under another name, beside its own so that a rename can put it in place. */
static bool create_partial(struct end *end, char *name, size_t room)
{
    struct stat old;

    if (stat(end->path, &old) == 0 && !S_ISREG(old.st_mode)) {
        fprintf(stderr, "sancopy: %s: not a regular file\n", end->path);
        return false;
    }
    errno = ENAMETOOLONG;
    if ((size_t)snprintf(name, room, "%s.%d.partial", end->path, getpid()) < room)
        end->file = fopen(name, "wbxe");
    return end->file || file_failed(errno == EEXIST ? name : end->path);
}

static bool publish(const struct end *end, const char *partial)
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
    char partial[PATH_MAX];
    SOCKET socket;
    bool is_ready = prepare(&end) && create_partial(&end, partial, sizeof partial);

    if (!is_ready)
        switch_close(listener);

    bool received = is_ready && went_well("accepting", switch_accept(listener, &socket)) &&
                    went_well("greeting", session_begin(&end.session, socket)) &&
                    receive_pieces(&end) && publish(&end, partial);
    if (received)
        answer(&end);
    else if (is_ready)
        remove(partial);
    if (is_ready)
        fclose(end.file);
    finish(&end, "received", received);
    return received;
}

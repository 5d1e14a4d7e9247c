/* Sending and receiving one piece, by whichever of the three ways suits it. */
#include "session.h"

#include <string.h>

static int await_message(struct session *session, enum message_kind kind, struct header *header)
{
    struct message message;
    ULONG length;
    int error = message_take(session, &message, &length);

    if (error)
        return error;
    *header = message.header;
    return header->kind == kind ? 0 : WSAEPROTONOSUPPORT;
}

/*
 * Opens `rest` to the peer, sends the header with its descriptor, and waits until the peer is done.
 * After an error the peer may still be at work, so the buffer stays open until the socket closes.
 */
static int lend(struct session *session, WSABUF rest, DWORD rights, struct header header,
                WSABUF first)
{
    struct header answer;
    int error = 0;

    header.descriptor_length = sizeof header.descriptor;
    if (san.expose(session->socket, rest.buf, rest.len, rights, header.descriptor,
                   &header.descriptor_length, &error) != 0)
        return error;
    error = message_send(session, &header, first.buf, first.len)
                ?: await_message(session, MESSAGE_DONE, &answer);
    if (!error)
        san.withdraw(session->socket, header.descriptor, header.descriptor_length, &error);
    return error;
}

/* Reads or writes all of `rest` at the peer's descriptor, and says so. */
static int move(struct session *session, WSABUF rest, DWORD rights, struct header *peer)
{
    LPFN_WSPRDMAWRITE transfer = rights == MEM_READ ? san.write : san.read;
    int error = 0;
    HANDLE handle = san.register_memory(session->socket, rest.buf, rest.len, rights, &error);

    for (DWORD offset = 0, moved = 0; !error && offset < rest.len; offset += moved) {
        WSABUFEX part = {min(rest.len - offset, session->rdma_limit), rest.buf + offset, handle};
        WSAOVERLAPPED overlapped = POLLED;

        transfer(session->socket, &part, 1, peer->descriptor, peer->descriptor_length, offset,
                 &moved, 0, &overlapped, NULL, NULL, &error);
        error = await_transfer(session, &overlapped, error, &moved);
    }
    if (!error)
        san.deregister_memory(session->socket, handle, &error);
    return error ?: message_send(session, &(struct header){MESSAGE_DONE}, NULL, 0);
}

int session_send(struct session *session, char *piece, ULONG length)
{
    if (length <= session->threshold) {
        session->count.small++;
        return message_await_credit(session)
                   ?: message_send(session, &(struct header){MESSAGE_SMALL, length}, piece, length);
    }

    const WSABUF first = {session->threshold, piece};
    const WSABUF rest = {length - first.len, piece + first.len};
    const struct header header = {MESSAGE_LARGE, length};
    struct header target;

    if (session->peer_can_read) {
        session->count.read++;
        return lend(session, rest, MEM_READ, header, first);
    }
    session->count.written++;
    return message_send(session, &header, first.buf, first.len)
               ?: await_message(session, MESSAGE_TARGET, &target)
                      ?: move(session, rest, MEM_READ, &target);
}

static bool is_piece(const struct header *header, ULONG carried)
{
    return header->kind == MESSAGE_SMALL ? header->size == carried
                                         : header->kind == MESSAGE_LARGE && header->size > carried;
}

int session_receive(struct session *session, char *piece, ULONG room, ULONG *length)
{
    struct message message;
    ULONG carried;
    int error = message_take(session, &message, &carried);

    if (error || !is_piece(&message.header, carried))
        return error ?: WSAEPROTONOSUPPORT;
    if (message.header.size > room)
        return WSAEMSGSIZE;
    *length = message.header.size;
    memcpy(piece, message.payload, carried);

    const WSABUF rest = {*length - carried, piece + carried};
    if (message.header.kind == MESSAGE_SMALL) {
        session->count.small++;
        return message_give_credit(session);
    }
    if (san.read) {
        session->count.read++;
        return move(session, rest, MEM_WRITE, &message.header);
    }
    session->count.written++;
    return lend(session, rest, MEM_WRITE, (struct header){MESSAGE_TARGET}, (WSABUF){0});
}

/* A session's control messages: their two regions, the first exchange, and flow control. */
#include <string.h>

#include "session.h"

/* The other receives are for credits, and for the one message that awaits an answer. */
enum {
    WINDOW = RECEIVES / 2,
    CREDIT = WINDOW / 2
};

int session_prepare(struct session *session)
{
    *session = (struct session){.socket = INVALID_SOCKET, .credits = WINDOW};
    return buffer_allocate(&session->outgoing, MESSAGE_SIZE, PINION_SAN_COMMON_BUFFER)
               ?: buffer_allocate(&session->incoming, RECEIVES * MESSAGE_SIZE,
                                  PINION_SAN_COMMON_BUFFER);
}

/* The close ends the receives, and with them the registrations that they use. */
void session_end(struct session *session)
{
    if (session->socket != INVALID_SOCKET)
        switch_close(session->socket);
    buffer_free(&session->incoming);
    buffer_free(&session->outgoing);
}

int await_transfer(const struct session *session, WSAOVERLAPPED *overlapped, int posted,
                   DWORD *length)
{
    DWORD flags;
    int error = 0;

    if (posted != WSA_IO_PENDING)
        return posted;
    san.wsp.lpWSPGetOverlappedResult(session->socket, overlapped, length, TRUE, &flags, &error);
    return error;
}

static int post_receive(struct session *session, unsigned slot)
{
    WSABUFEX buffer = {session->message_limit, session->incoming.bytes + slot * MESSAGE_SIZE,
                       session->incoming_handle};
    DWORD length, flags = 0;
    int error = 0;

    session->receives[slot] = POLLED;
    san.wsp.lpWSPRecv(session->socket, (LPWSABUF)&buffer, 1, &length, &flags,
                      &session->receives[slot], NULL, NULL, &error);
    return error == WSA_IO_PENDING ? 0 : error;
}

int message_send(struct session *session, const struct header *header, const char *payload,
                 ULONG length)
{
    struct message *message = (struct message *)session->outgoing.bytes;
    WSABUFEX buffer = {sizeof *header + length, session->outgoing.bytes, session->outgoing_handle};
    WSAOVERLAPPED overlapped = POLLED;
    DWORD sent;
    int error = 0;

    message->header = *header;
    if (length)
        memcpy(message->payload, payload, length);
    san.wsp.lpWSPSend(session->socket, (LPWSABUF)&buffer, 1, &sent, 0, &overlapped, NULL, NULL,
                      &error);
    return await_transfer(session, &overlapped, error, &sent);
}

static int take_any(struct session *session, struct message *message, ULONG *payload_length)
{
    unsigned slot = session->next_receive++ % RECEIVES;
    DWORD length;
    int error = await_transfer(session, &session->receives[slot], WSA_IO_PENDING, &length);

    if (error)
        return error;
    if (length < sizeof message->header)
        return WSAEPROTONOSUPPORT;
    memcpy(message, session->incoming.bytes + slot * MESSAGE_SIZE, length);
    *payload_length = length - sizeof message->header;
    if (message->header.kind == MESSAGE_CREDIT)
        session->credits += CREDIT;
    if (message->header.descriptor_length > DESCRIPTOR_ROOM)
        return WSAEPROTONOSUPPORT;
    return post_receive(session, slot);
}

int message_take(struct session *session, struct message *message, ULONG *payload_length)
{
    int error;

    do
        error = take_any(session, message, payload_length);
    while (!error && message->header.kind == MESSAGE_CREDIT);
    return error;
}

int message_await_credit(struct session *session)
{
    struct message message;
    ULONG length;
    int error = session->credits ? 0 : take_any(session, &message, &length);

    if (error || !session->credits)
        return error ?: WSAEPROTONOSUPPORT;
    session->credits--;
    return 0;
}

int message_give_credit(struct session *session)
{
    return ++session->consumed % CREDIT
               ? 0
               : message_send(session, &(struct header){MESSAGE_CREDIT}, NULL, 0);
}

static DWORD option(SOCKET socket, int name)
{
    DWORD value = MAXULONG; /* a provider that has no limit need not say so */
    int size = sizeof value, error;

    san.wsp.lpWSPGetSockOpt(socket, SOL_SOCKET, name, (char *)&value, &size, &error);
    return value;
}

static int register_messages(struct session *session)
{
    int error = 0;

    session->outgoing_handle = san.register_memory(session->socket, session->outgoing.bytes,
                                                   MESSAGE_SIZE, MEM_READ, &error);
    if (!error)
        session->incoming_handle = san.register_memory(session->socket, session->incoming.bytes,
                                                       RECEIVES * MESSAGE_SIZE, MEM_WRITE, &error);
    for (unsigned slot = 0; !error && slot < RECEIVES; slot++)
        error = post_receive(session, slot);
    return error;
}

int session_begin(struct session *session, SOCKET socket, ULONG file_mode)
{
    struct message answer;
    ULONG length;

    session->socket = socket;
    session->rdma_limit = option(socket, SO_MAX_RDMA_SIZE);
    session->message_limit = min(option(socket, SO_MAX_MSG_SIZE), MESSAGE_SIZE);
    if (session->message_limit <= sizeof(struct header))
        return WSAEMSGSIZE;

    ULONG most = session->message_limit - sizeof(struct header);
    const struct header hello = {MESSAGE_HELLO, min(option(socket, SO_RDMA_THRESHOLD_SIZE), most),
                                 san.read != NULL, file_mode};
    int error = register_messages(session)
                    ?: message_send(session, &hello, NULL, 0)
                           ?: message_take(session, &answer, &length);
    if (error || answer.header.kind != MESSAGE_HELLO)
        return error ?: WSAEPROTONOSUPPORT;
    session->threshold = min(hello.size, answer.header.size);
    session->peer_can_read = answer.header.can_read;
    session->peer_file_mode = answer.header.file_mode;
    return 0;
}

/*
 * The session protocol, which carries pieces of data over one SAN socket. Only one side sends at a
 * time. A small piece travels inside a control message. A large one is announced by a message with
 * its first bytes, and the rest is read by the receiver if it can, or else written by the sender:
 *
 *     LARGE (descriptor)  ->                     LARGE      ->
 *                         <-  RDMA read                     <-  TARGET (descriptor)
 *                         <-  DONE               RDMA write ->
 *                                                DONE       ->
 */
#pragma once

#include "switch.h"

enum {
    RECEIVES = 8,
    MESSAGE_SIZE = 8192,
    DESCRIPTOR_ROOM = 64
};

enum message_kind {
    MESSAGE_HELLO = 0x324E4153, /* "SAN2", so it is the protocol's version too */
    MESSAGE_SMALL,
    MESSAGE_LARGE,
    MESSAGE_TARGET,
    MESSAGE_DONE,
    MESSAGE_CREDIT,
};

struct header {
    ULONG kind;
    ULONG size;      /* of the piece; in HELLO, the most that this side will put in a message */
    ULONG can_read;  /* in HELLO */
    ULONG file_mode; /* in the sender's HELLO: its file's permissions */
    DWORD descriptor_length;
    UCHAR descriptor[DESCRIPTOR_ROOM];
};

struct message {
    struct header header;
    char payload[MESSAGE_SIZE - sizeof(struct header)];
};

struct session {
    SOCKET socket;
    struct buffer outgoing, incoming;
    HANDLE outgoing_handle, incoming_handle;
    WSAOVERLAPPED receives[RECEIVES];
    unsigned next_receive;
    DWORD message_limit, rdma_limit;
    ULONG threshold; /* the most that a message carries */
    bool peer_can_read;
    ULONG peer_file_mode;
    unsigned credits;  /* small pieces that the peer has room for */
    unsigned consumed; /* small pieces that it has not been credited for */

    struct {
        size_t small, read, written; /* pieces, by how they travelled */
    } count;
};

/* Preparing takes memory, before a peer is waiting. End the session even if that fails. */
int session_prepare(struct session *session);
int session_begin(struct session *session, SOCKET socket, ULONG file_mode);
void session_end(struct session *session);

/* After an error, the session can only be ended. */
int session_send(struct session *session, char *piece, ULONG length);
int session_receive(struct session *session, char *piece, ULONG room, ULONG *length);

/* message.c. Taking copies the next message that is not a credit, and reposts its buffer. */
int await_transfer(const struct session *session, WSAOVERLAPPED *overlapped, int posted,
                   DWORD *length);
int message_send(struct session *session, const struct header *header, const char *payload,
                 ULONG length);
int message_take(struct session *session, struct message *message, ULONG *payload_length);
int message_await_credit(struct session *session);
int message_give_credit(struct session *session);

#define POLLED ((WSAOVERLAPPED){.hEvent = (WSAEVENT)1})

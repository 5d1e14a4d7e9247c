/*
 * A peer for Linux's `rping`, or for itself. It borrows the NIC example's RDMA endpoint:
 *
 *     pinion cc -o ndk-rping *.c ../nic/{connection,region,request,user_buffer}.c
 *     export PINION_MACHINE=nic0.link=iwarp
 *     ./ndk-rping server 127.0.0.1:7174 &
 *     ./ndk-rping client 127.0.0.1:7174 127.0.0.1 65535 100
 */
#include <ip2string.h>
#include <pinion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ping.h"

struct arguments {
    bool is_server;
    SOCKADDR_IN server;
    SOCKADDR_IN source;
    ULONG size;
    ULONG rounds;
};

/* 0 unless it is a number from 1 to `most`. */
static ULONG read_number(const char *text, ULONG most)
{
    char *end;
    unsigned long long number = strtoull(text, &end, 10);

    return *end == '\0' && number <= most ? (ULONG)number : 0;
}

static bool read_address(const char *text, SOCKADDR_IN *to)
{
    to->sin_family = AF_INET;
    return NT_SUCCESS(RtlIpv4StringToAddressExA(text, TRUE, &to->sin_addr, &to->sin_port));
}

static bool read_arguments(int count, char **words, struct arguments *to)
{
    if (count < 3 || !read_address(words[2], &to->server) || to->server.sin_port == 0)
        return false;
    to->is_server = strcmp(words[1], "server") == 0;
    if (to->is_server)
        return count == 3;
    if (count != 6 || strcmp(words[1], "client") != 0)
        return false;

    to->size = read_number(words[4], PING_MAX_SIZE);
    to->rounds = read_number(words[5], MAXULONG);
    return read_address(words[3], &to->source) && to->size != 0 && to->rounds != 0;
}

static NTSTATUS serve(RDMA_ENDPOINT *endpoint, struct arguments *arguments)
{
    NTSTATUS status = PingExpectMessage(endpoint);

    if (NT_SUCCESS(status))
        status = RdmaListen(endpoint, &arguments->server);
    if (!NT_SUCCESS(status))
        return status;
    puts("listening");
    fflush(stdout);
    return PingRunServer(endpoint, &arguments->rounds);
}

static NTSTATUS ping(RDMA_ENDPOINT *endpoint, const struct arguments *arguments)
{
    NTSTATUS status = RdmaConnect(endpoint, arguments->source.sin_addr, &arguments->server);

    return NT_SUCCESS(status) ? PingRunClient(endpoint, arguments->size, arguments->rounds)
                              : status;
}

int main(int argc, char **argv)
{
    struct arguments arguments = {0};
    RDMA_ENDPOINT endpoint;

    if (!NT_SUCCESS(pinion_boot(NULL)))
        return 2;
    if (!read_arguments(argc, argv, &arguments)) {
        fprintf(stderr,
                "usage: %s server ADDRESS:PORT\n"
                "       %s client ADDRESS:PORT OWN-ADDRESS SIZE ROUNDS    (SIZE: up to %d)\n",
                argv[0], argv[0], PING_MAX_SIZE);
        return 2;
    }

    NTSTATUS status =
        RdmaOpen(&endpoint, 1, pinion_user_alloc(sizeof(PING_MEMORY)), sizeof(PING_MEMORY));
    if (NT_SUCCESS(status))
        status = arguments.is_server ? serve(&endpoint, &arguments) : ping(&endpoint, &arguments);
    if (NT_SUCCESS(status)) {
        printf("%u rounds\n", arguments.rounds);
        RdmaDisconnect(&endpoint);
    } else {
        printf("failed with 0x%08X\n", (ULONG)status);
    }
    RdmaClose(&endpoint);
    return pinion_shutdown() != 0 || !NT_SUCCESS(status);
}

/*
 * Copies a file over a SAN, playing the part of the Windows Sockets switch (docs/san.md).
 *
 *     pinion cc -o sancopy *.c -lpinion_san
 *     PINION_MACHINE=nolowmem ./sancopy copy SOURCE TARGET
 */
#include <ip2string.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "copy.h"

struct job {
    struct pinion_san_options options;
    ULONG piece_size;
    const char *source; /* NULL if another process sends */
    const char *target; /* NULL if another process receives */
    SOCKADDR_IN address;
    SOCKET listener;
    bool was_received;
};

static bool read_option(const char *word, struct job *job)
{
    static const char piece[] = "--piece=";
    char *end;

    if (strcmp(word, "--write") == 0)
        return job->options.no_rdma_read = true;
    if (strncmp(word, piece, sizeof piece - 1) != 0)
        return false;

    unsigned long long size = strtoull(word + sizeof piece - 1, &end, 10);
    job->piece_size = (ULONG)size;
    return *end == '\0' && size >= 1 && size <= LONGEST_PIECE;
}

static bool read_arguments(char **words, int count, struct job *job)
{
    const char *address = "127.0.0.1";

    for (; count > 3; words++, count--) {
        if (!read_option(words[0], job))
            return false;
    }
    if (count != 3)
        return false;
    if (strcmp(words[0], "copy") == 0)
        job->source = words[1], job->target = words[2];
    else if (strcmp(words[0], "send") == 0)
        job->source = words[1], address = words[2];
    else if (strcmp(words[0], "receive") == 0)
        address = words[1], job->target = words[2];
    else
        return false;
    return NT_SUCCESS(
        RtlIpv4StringToAddressExA(address, TRUE, &job->address.sin_addr, &job->address.sin_port));
}

static void *receive(void *context)
{
    struct job *job = context;

    job->was_received = receive_file(job->target, job->listener);
    return NULL;
}

static bool run_both_ends(struct job *job)
{
    pthread_t receiver;

    if (pthread_create(&receiver, NULL, receive, job) != 0)
        return went_well("starting the receiver", WSAENOBUFS);

    bool was_sent = send_file(job->source, &job->address, job->piece_size);
    switch_close(job->listener); /* in case the receiver still waits for a sender */
    pthread_join(receiver, NULL);
    return was_sent && job->was_received;
}

/* As with cp, a folder takes the file under its own name, and no file is copied onto itself. */
static bool choose_target(struct job *job)
{
    static char in_folder[2 * PATH_MAX];
    const char *slash = strrchr(job->source, '/');
    struct stat source, target;

    if (stat(job->source, &source) != 0 || S_ISDIR(source.st_mode))
        return true; /* the sender says so */
    if (stat(job->target, &target) == 0 && S_ISDIR(target.st_mode)) {
        snprintf(in_folder, sizeof in_folder, "%s/%s", job->target,
                 slash ? slash + 1 : job->source);
        job->target = in_folder;
    }
    if (stat(job->target, &target) != 0 || target.st_dev != source.st_dev ||
        target.st_ino != source.st_ino)
        return true;
    fprintf(stderr, "sancopy: %s and %s are the same file\n", job->source, job->target);
    return false;
}

static bool run(struct job *job)
{
    if ((!job->source || !job->target) && !getenv("PINION_MACHINE"))
        fputs("sancopy: warning: the default link reaches no other process; "
              "set PINION_MACHINE=nic0.link=iwarp\n",
              stderr);
    if (!job->target)
        return send_file(job->source, &job->address, job->piece_size);
    if (job->source && !choose_target(job))
        return false;
    if (!went_well("listening", switch_listen(&job->address, &job->listener)))
        return false;
    if (job->source)
        return run_both_ends(job);
    printf("listening on port %u\n", RtlUshortByteSwap(job->address.sin_port));
    fflush(stdout);
    return receive_file(job->target, job->listener);
}

static int usage(void)
{
    fprintf(stderr,
            "usage: sancopy [OPTION...] copy SOURCE TARGET\n"
            "       sancopy [OPTION...] receive ADDRESS:PORT TARGET\n"
            "       sancopy [OPTION...] send SOURCE ADDRESS:PORT\n"
            "  --write        receive without WSPRdmaRead, so that the sender writes\n"
            "  --piece=BYTES  send so much at a time, from 1 to %d\n",
            LONGEST_PIECE);
    return 2;
}

int main(int argc, char **argv)
{
    struct job job = {.piece_size = LONGEST_PIECE, .address.sin_family = AF_INET};
    int status = 1;

    if (!NT_SUCCESS(pinion_boot(NULL)))
        return 2;
    if (!read_arguments(argv + 1, argc - 1, &job)) {
        status = usage();
    } else if (went_well("starting", switch_start(&job.options))) {
        status = !run(&job);
        switch_stop();
    }
    return pinion_shutdown() ? 1 : status;
}

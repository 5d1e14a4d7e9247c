/*
 * The local link's short cut for a write must do just what a queued request does. Each seeded story
 * is played twice: as it is, and with an empty second element in each write, which rules the short
 * cut out. Statuses, results, findings and every byte must agree after each step.
 */
#include <stdlib.h>
#include <string.h>

#include "support/ndk.h"

enum {
    STORIES = 100,
    STEPS = 40,
    REGIONS = 3,
    SIZE = 256
};

struct step_outcome {
    NTSTATUS posted;
    ULONG result_count;
    NTSTATUS status;
    ULONG type;
    ULONG bytes_transferred;
    ULONG local_findings, remote_findings, other_findings;
    ULONG_PTR request_context;
    UCHAR bytes[2][REGIONS][SIZE];
};

/* A buffer, and the token that writes use for it: its region's, a window's, or a revoked one. */
struct target {
    struct buffer *buffer;
    UINT32 token;
};

static struct target targets[2][REGIONS];
static struct side *const sides[2] = {&client, &server};
static NDK_MW *window;
static bool window_is_bound;
static unsigned seed;

static unsigned below(unsigned limit)
{
    return (unsigned)rand_r(&seed) % limit;
}

static bool rarely(void)
{
    return below(40) == 0;
}

static void register_again(struct target *target)
{
    struct buffer *buffer = target->buffer;
    ULONG rights = rarely() ? NDK_MR_FLAG_ALLOW_REMOTE_READ : ALL_RIGHTS;

    deregister(buffer);
    assert_success(REQUEST(buffer->mr, NdkRegisterMr, buffer->mdl, SIZE - below(2), rights));
    buffer->token = CALL(buffer->mr, NdkGetRemoteTokenFromMr);
    if (below(3))
        target->token = buffer->token;
}

/* The window lies over the server's last region, which therefore stays registered. */
static void bind_or_invalidate(void)
{
    struct target *target = &targets[1][REGIONS - 1];
    struct buffer *buffer = target->buffer;

    assert_success(window_is_bound ? CALL(server.qp, NdkInvalidate, NULL, &window->Header, 0)
                                   : CALL(server.qp, NdkBind, NULL, buffer->mr, window,
                                          buffer->bytes, SIZE, REMOTE_OP_RIGHTS));
    assert_result(server.cq, STATUS_SUCCESS);
    window_is_bound = !window_is_bound;
    if (window_is_bound || below(3))
        target->token = window_is_bound ? CALL(window, NdkGetRemoteTokenFromMw) : buffer->token;
}

/* Mostly the first, since the short cut remembers only the latest token. */
static const struct target *choose_target(int side)
{
    return &targets[rarely() ? !side : side][below(3) ? 0 : below(REGIONS)];
}

static UCHAR *choose_start(const struct target *target, ULONG length)
{
    return target->buffer->bytes + (rarely() ? SIZE - length + below(2) : below(SIZE - length));
}

static void write_something(bool takes_short_cut, int step, struct step_outcome *outcome)
{
    const struct target *from = choose_target(0);
    const struct target *to = choose_target(1);
    ULONG length = below(SIZE / 4);
    ULONG flags = below(4) ? 0 : NDK_OP_FLAG_SILENT_SUCCESS;
    const NDK_SGE source[] = {{{.VirtualAddress = choose_start(from, length)}, length, from->token},
                              {.MemoryRegionToken = from->token}};
    NDK_RESULT_EX result = {0};

    outcome->posted =
        CALL(client.qp, NdkWrite, (PVOID)(ULONG_PTR)step, source, takes_short_cut ? 1 : 2,
             (UINT64)choose_start(to, length), to->token, flags);
    pinion_drain();
    outcome->result_count = CALL(client.cq, NdkGetCqResultsEx, &result, 1);
    outcome->status = result.Status;
    outcome->type = result.Type;
    outcome->bytes_transferred = result.BytesTransferred;
    outcome->request_context = (ULONG_PTR)result.RequestContext;
}

static void begin_story(unsigned story)
{
    seed = story;
    start_connected("default");
    for (unsigned i = 0; i < 2 * REGIONS; i++) {
        struct buffer *buffer = new_buffer(sides[i / REGIONS]->pd, SIZE, ALL_RIGHTS);

        fill_pattern(buffer->bytes, SIZE, i);
        targets[i / REGIONS][i % REGIONS] = (struct target){buffer, buffer->token};
    }
    assert_success(CREATE(&window, server.pd, NdkCreateMw));
    window_is_bound = false;
}

/* It ends at the first write that fails, as the connection does. Returns the number of steps. */
static int play(unsigned story, bool takes_short_cut, struct step_outcome outcomes[STEPS])
{
    int step = 0;

    memset(outcomes, 0, STEPS * sizeof *outcomes);
    begin_story(story);
    for (bool is_connected = true; is_connected && step < STEPS; step++) {
        struct step_outcome *outcome = &outcomes[step];
        unsigned side = below(2);

        if (below(8) == 0)
            register_again(&targets[side][below(REGIONS - 1)]);
        else if (below(12) == 0)
            bind_or_invalidate();
        write_something(takes_short_cut, step, outcome);
        outcome->local_findings = pinion_take_findings("ndk-local-access");
        outcome->remote_findings = pinion_take_findings("ndk-remote-access");
        outcome->other_findings = pinion_take_findings(NULL);
        for (unsigned i = 0; i < 2 * REGIONS; i++)
            memcpy(outcome->bytes[i / REGIONS][i % REGIONS],
                   targets[i / REGIONS][i % REGIONS].buffer->bytes, SIZE);
        is_connected = NT_SUCCESS(outcome->status);
    }
    return step;
}

TEST(the_short_cut_does_what_a_request_does)
{
    static struct step_outcome short_cut[STEPS], general[STEPS];
    int writes = 0, local_denials = 0, remote_denials = 0;

    next_completion_mode(); /* the first, in which nothing pends */
    for (unsigned story = 1; story <= STORIES; story++) {
        int steps = play(story, false, general);

        play(story, true, short_cut);
        for (int step = 0; step < STEPS; step++) {
            if (memcmp(&short_cut[step], &general[step], sizeof *general) != 0)
                fail_msg("story %u differs at step %d", story, step);
        }
        writes += steps;
        local_denials += general[steps - 1].local_findings != 0;
        remote_denials += general[steps - 1].remote_findings != 0;
    }
    /* The stories are worth something only if they go both ways. */
    assert_true(writes > 5 * STORIES);
    assert_true(local_denials > STORIES / 5 && remote_denials > STORIES / 5);
}

RUN_TESTS(NDK_CASE(the_short_cut_does_what_a_request_does))

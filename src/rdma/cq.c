#include "rdma/cq.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#include "rdma/qp.h"
#include "verify/verify.h"

enum {
    FIRST_CAPACITY = 4,
    CAPACITY_ALWAYS_KEPT = 256
};

static struct rdma_cq_entry *entry_at(const struct rdma_cq *cq, uint64_t number)
{
    return &cq->ring[number & (cq->capacity - 1)];
}

static bool grow(struct rdma_cq *cq)
{
    uint32_t capacity = MAX(cq->capacity * 2, FIRST_CAPACITY);
    struct rdma_cq_entry *ring = reallocarray(NULL, capacity, sizeof *ring);

    if (!ring)
        return false;
    for (uint64_t number = cq->taken; number < cq->added; number++)
        ring[number & (capacity - 1)] = *entry_at(cq, number);
    free(cq->ring);
    cq->ring = ring;
    cq->capacity = capacity;
    return true;
}

/* An empty queue frees its ring if the last burst of results used little of it. */
static void trim(struct rdma_cq *cq)
{
    if (cq->capacity > CAPACITY_ALWAYS_KEPT && cq->peak <= cq->capacity / 8) {
        free(cq->ring);
        cq->ring = NULL;
        cq->capacity = 0;
    }
    cq->peak = 0;
}

static void fire(struct rdma_cq *cq)
{
    if (NT_SUCCESS(cq->status))
        timer_cancel(cq->nic, &cq->timer);
    cq->failure_announced = !NT_SUCCESS(cq->status);
    cq->arming = ARMED_NOT;
    cq->announced = cq->added;
    cq->notify(cq);
}

static void end_moderation(struct rdma_timer *timer)
{
    fire(CONTAINING_RECORD(timer, struct rdma_cq, timer));
}

/*
 * A real processor is usually far past the post when the interval ends. The host may stop a thread
 * for longer, so it gets a head start, or verdicts would vary. `early` is meant to overtake it.
 */
static void begin_moderation(struct rdma_cq *cq)
{
    if (verifying() && machine_settings->completion != COMPLETION_EARLY)
        deferred_hold_back();
    timer_set(cq->nic, &cq->timer, (uint64_t)cq->moderation_interval * MICROSECOND, end_moderation);
}

static bool has_news(const struct rdma_cq *cq)
{
    uint64_t known = MAX(cq->taken, cq->announced);

    if (!NT_SUCCESS(cq->status))
        return !cq->failure_announced;
    return (cq->arming == ARMED_FOR_ANY && cq->added > known) ||
           (cq->arming == ARMED_FOR_SOLICITED && cq->solicited > known);
}

static void consider_firing(struct rdma_cq *cq)
{
    if (cq->arming == ARMED_NOT || !has_news(cq))
        return;
    if (!NT_SUCCESS(cq->status) || !cq->moderation_interval || cq_count(cq) >= cq->moderation_count)
        fire(cq);
    else if (cq->moderation_interval != MAXULONG && !timer_is_set(&cq->timer))
        begin_moderation(cq);
}

static void overrun(struct rdma_cq *cq)
{
    report_at(RULE_NDK_CQ_OVERRUN, cq->created_at,
              "this completion queue of depth %u got a result while it was full", cq->depth);
    cq_fail(cq, STATUS_BUFFER_OVERFLOW);
}

struct rdma_cq_entry *cq_reserve(struct rdma_cq *cq)
{
    if (NT_SUCCESS(cq->status) && cq_count(cq) == cq->depth)
        overrun(cq);
    if (NT_SUCCESS(cq->status) && cq_count(cq) == cq->capacity && !grow(cq))
        cq_fail(cq, STATUS_INTERNAL_ERROR);
    return NT_SUCCESS(cq->status) ? entry_at(cq, cq->added) : NULL;
}

void cq_publish(struct rdma_cq *cq, bool is_solicited)
{
    bool has_failed = !NT_SUCCESS(entry_at(cq, cq->added++)->result.Status);

    cq->peak = MAX(cq->peak, cq_count(cq));
    if (is_solicited || has_failed)
        cq->solicited = cq->added;
    if (cq->arming != ARMED_NOT)
        consider_firing(cq);
}

bool cq_take(struct rdma_cq *cq, NDK_RESULT_EX *result)
{
    cq->was_consulted = true;
    if (cq_count(cq) == 0)
        return false;

    const struct rdma_cq_entry *entry = entry_at(cq, cq->taken++);
    *result = entry->result;
    if (entry->slots_used)
        --*entry->slots_used;
    if (cq_count(cq) == 0)
        trim(cq);
    return true;
}

void cq_arm(struct rdma_cq *cq, enum arming arming)
{
    cq->was_consulted = true;
    cq->arming = MAX(cq->arming, arming);
    consider_firing(cq);
}

void cq_moderate(struct rdma_cq *cq, uint32_t interval, uint32_t count)
{
    cq->moderation_interval = count > 1 ? interval : 0;
    cq->moderation_count = count;
    if (NT_SUCCESS(cq->status))
        timer_cancel(cq->nic, &cq->timer);
    consider_firing(cq);
}

static void kill_qps(struct rdma_timer *timer)
{
    struct rdma_cq *cq = CONTAINING_RECORD(timer, struct rdma_cq, timer);
    struct rdma_qp *qp;

    DL_FOREACH (cq->nic->qps, qp) {
        if (qp->initiator_cq == cq || qp->receive_cq == cq)
            qp_fail(qp, cq->status);
    }
}

/* The queue's QPs are failed later, because one of them may be in the middle of a request now. */
void cq_fail(struct rdma_cq *cq, NTSTATUS status)
{
    if (!NT_SUCCESS(cq->status))
        return;
    cq->status = status;
    timer_set(cq->nic, &cq->timer, 0, kill_qps);
    consider_firing(cq);
}

void cq_forget_queue(struct rdma_cq *cq, const uint32_t *slots_used)
{
    for (uint64_t number = cq->taken; *slots_used && number < cq->added; number++) {
        if (entry_at(cq, number)->slots_used == slots_used)
            entry_at(cq, number)->slots_used = NULL;
    }
}

void cq_close(struct rdma_cq *cq)
{
    timer_cancel(cq->nic, &cq->timer);
    free(cq->ring);
    cq->ring = NULL;
    cq->taken = cq->added;
}

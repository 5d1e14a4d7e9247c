#include "io/irp/visit.h"

#include <utlist.h>

struct visit {
    PDRIVER_DISPATCH routine;
    CHAR location;
    const struct stack *completed_at; /* if this driver called IoCompleteRequest itself */
    bool has_returned;
    bool has_completed;
    bool is_excused; /* a lower driver's mistake would only be repeated here */
    bool set_the_status;
    bool marked_pending;
    NTSTATUS returned;
    NTSTATUS completed;
    struct visit *caller; /* the dispatch routine that this thread was in at the time */
    const struct io_irp *packet;
    struct visit *next;
};

/*
 * No other lock is taken under this one, since the ledger drops visits under whatever locks its
 * caller has.
 */
static pthread_mutex_t visit_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local struct visit *running_visit;

struct visit *visit_begin(struct io_irp *packet, PDRIVER_DISPATCH routine)
{
    struct visit *visit = malloc(sizeof *visit);

    if (!visit)
        return NULL;

    LOCKED(&visit_lock);
    *visit = (struct visit){routine, packet->irp->CurrentLocation, .caller = running_visit,
                            .packet = packet, .next = packet->visits};
    packet->visits = running_visit = visit;
    return visit;
}

static void blame(const struct visit *visit, enum rule rule, const char *fault)
{
    struct finding finding;

    finding_begin(&finding, rule, "this dispatch routine returned 0x%08X %s",
                  (ULONG)visit->returned, fault);
    finding.stack = stack_of_routine(visit->routine);
    if (visit->completed_at)
        finding_note(&finding, visit->completed_at, "completed here, with 0x%08X",
                     (ULONG)visit->completed);
    finding_submit(&finding);
}

/* True after a finding. */
static bool compare(const struct visit *visit)
{
    bool pended = visit->returned == STATUS_PENDING;

    if (visit->is_excused)
        return true;
    if (pended && !visit->marked_pending)
        blame(visit, RULE_IRP_PENDING_MISMATCH,
              "(STATUS_PENDING), but neither it nor its completion routine marked the IRP pending");
    else if (!pended && visit->marked_pending)
        blame(visit, RULE_IRP_PENDING_MISMATCH, "for an IRP that was marked pending");
    else if (!pended && visit->set_the_status && visit->returned != visit->completed)
        blame(visit, RULE_IRP_BAD_STATUS, "for an IRP that it completed with another status");
    else
        return false;
    return true;
}

static void excuse_caller(const struct visit *visit)
{
    if (visit->caller && visit->caller->packet == visit->packet)
        visit->caller->is_excused = true;
}

bool visit_returned(struct visit *visit, NTSTATUS status)
{
    if (!visit)
        return false;

    LOCKED(&visit_lock);
    visit->returned = status;
    visit->has_returned = true;
    running_visit = visit->caller;
    if (visit->has_completed) {
        if (compare(visit))
            excuse_caller(visit);
        free(visit);
        return false;
    }
    if (status == STATUS_PENDING)
        return false;
    if (!visit->is_excused)
        blame(visit, RULE_IRP_DROPPED, "for an IRP that has not been completed");
    visit->is_excused = true;
    excuse_caller(visit);
    return true;
}

void visits_completed(struct io_irp *packet, bool begins_here)
{
    PIRP irp = packet->irp;

    LOCKED(&visit_lock);
    for (struct visit *visit;
         (visit = packet->visits) && visit->location <= irp->CurrentLocation;) {
        packet->visits = visit->next;
        visit->has_completed = true;
        visit->completed = irp->IoStatus.Status;
        visit->marked_pending = IoGetCurrentIrpStackLocation(irp)->Control & SL_PENDING_RETURNED;
        visit->set_the_status = begins_here;
        visit->completed_at = begins_here ? stack_here() : NULL;
        begins_here = false;
        if (!visit->has_returned)
            continue;
        if (compare(visit) && packet->visits)
            packet->visits->is_excused = true;
        free(visit);
    }
}

const void *visited_routine(const struct io_irp *packet)
{
    LOCKED(&visit_lock);
    return packet->visits ? packet->visits->routine : NULL;
}

void visits_drop(struct io_irp *packet)
{
    LOCKED(&visit_lock);
    for (struct visit *visit; (visit = packet->visits);) {
        packet->visits = visit->next;
        visit->has_completed = visit->is_excused = true;
        if (visit->has_returned)
            free(visit);
    }
}

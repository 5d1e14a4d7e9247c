/* The plug-and-play manager's IRPs, and the pool in which drivers answer them. */
#include "io/pnp/request.h"

#include <stdarg.h>
#include <stdio.h>

#include "mm/pool.h"

static const char *minor_name(UCHAR minor)
{
#define NAMED(name) [IRP_MN_##name] = #name
    static const char *const names[] = {
        NAMED(START_DEVICE),       NAMED(QUERY_REMOVE_DEVICE),
        NAMED(REMOVE_DEVICE),      NAMED(CANCEL_REMOVE_DEVICE),
        NAMED(STOP_DEVICE),        NAMED(QUERY_STOP_DEVICE),
        NAMED(CANCEL_STOP_DEVICE), NAMED(QUERY_DEVICE_RELATIONS),
        NAMED(QUERY_RESOURCES),    NAMED(QUERY_RESOURCE_REQUIREMENTS),
        NAMED(QUERY_DEVICE_TEXT),  NAMED(FILTER_RESOURCE_REQUIREMENTS),
        NAMED(QUERY_ID),           NAMED(QUERY_BUS_INFORMATION),
        NAMED(SURPRISE_REMOVAL),
    };
    return names[minor];
}

static const struct stack *dispatch_routine(const struct pnp_node *node)
{
    return stack_of_routine(stack_top(node->pdo)->driver->object.MajorFunction[IRP_MJ_PNP]);
}

IO_STATUS_BLOCK pnp_send(struct pnp_node *node, const IO_STACK_LOCATION *request)
{
    AS_SYSTEM();
    struct io_device_object *top = stack_top_referenced(node->pdo);
    struct io_irp *packet = packet_for(&top->object, IRP_MJ_PNP, KernelMode);
    IO_STATUS_BLOCK result = {.Status = STATUS_INSUFFICIENT_RESOURCES};

    if (packet) {
        PIO_STACK_LOCATION next = IoGetNextIrpStackLocation(packet->irp);

        next->MinorFunction = request->MinorFunction;
        next->Parameters = request->Parameters;
        packet->irp->IoStatus.Status = STATUS_NOT_SUPPORTED;
        if (request->MinorFunction == IRP_MN_FILTER_RESOURCE_REQUIREMENTS)
            packet->irp->IoStatus.Information =
                (ULONG_PTR)request->Parameters.FilterResourceRequirements.IoResourceRequirementList;
        result = packet_call(packet, top);
    }
    object_release(top->header);
    return result;
}

static bool may_fail(UCHAR minor)
{
    return minor == IRP_MN_START_DEVICE || minor == IRP_MN_QUERY_REMOVE_DEVICE ||
           minor == IRP_MN_QUERY_STOP_DEVICE;
}

NTSTATUS pnp_send_change(struct pnp_node *node, const IO_STACK_LOCATION *request)
{
    const void *routine = stack_top(node->pdo)->driver->object.MajorFunction[IRP_MJ_PNP];
    UCHAR minor = request->MinorFunction;

    node->pdo->pnp_minors_seen = 0;
    NTSTATUS status = pnp_send(node, request).Status;
    if (NT_SUCCESS(status) ? node->pdo->pnp_minors_seen >> minor & 1 : may_fail(minor))
        return status;
    report_at(RULE_PNP_MISHANDLED, stack_of_routine(routine),
              "IRP_MN_%s was completed with 0x%08X, but %s", minor_name(minor), (ULONG)status,
              NT_SUCCESS(status) ? "never passed down to the bus driver" : "must not fail");
    return status;
}

void report_answer(const struct pnp_answer *answer, const char *format, ...)
{
    const struct ledger_row *row = ledger_find(&pool_kind, answer->data);
    char fault[FINDING_TEXT_SIZE];
    struct finding finding;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    finding_begin(&finding, RULE_PNP_BAD_ANSWER, "the answer to IRP_MN_%s %s",
                  minor_name(answer->minor), fault);
    finding.stack = row && row->owner ? row->opened_at : dispatch_routine(answer->node);
    finding_submit(&finding);
}

struct pnp_answer pnp_answer_in(struct pnp_node *node, UCHAR minor, void *data)
{
    const struct ledger_row *row = data ? ledger_find(&pool_kind, data) : NULL;
    struct pnp_answer answer = {node, minor, row ? data : NULL, row ? row->length : 0};

    if (data && !row)
        report_answer(&answer, "is no live block of pool, which the system could free");
    return answer;
}

struct pnp_answer pnp_ask(struct pnp_node *node, const IO_STACK_LOCATION *request)
{
    IO_STATUS_BLOCK result = pnp_send(node, request);
    struct pnp_answer answer =
        pnp_answer_in(node, request->MinorFunction,
                      NT_SUCCESS(result.Status) ? (void *)result.Information : NULL);

    answer.status = result.Status;
    return answer;
}

void pnp_answer_free(const struct pnp_answer *answer)
{
    if (answer->data)
        ExFreePool(answer->data);
}

#include "cli/perf/limits.h"

#include "cli/perf/end.h"
#include "cli/support/base.h"

enum {
    SPARE_SLOTS = 8
};

struct need {
    const char *key;
    uint64_t wanted;
    uint64_t limit;
    const char *option; /* that asks for less, if there is one */
};

uint32_t initiator_slots(const struct perf_plan *plan)
{
    return plan->depth + SPARE_SLOTS;
}

uint32_t receive_slots(const struct perf_plan *plan)
{
    return plan->operation == OPERATION_SEND ? 2 * initiator_slots(plan) : SPARE_SLOTS;
}

/* Its key is NULL if every need is met. Each measurement ends with a read, to check the bytes. */
static struct need first_unmet(const struct perf_plan *plan)
{
    NDK_ADAPTER_INFO info;

    require_success("NdkQueryAdapterInfo",
                    CALL(adapter, NdkQueryAdapterInfo, &info, &(ULONG){sizeof info}));

    const char *depth = plan->depth > 1 ? "--depth" : NULL;
    const struct need needs[] = {
        {"max_transfer_length", plan->size, info.MaxTransferLength, "--size"},
        {"max_registration_size", 2 * ROUND_TO_PAGES(plan->size), info.MaxRegistrationSize,
         "--size"},
        {"max_initiator_depth", initiator_slots(plan), info.MaxInitiatorQueueDepth, depth},
        {"max_receive_depth", receive_slots(plan), info.MaxReceiveQueueDepth, depth},
        {"max_cq_depth", initiator_slots(plan) + receive_slots(plan), info.MaxCqDepth, depth},
        {"max_inbound_reads", 1, info.MaxInboundReadLimit},
        {"max_outbound_reads", 1, info.MaxOutboundReadLimit},
        {"max_caller_data", sizeof *plan, info.MaxCallerData},
        {"max_callee_data", sizeof plan->client, info.MaxCalleeData},
    };

    for (size_t i = 0; i < ARRAYSIZE(needs); i++) {
        if (needs[i].wanted > needs[i].limit)
            return needs[i];
    }
    return (struct need){0};
}

void fit_depth(struct perf_plan *plan)
{
    while (plan->depth > 1 && first_unmet(plan).key)
        plan->depth /= 2;
}

bool check_limits(const struct perf_plan *plan)
{
    const struct need need = first_unmet(plan);

    if (need.key)
        complain("the measurement needs a %s of %lu, but the adapter's is %lu%s%s", need.key,
                 need.wanted, need.limit, need.option ? "; lower " : "", need.option ?: "");
    return !need.key;
}

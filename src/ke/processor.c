/*
 * Processors and nodes. Drivers keep data for each processor and guard it by IRQL alone, so no two
 * threads are ever at DISPATCH_LEVEL on the same one.
 */
#include <stdatomic.h>

#include "ke/call.h"

static struct {
    _Alignas(SYSTEM_CACHE_ALIGNMENT_SIZE) atomic_bool claimed;
} processors[SETTINGS_MAX_PROCESSORS];

static unsigned processor_count(void)
{
    return (unsigned)machine_settings->processors;
}

static unsigned node_of(unsigned processor)
{
    return processor * (unsigned)machine_settings->nodes / processor_count();
}

/* A thread may be older than the machine, and remember a processor that this one lacks. */
static unsigned current_processor(void)
{
    return current_thread.processor < processor_count() ? current_thread.processor : 0;
}

unsigned current_node(void)
{
    return node_of(current_processor());
}

static KAFFINITY all_processors(void)
{
    return ~(KAFFINITY)0 >> (SETTINGS_MAX_PROCESSORS - processor_count());
}

static KAFFINITY allowed_processors(void)
{
    KAFFINITY allowed = current_thread.affinity & all_processors();

    return allowed ? allowed : all_processors();
}

static bool is_any_free(const void *mask)
{
    for (unsigned processor = 0; processor < processor_count(); processor++) {
        if (*(const KAFFINITY *)mask >> processor & 1 && !processors[processor].claimed)
            return true;
    }
    return false;
}

void processor_claim(void)
{
    KAFFINITY allowed = allowed_processors();

    for (unsigned first = current_processor(), processor = first;;) {
        if (allowed >> processor & 1 &&
            !atomic_exchange_explicit(&processors[processor].claimed, true, memory_order_acquire)) {
            current_thread.processor = processor;
            current_thread.has_processor = true;
            return;
        }
        processor = (processor + 1) % processor_count();
        if (processor == first && !scheduler_await(is_any_free, &allowed, NEVER))
            thread_yield();
    }
}

void processor_release(void)
{
    current_thread.has_processor = false;
    atomic_store_explicit(&processors[current_thread.processor].claimed, false,
                          memory_order_release);
}

/* Outside the driver's code a thread may stand for a device, which needs no processor. */
struct scheduler_view processor_view(void)
{
    const struct ke_thread *thread = &current_thread;
    bool needs_one = machine_settings && thread->callback && !thread->has_processor;

    return (struct scheduler_view){thread->callback,
                                   (uint64_t)thread->has_processor << thread->processor,
                                   needs_one ? allowed_processors() : 0};
}

void processors_reset(void)
{
    current_thread = (struct ke_thread){0};
    for (size_t i = 0; i < SETTINGS_MAX_PROCESSORS; i++)
        processors[i].claimed = false;
}

ULONG KeGetCurrentProcessorNumber(void)
{
    KERNEL_CALL(HIGH_LEVEL);
    return current_processor();
}

ULONG KeGetCurrentProcessorNumberEx(PPROCESSOR_NUMBER ProcNumber)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (ProcNumber && REQUIRE_POINTER(ProcNumber))
        *ProcNumber = (PROCESSOR_NUMBER){.Number = (UCHAR)current_processor()};
    return current_processor();
}

ULONG KeQueryActiveProcessorCountEx(USHORT GroupNumber)
{
    KERNEL_CALL(HIGH_LEVEL);
    return GroupNumber == 0 || GroupNumber == ALL_PROCESSOR_GROUPS ? processor_count() : 0;
}

ULONG KeQueryMaximumProcessorCountEx(USHORT GroupNumber)
{
    KERNEL_CALL(HIGH_LEVEL);
    return KeQueryActiveProcessorCountEx(GroupNumber);
}

ULONG KeQueryActiveProcessorCount(PKAFFINITY ActiveProcessors)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (ActiveProcessors && REQUIRE_POINTER(ActiveProcessors))
        *ActiveProcessors = all_processors();
    return processor_count();
}

ULONG KeQueryMaximumProcessorCount(void)
{
    KERNEL_CALL(HIGH_LEVEL);
    return processor_count();
}

NTSTATUS KeGetProcessorNumberFromIndex(ULONG ProcIndex, PPROCESSOR_NUMBER ProcNumber)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (!REQUIRE_POINTER(ProcNumber) || ProcIndex >= processor_count())
        return STATUS_INVALID_PARAMETER;
    *ProcNumber = (PROCESSOR_NUMBER){.Number = (UCHAR)ProcIndex};
    return STATUS_SUCCESS;
}

ULONG KeGetProcessorIndexFromNumber(PPROCESSOR_NUMBER ProcNumber)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (!REQUIRE_POINTER(ProcNumber) || ProcNumber->Group != 0 ||
        ProcNumber->Number >= processor_count())
        return INVALID_PROCESSOR_INDEX;
    return ProcNumber->Number;
}

ULONG KeGetRecommendedSharedDataAlignment(void)
{
    return SYSTEM_CACHE_ALIGNMENT_SIZE;
}

USHORT KeGetCurrentNodeNumber(void)
{
    KERNEL_CALL(HIGH_LEVEL);
    return (USHORT)current_node();
}

USHORT KeQueryHighestNodeNumber(void)
{
    KERNEL_CALL(HIGH_LEVEL);
    return (USHORT)(machine_settings->nodes - 1);
}

VOID KeQueryNodeActiveAffinity(USHORT NodeNumber, PGROUP_AFFINITY Affinity, PUSHORT Count)
{
    KAFFINITY mask = 0;

    KERNEL_CALL(HIGH_LEVEL);
    for (unsigned processor = 0; processor < processor_count(); processor++)
        mask |= (KAFFINITY)(node_of(processor) == NodeNumber) << processor;
    if (Affinity && REQUIRE_POINTER(Affinity))
        *Affinity = (GROUP_AFFINITY){.Mask = mask};
    if (Count && REQUIRE_POINTER(Count))
        *Count = (USHORT)__builtin_popcountl(mask);
}

/* At DISPATCH_LEVEL the thread stays where it is, as on Windows. */
static void set_affinity(KAFFINITY mask)
{
    current_thread.affinity = mask;
    if (mask && !(mask >> current_processor() & 1) && current_thread.irql < DISPATCH_LEVEL)
        current_thread.processor = (unsigned)__builtin_ctzl(mask);
}

VOID KeSetSystemGroupAffinityThread(PGROUP_AFFINITY Affinity, PGROUP_AFFINITY PreviousAffinity)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (!REQUIRE_POINTER(Affinity))
        return;

    KAFFINITY mask = Affinity->Group == 0 ? Affinity->Mask & all_processors() : 0;
    if (PreviousAffinity && REQUIRE_POINTER(PreviousAffinity))
        *PreviousAffinity = (GROUP_AFFINITY){.Mask = current_thread.affinity};
    if (mask)
        set_affinity(mask);
}

VOID KeRevertToUserGroupAffinityThread(PGROUP_AFFINITY PreviousAffinity)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (REQUIRE_POINTER(PreviousAffinity))
        set_affinity(PreviousAffinity->Mask & all_processors());
}

KAFFINITY KeQueryActiveProcessors(void)
{
    KERNEL_CALL(HIGH_LEVEL);
    return all_processors();
}

KAFFINITY KeSetSystemAffinityThreadEx(KAFFINITY Affinity)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    KAFFINITY previous = current_thread.affinity;

    if (Affinity & all_processors())
        set_affinity(Affinity & all_processors());
    return previous;
}

VOID KeRevertToUserAffinityThreadEx(KAFFINITY Affinity)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    set_affinity(Affinity & all_processors());
}

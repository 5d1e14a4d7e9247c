/* Poll mode. */
#include <string.h>

#include "support/miniport.h"

enum {
    FRAMES = 6
};

static char calls[64];
static char *bytes;
static PNET_BUFFER_LIST lists[FRAMES];
static size_t indicated;
static bool ignores_budget;
static NDIS_POLL_HANDLE poll_handle;

static void note(char call)
{
    calls[strlen(calls)] = call;
}

static void on_notification(void *context, NDIS_POLL_NOTIFICATION *notification)
{
    assert_ptr_equal(context, calls);
    note(notification->Enabled ? '+' : '-');
}

static void on_poll(void *context, NDIS_POLL_DATA *data)
{
    NDIS_POLL_RECEIVE_DATA *receive = &data->Receive;
    ULONG count = 0;

    (void)context;
    for (; indicated < FRAMES && (ignores_budget || count < receive->MaxNblsToIndicate); count++) {
        lists[indicated]->Next = receive->IndicatedNblChain;
        receive->IndicatedNblChain = lists[indicated++];
    }
    receive->NumberOfIndicatedNbls = ignores_budget ? count : NDIS_ANY_NUMBER_OF_NBLS;
    note((char)('0' + count));
}

static void poll_for_frames(void)
{
    NDIS_POLL_CHARACTERISTICS handlers = {HEADER(DEFAULT, handlers), on_notification, on_poll};

    start_miniport("default");
    memset(calls, 0, sizeof calls);
    indicated = 0;
    bytes = ExAllocatePool2(POOL_FLAG_NON_PAGED, 60, TEST_TAG);
    for (size_t i = 0; i < FRAMES; i++)
        lists[i] = list_over(bytes, 60);
    assert_success(NdisRegisterPoll(miniport.handle, calls, &handlers, &poll_handle));
    NdisSetPollAffinity(poll_handle, &(PROCESSOR_NUMBER){.Number = 1});
    NdisRequestPoll(poll_handle, NULL);
    pinion_drain();
    assert_int_equal(miniport.returned, FRAMES);
    for (size_t i = 0; i < FRAMES; i++)
        free_list_over(lists[i]);
    ExFreePool(bytes);
}

TEST(polling_goes_on_while_lists_move)
{
    ignores_budget = false;
    poll_for_frames();
    assert_string_equal(calls, "-420+0");
    assert_reports("bad-argument",
                   NdisSetPollAffinity(poll_handle, &(PROCESSOR_NUMBER){.Group = 1}));
    NdisDeregisterPoll(poll_handle);
    assert_reports("stale-object", NdisRequestPoll(poll_handle, NULL));
}

TEST(a_poll_keeps_to_its_budget_and_ends_before_the_halt)
{
    ignores_budget = true;
    poll_for_frames();
    assert_finding("ndis-bad-indication");
    assert_reports("leak", pinion_remove_device(pdo));
}

RUN_TESTS(CASE(polling_goes_on_while_lists_move),
          CASE(a_poll_keeps_to_its_budget_and_ends_before_the_halt))

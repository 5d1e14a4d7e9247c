/* Access checks, named events and the path of a registry key. */
#include "support/ke.h"

#define NAME(text) (&(UNICODE_STRING)RTL_CONSTANT_STRING(u"" text))

#define WORLD  {1, 1, 0, 0, 0, 0, 0, 1}, 0
#define SYSTEM {1, 1, 0, 0, 0, 0, 0, 5}, 18
#define GUESTS {1, 1, 0, 0, 0, 0, 0, 5}, 7

static struct descriptor {
    SECURITY_DESCRIPTOR_RELATIVE header;
    ACL dacl;
    struct entry {
        ACE_HEADER header;
        ACCESS_MASK mask;
        UCHAR sid[8];
        ULONG last_part;
    } entries[3];
} descriptor = {
    {1, 0, SE_DACL_PRESENT | SE_SELF_RELATIVE, .Dacl = offsetof(struct descriptor, dacl)},
    {ACL_REVISION, 0, sizeof(ACL) + 3 * sizeof(struct entry), 3},
    {{{ACCESS_DENIED_ACE_TYPE, 0, sizeof(struct entry)}, FILE_WRITE_DATA, WORLD},
     {{ACCESS_ALLOWED_ACE_TYPE, 0, sizeof(struct entry)}, FILE_WRITE_DATA | FILE_READ_DATA, SYSTEM},
     {{ACCESS_ALLOWED_ACE_TYPE, 0, sizeof(struct entry)}, DELETE, GUESTS}},
};

static SECURITY_SUBJECT_CONTEXT subject;

static ACCESS_MASK granted(ACCESS_MASK wanted, KPROCESSOR_MODE mode)
{
    ACCESS_MASK access;
    NTSTATUS status;
    BOOLEAN is_granted = SeAccessCheck(&descriptor, &subject, FALSE, wanted, 0, NULL,
                                       IoGetFileObjectGenericMapping(), mode, &access, &status);

    assert_status(status, is_granted ? STATUS_SUCCESS : STATUS_ACCESS_DENIED);
    return access;
}

TEST(the_first_entry_for_the_subject_decides_each_right)
{
    boot("default");
    SeCaptureSubjectContext(&subject);
    assert_true(SeTokenIsAdmin(SeQuerySubjectContextToken(&subject)));
    assert_int_equal(granted(FILE_READ_DATA, UserMode), FILE_READ_DATA);
    assert_int_equal(granted(MAXIMUM_ALLOWED, UserMode), FILE_READ_DATA);
    assert_int_equal(granted(FILE_WRITE_DATA, UserMode), 0);
    assert_int_equal(granted(DELETE, UserMode), 0);
    assert_int_equal(granted(DELETE, KernelMode), DELETE);
    SeReleaseSubjectContext(&subject);
    assert_reports("stale-object", granted(FILE_READ_DATA, UserMode));

    SeCaptureSubjectContext(&subject);
    pinion_shutdown();
    assert_finding("leak");
}

TEST(a_name_stands_for_one_event_while_that_is_open)
{
    LARGE_INTEGER now = {0};
    HANDLE first, second;

    boot("default");
    PKEVENT event = IoCreateSynchronizationEvent(NAME("\\BaseNamedObjects\\Toy"), &first);
    assert_ptr_equal(IoCreateNotificationEvent(NAME("\\BaseNamedObjects\\TOY"), &second), event);
    assert_success(ZwWaitForSingleObject(first, FALSE, &now));
    assert_status(ZwWaitForSingleObject(second, FALSE, &now), STATUS_TIMEOUT);
    assert_success(ZwClose(first));
    assert_success(ZwClose(second));
    assert_true(
        KeReadStateEvent(IoCreateNotificationEvent(NAME("\\BaseNamedObjects\\Toy"), &first)));
    assert_success(ZwClose(first));

    assert_false(KeReadStateEvent(
        IoCreateNotificationEvent(NAME("\\KernelObjects\\LowMemoryCondition"), &first)));
    assert_success(ZwClose(first));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(IoCreateNotificationEvent(NAME("\\BaseNamedObjects\\Toy"), &first));
}

static VOID await(PVOID event)
{
    wait_on(event);
}

TEST(a_pulse_ends_a_wait_and_leaves_the_event_reset)
{
    KEVENT event;

    boot("default");
    KeInitializeEvent(&event, NotificationEvent, FALSE);
    PVOID thread = start_thread(await, &event);
    while (wait_ms(thread, 1) == STATUS_TIMEOUT)
        assert_false(KePulseEvent(&event, 0, FALSE));
    join_thread(thread);
    assert_false(KeReadStateEvent(&event));
}

TEST(a_key_knows_its_whole_path)
{
    static const WCHAR path[] = u"\\Registry\\Machine\\System";
    OBJECT_ATTRIBUTES attributes = {sizeof attributes, NULL, NAME("\\registry\\machine\\system")};
    ULONG words[32];
    ULONG size;
    HANDLE key;

    boot("default");
    assert_success(ZwOpenKey(&key, KEY_READ, &attributes));
    assert_success(ZwQueryKey(key, KeyNameInformation, words, sizeof words, &size));
    assert_int_equal(words[0], sizeof path - sizeof *path);
    assert_memory_equal(words + 1, path, words[0]);
    assert_success(ZwClose(key));
}

RUN_TESTS(CASE(the_first_entry_for_the_subject_decides_each_right),
          CASE(a_name_stands_for_one_event_while_that_is_open),
          CASE(a_pulse_ends_a_wait_and_leaves_the_event_reset), CASE(a_key_knows_its_whole_path))

/* Access checks, and what a driver can learn of the application's handles. */
#include <wdk/native.h>

#include "support/test.h"

#define ENTRY(type, mask, ...)                                                                     \
    type, 0, 20, 0, mask, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, __VA_ARGS__, 0, 0, 0
#define EVERYONE     1, 0
#define LOCAL_SYSTEM 5, 18

static ACCESS_MASK granted_by(void *descriptor, ACCESS_MASK wanted, KPROCESSOR_MODE mode)
{
    SECURITY_SUBJECT_CONTEXT subject;
    ACCESS_MASK granted;
    NTSTATUS status;

    SeCaptureSubjectContext(&subject);

    BOOLEAN is_granted = SeAccessCheck(descriptor, &subject, FALSE, wanted, 0, NULL,
                                       IoGetFileObjectGenericMapping(), mode, &granted, &status);
    SeReleaseSubjectContext(&subject);
    assert_status(status, is_granted ? STATUS_SUCCESS : STATUS_ACCESS_DENIED);
    return granted;
}

TEST(the_first_entry_for_a_right_decides)
{
    struct {
        SECURITY_DESCRIPTOR_RELATIVE head;
        ACL dacl;
        UCHAR entries[60];
    } descriptor = {{1, 0, SE_SELF_RELATIVE | SE_DACL_PRESENT, .Dacl = sizeof descriptor.head},
                    {2, 0, 68, 3, 0},
                    {ENTRY(1, 2, EVERYONE), ENTRY(0, 3, EVERYONE), ENTRY(0, 4, LOCAL_SYSTEM)}};

    boot("default");
    assert_int_equal(granted_by(&descriptor, 1, UserMode), 1);
    assert_int_equal(granted_by(&descriptor, 3, UserMode), 0);
    assert_int_equal(granted_by(&descriptor, 4, UserMode), 0);
    assert_int_equal(granted_by(&descriptor, MAXIMUM_ALLOWED, UserMode), 1);
    assert_int_equal(granted_by(&descriptor, GENERIC_READ, KernelMode), FILE_GENERIC_READ);
    assert_int_equal(granted_by(&(SECURITY_DESCRIPTOR){.Revision = 1}, 3, UserMode), 3);
}

TEST(a_subject_context_must_be_released)
{
    SECURITY_SUBJECT_CONTEXT subject;

    boot("default");
    SeCaptureSubjectContext(&subject);
    pinion_shutdown();
    assert_finding("leak");
}

TEST(an_applications_handle_is_listed_until_it_is_closed)
{
    ULONG_PTR table[2 + 5];
    HANDLE handle;
    PKEVENT event;
    ULONG length;

    boot("default");
    assert_success(pinion_create_event(NotificationEvent, &handle, &event));
    assert_status(ZwQuerySystemInformation(0x40, NULL, 0, &length), STATUS_INFO_LENGTH_MISMATCH);
    assert_int_equal(length, sizeof table);
    assert_success(ZwQuerySystemInformation(0x40, table, length, NULL));
    assert_ptr_equal(table[2], event);
    assert_ptr_equal(table[3], PsGetCurrentProcessId());
    assert_success(ObCloseHandle((HANDLE)table[4], UserMode));
    assert_status(ObCloseHandle(handle, UserMode), STATUS_INVALID_HANDLE);
    assert_success(ZwQuerySystemInformation(0x40, table, length, NULL));
    assert_int_equal(table[0], 0);
}

RUN_TESTS(CASE(the_first_entry_for_a_right_decides), CASE(a_subject_context_must_be_released),
          CASE(an_applications_handle_is_listed_until_it_is_closed))

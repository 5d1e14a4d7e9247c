/* A session's handles. They count up, and each object has the slot that its handle points to. */
#include "proxy.h"

static SAN_RELEASE *const Releases[SanKindCount] = {
    [SanKindConnection] = SanReleaseConnection, [SanKindListener] = SanReleaseListener,
    [SanKindRegion] = SanReleaseRegion,         [SanKindBuffer] = SanReleaseBuffer,
    [SanKindLowBlock] = SanReleaseLowBlock,
};

PVOID SanNewObject(SAN_SESSION *Session, SAN_KIND Kind, SIZE_T Size)
{
    if (Session->ObjectCount == SAN_MAX_OBJECTS)
        return NULL;

    SAN_OBJECT *object = ExAllocatePool2(POOL_FLAG_NON_PAGED, Size, SAN_TAG);
    if (object == NULL)
        return NULL;
    do
        Session->LastHandle++;
    while (Session->Objects[Session->LastHandle % SAN_MAX_OBJECTS] != NULL);

    *object = (SAN_OBJECT){Session, Session->LastHandle, Kind};
    Session->Objects[object->Handle % SAN_MAX_OBJECTS] = object;
    Session->ObjectCount++;
    return object;
}

static SAN_OBJECT *FindAnyObject(const SAN_SESSION *Session, SAN_HANDLE Handle)
{
    SAN_OBJECT *object = Session->Objects[Handle % SAN_MAX_OBJECTS];

    return object != NULL && object->Handle == Handle ? object : NULL;
}

PVOID SanFindObject(const SAN_SESSION *Session, SAN_HANDLE Handle, SAN_KIND Kind)
{
    SAN_OBJECT *object = FindAnyObject(Session, Handle);

    return object != NULL && object->Kind == Kind ? object : NULL;
}

VOID SanForgetObject(SAN_OBJECT *Object)
{
    Object->Session->Objects[Object->Handle % SAN_MAX_OBJECTS] = NULL;
    Object->Session->ObjectCount--;
}

VOID SanDeleteObject(SAN_OBJECT *Object)
{
    SanForgetObject(Object);
    ExFreePoolWithTag(Object, SAN_TAG);
}

NTSTATUS SanRelease(SAN_CALL *Call)
{
    SAN_OBJECT *object = FindAnyObject(Call->Session, *(const SAN_HANDLE *)Call->Input);

    if (object == NULL)
        return STATUS_INVALID_HANDLE;
    return object->Users != 0 ? STATUS_DEVICE_BUSY : Releases[object->Kind](object);
}

VOID SanReleaseAll(SAN_SESSION *Session)
{
    for (SAN_KIND kind = 0; kind < SanKindCount; kind++) {
        for (ULONG slot = 0; slot < SAN_MAX_OBJECTS && Session->ObjectCount != 0; slot++) {
            SAN_OBJECT *object = Session->Objects[slot];

            if (object != NULL && object->Kind == kind)
                Releases[kind](object);
        }
    }
    NT_ASSERT(Session->ObjectCount == 0);
}

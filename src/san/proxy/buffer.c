/*
 * A caller's memory, in two steps: a buffer is locked and secured, and a region shows it to the
 * NIC. They are apart so that a cache can close a buffer to the peer and yet keep its lock.
 */
#include "proxy.h"

#define READ_WRITE (SAN_ACCESS_READ | SAN_ACCESS_WRITE)

static BOOLEAN IsValidAccess(ULONG Access)
{
    return Access != 0 && (Access & ~READ_WRITE) == 0;
}

static NTSTATUS Probe(PMDL Mdl, LOCK_OPERATION Operation)
{
    __try {
        MmProbeAndLockPages(Mdl, UserMode, Operation);
    } __except (EXCEPTION_EXECUTE_HANDLER) {
        return GetExceptionCode();
    }
    return STATUS_SUCCESS;
}

static NTSTATUS LockAndSecure(SAN_BUFFER *Buffer)
{
    PVOID address = (PVOID)Buffer->Range.Address;
    BOOLEAN writes = (Buffer->Range.Access & SAN_ACCESS_WRITE) != 0;

    Buffer->Mdl = IoAllocateMdl(address, Buffer->Range.Length, FALSE, FALSE, NULL);
    if (Buffer->Mdl == NULL)
        return STATUS_INSUFFICIENT_RESOURCES;

    NTSTATUS status = Probe(Buffer->Mdl, writes ? IoModifyAccess : IoReadAccess);
    if (!NT_SUCCESS(status))
        return status;

    /* The lock keeps the pages. This keeps them at these addresses, by which a cache finds them. */
    Buffer->Secured = MmSecureVirtualMemory(address, Buffer->Range.Length,
                                            writes ? PAGE_READWRITE : PAGE_READONLY);
    return Buffer->Secured != NULL ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
}

NTSTATUS SanLock(SAN_CALL *Call)
{
    const SAN_LOCK *request = Call->Input;

    if (!IsValidAccess(request->Access))
        return STATUS_INVALID_PARAMETER;
    if (request->Length == 0 || request->Address + request->Length < request->Address)
        return STATUS_ACCESS_VIOLATION;
    if (request->Length > SAN_MAX_LENGTH)
        return STATUS_IMPLEMENTATION_LIMIT;

    SAN_BUFFER *buffer = SanNewObject(Call->Session, SanKindBuffer, sizeof *buffer);
    if (buffer == NULL)
        return STATUS_INSUFFICIENT_RESOURCES;
    buffer->Range = *request;

    NTSTATUS status = LockAndSecure(buffer);
    if (NT_SUCCESS(status))
        *(SAN_HANDLE *)Call->Output = buffer->Object.Handle;
    else
        SanReleaseBuffer(&buffer->Object);
    return status;
}

NTSTATUS SanReleaseBuffer(SAN_OBJECT *Object)
{
    SAN_BUFFER *buffer = (SAN_BUFFER *)Object;

    if (buffer->Secured != NULL)
        MmUnsecureVirtualMemory(buffer->Secured);
    if (buffer->Mdl != NULL) {
        if (buffer->Mdl->MdlFlags & MDL_PAGES_LOCKED)
            MmUnlockPages(buffer->Mdl);
        IoFreeMdl(buffer->Mdl);
    }
    SanDeleteObject(Object);
    return STATUS_SUCCESS;
}

BOOLEAN SanIsRangeLocked(const SAN_SESSION *Session, ULONG64 Address, ULONG Length)
{
    for (ULONG slot = 0; slot < SAN_MAX_OBJECTS; slot++) {
        const SAN_OBJECT *object = Session->Objects[slot];

        if (object == NULL || object->Kind != SanKindBuffer)
            continue;

        const SAN_LOCK *range = &((const SAN_BUFFER *)object)->Range;
        if (range->Address < Address + Length && Address < range->Address + range->Length)
            return TRUE;
    }
    return FALSE;
}

/* NDK has no way to forbid a local read, so SanPost does that. */
static ULONG NdkFlagsFor(ULONG Access)
{
    if (Access & SAN_ACCESS_REMOTE)
        return (Access & SAN_ACCESS_READ ? NDK_MR_FLAG_ALLOW_REMOTE_READ : 0) |
               (Access & SAN_ACCESS_WRITE ? NDK_MR_FLAG_ALLOW_REMOTE_WRITE : 0);
    return Access & SAN_ACCESS_WRITE ? NDK_MR_FLAG_ALLOW_LOCAL_WRITE | NDK_MR_FLAG_RDMA_READ_SINK
                                     : NDK_MR_FLAG_ALLOW_LOCAL_READ;
}

static NTSTATUS RegisterWithNic(SAN_REGION *Region)
{
    NDK_PD *pd = Region->Connection->Pd;
    const SAN_BUFFER *buffer = Region->Buffer;
    SAN_OUTCOME outcome;
    NTSTATUS status = SanAwait(&outcome, pd->Dispatch->NdkCreateMr(pd, FALSE, SanOnCreated,
                                                                   SanExpect(&outcome, &Region->Mr),
                                                                   &Region->Mr));

    if (!NT_SUCCESS(status))
        return status;
    status = Region->Mr->Dispatch->NdkRegisterMr(Region->Mr, buffer->Mdl, buffer->Range.Length,
                                                 NdkFlagsFor(Region->Access), SanOnDone,
                                                 SanExpect(&outcome, NULL));
    status = SanAwait(&outcome, status);
    if (!NT_SUCCESS(status))
        SAN_CLOSE(Region->Mr, NdkCloseMr);
    return status;
}

static NTSTATUS CheckRegistration(const SAN_CONNECTION *Connection, const SAN_BUFFER *Buffer,
                                  ULONG Access)
{
    ULONG rights = Access & ~SAN_ACCESS_REMOTE;

    if (Connection == NULL || Buffer == NULL)
        return STATUS_INVALID_HANDLE;
    if (!IsValidAccess(rights))
        return STATUS_INVALID_PARAMETER;
    if (rights & ~Buffer->Range.Access)
        return STATUS_ACCESS_VIOLATION;
    if (Connection->State != SanStateConnected)
        return STATUS_CONNECTION_INVALID;
    if (Buffer->Range.Length > Buffer->Object.Session->Nic.Info.MaxRegistrationSize)
        return STATUS_IMPLEMENTATION_LIMIT;
    return STATUS_SUCCESS;
}

NTSTATUS SanRegister(SAN_CALL *Call)
{
    const SAN_REGISTER *request = Call->Input;
    SAN_REGISTERED *reply = Call->Output;
    SAN_CONNECTION *connection =
        SanFindObject(Call->Session, request->Connection, SanKindConnection);
    SAN_BUFFER *buffer = SanFindObject(Call->Session, request->Buffer, SanKindBuffer);
    NTSTATUS status = CheckRegistration(connection, buffer, request->Access);

    if (!NT_SUCCESS(status))
        return status;

    SAN_REGION *region = SanNewObject(Call->Session, SanKindRegion, sizeof *region);
    if (region == NULL)
        return STATUS_INSUFFICIENT_RESOURCES;
    region->Connection = connection;
    region->Buffer = buffer;
    region->Access = request->Access;
    status = RegisterWithNic(region);
    if (!NT_SUCCESS(status)) {
        SanDeleteObject(&region->Object);
        return status;
    }
    InsertTailList(&connection->Regions, &region->Link);
    buffer->Object.Users++;
    reply->Region = region->Object.Handle;
    if (region->Access & SAN_ACCESS_REMOTE)
        reply->RemoteToken = region->Mr->Dispatch->NdkGetRemoteTokenFromMr(region->Mr);
    return STATUS_SUCCESS;
}

NTSTATUS SanReleaseRegion(SAN_OBJECT *Object)
{
    SAN_REGION *region = (SAN_REGION *)Object;
    SAN_OUTCOME outcome;

    SanAwait(&outcome, region->Mr->Dispatch->NdkDeregisterMr(region->Mr, SanOnDone,
                                                             SanExpect(&outcome, NULL)));
    SAN_CLOSE(region->Mr, NdkCloseMr);
    RemoveEntryList(&region->Link);
    region->Buffer->Object.Users--;
    SanDeleteObject(Object);
    return STATUS_SUCCESS;
}

/* IRP_MJ_DEVICE_CONTROL: what is checked for every request, before its handler sees it. */
#include "proxy.h"

typedef struct _CONTROL {
    ULONG Code;
    SAN_HANDLER *Handler;
    ULONG InputSize;
    ULONG OutputSize;
    BOOLEAN Acquires; /* so it is refused once the NIC has gone */
} CONTROL;

static const CONTROL Controls[] = {
    {IOCTL_SAN_OPEN, SanOpen, sizeof(SAN_OPEN), sizeof(SAN_LIMITS), TRUE},
    {IOCTL_SAN_RELEASE, SanRelease, sizeof(SAN_HANDLE), 0, FALSE},
    {IOCTL_SAN_LOCK, SanLock, sizeof(SAN_LOCK), sizeof(SAN_HANDLE), TRUE},
    {IOCTL_SAN_REGISTER, SanRegister, sizeof(SAN_REGISTER), sizeof(SAN_REGISTERED), TRUE},
    {IOCTL_SAN_ALLOCATE_LOW, SanAllocateLow, sizeof(SAN_ALLOCATE_LOW), sizeof(SAN_LOW_MEMORY),
     TRUE},
    {IOCTL_SAN_LISTEN, SanListen, sizeof(SAN_LISTEN), sizeof(SAN_ENDPOINT), TRUE},
    {IOCTL_SAN_TAKE_OFFER, SanTakeOffer, sizeof(SAN_TAKE_OFFER), sizeof(SAN_ENDPOINT), TRUE},
    {IOCTL_SAN_ACCEPT, SanAccept, sizeof(SAN_HANDLE), 0, TRUE},
    {IOCTL_SAN_CONNECT, SanConnect, sizeof(SAN_CONNECT), sizeof(SAN_ENDPOINT), TRUE},
    {IOCTL_SAN_POST, SanPost, sizeof(SAN_POST), 0, TRUE},
    {IOCTL_SAN_GET_EVENTS, SanGetEvents, sizeof(SAN_HANDLE), sizeof(SAN_EVENT), FALSE},
    {IOCTL_SAN_WAIT, SanWait, 0, 0, FALSE},
    {IOCTL_SAN_WAKE, SanWake, 0, 0, FALSE},
};

static const CONTROL *FindControl(ULONG Code)
{
    for (ULONG i = 0; i < ARRAYSIZE(Controls); i++) {
        if (Controls[i].Code == Code)
            return &Controls[i];
    }
    return NULL;
}

static NTSTATUS Admit(SAN_SESSION *Session, const CONTROL *Control)
{
    /* A handle can reach another process, in which the session's addresses mean nothing. */
    if (Session->Process != IoGetCurrentProcess())
        return STATUS_ACCESS_DENIED;
    if (Control->Acquires && !InterlockedOr(&Session->Device->IsPresent, 0))
        return STATUS_DEVICE_REMOVED;
    if ((Session->Nic.Adapter == NULL) != (Control->Code == IOCTL_SAN_OPEN))
        return STATUS_INVALID_DEVICE_STATE;
    return STATUS_SUCCESS;
}

static NTSTATUS Run(const CONTROL *Control, SAN_CALL *Call)
{
    SAN_POST input; /* the largest */

    /* The two share the system buffer, and no byte of it may go back as the pool left it. */
    if (Control->InputSize != 0)
        RtlCopyMemory(&input, Call->Output, Control->InputSize);
    if (Control->OutputSize != 0)
        RtlZeroMemory(Call->Output, Control->OutputSize);
    Call->Input = &input;

    KeWaitForSingleObject(&Call->Session->Mutex, Executive, KernelMode, FALSE, NULL);
    NTSTATUS status = Admit(Call->Session, Control);
    if (NT_SUCCESS(status))
        status = Control->Handler(Call);
    KeReleaseMutex(&Call->Session->Mutex, FALSE);
    Call->Input = NULL;
    return status;
}

NTSTATUS SanDeviceControl(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    const IO_STACK_LOCATION *stack = IoGetCurrentIrpStackLocation(Irp);
    const CONTROL *control = FindControl(stack->Parameters.DeviceIoControl.IoControlCode);
    SAN_CALL call = {
        .Session = stack->FileObject != NULL ? stack->FileObject->FsContext : NULL,
        .Irp = Irp,
        .Output = Irp->AssociatedIrp.SystemBuffer,
        .Room = stack->Parameters.DeviceIoControl.OutputBufferLength,
    };

    UNREFERENCED_PARAMETER(DeviceObject);
    if (control == NULL || call.Session == NULL)
        return SanComplete(Irp, STATUS_INVALID_DEVICE_REQUEST, 0);
    if (stack->Parameters.DeviceIoControl.InputBufferLength != control->InputSize)
        return SanComplete(Irp, STATUS_INFO_LENGTH_MISMATCH, 0);
    if (call.Room < control->OutputSize)
        return SanComplete(Irp, STATUS_BUFFER_TOO_SMALL, 0);

    call.Written = control->OutputSize;
    NTSTATUS status = Run(control, &call);
    return status == STATUS_PENDING ? status : SanComplete(Irp, status, call.Written);
}

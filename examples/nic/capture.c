/* Lending the card a caller's buffer: its own pages where the machine allows, or else a copy. */
#include "nic.h"
#include "user_buffer.h"

/* Without an IOMMU this needs physically contiguous pages, which a caller's rarely are. */
static BOOLEAN ShareCallerPages(NIC *Nic)
{
    if (!Nic->HasDmaVersion3 || !NT_SUCCESS(Nic->Dma->DmaOperations->CreateCommonBufferFromMdl(
                                    Nic->Dma, Nic->CaptureMdl, NULL, 0, &Nic->Capture.Logical)))
        return FALSE;
    Nic->Capture.Address = Nic->CallerPages;
    return TRUE;
}

static BOOLEAN CopyCallerPages(NIC *Nic)
{
    NIC_COMMON_BUFFER *copy = &Nic->Capture;

    copy->Address =
        Nic->Dma->DmaOperations->AllocateCommonBuffer(Nic->Dma, copy->Length, &copy->Logical, TRUE);
    if (copy->Address == NULL)
        return FALSE;
    RtlCopyMemory(copy->Address, Nic->CallerPages, copy->Length);
    return TRUE;
}

NTSTATUS NicBeginCapture(NIC *Nic, PVOID UserBuffer, ULONG Length)
{
    PAGED_CODE();
    if (Length == 0 || BYTE_OFFSET(UserBuffer) != 0 || BYTE_OFFSET(Length) != 0)
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status = LockUserBuffer(UserBuffer, Length, &Nic->CaptureMdl);
    if (!NT_SUCCESS(status))
        return status;

    Nic->Capture.Length = Length;
    Nic->CallerPages =
        MmGetSystemAddressForMdlSafe(Nic->CaptureMdl, NormalPagePriority | MdlMappingNoExecute);
    if (Nic->CallerPages == NULL || !(ShareCallerPages(Nic) || CopyCallerPages(Nic))) {
        UnlockUserBuffer(Nic->CaptureMdl);
        return STATUS_INSUFFICIENT_RESOURCES;
    }
    Nic->Registers->CaptureBase = Nic->Capture.Logical.QuadPart;
    Nic->Registers->CaptureLength = Length;
    return STATUS_SUCCESS;
}

VOID NicEndCapture(NIC *Nic)
{
    PAGED_CODE();
    Nic->Registers->CaptureLength = 0;
    if (Nic->Capture.Address != Nic->CallerPages)
        RtlCopyMemory(Nic->CallerPages, Nic->Capture.Address, Nic->Capture.Length);
    NicFreeCommonBuffer(Nic, &Nic->Capture);
    UnlockUserBuffer(Nic->CaptureMdl);
}

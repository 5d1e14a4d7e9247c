/* IoAllocateMdl. It belongs to this floor because it can attach the MDL to an IRP. */
#include "mm/mdl.h"
#include "ke/call.h"
#include "verify/fault.h"

PMDL IoAllocateMdl(PVOID VirtualAddress, ULONG Length, BOOLEAN SecondaryBuffer, BOOLEAN ChargeQuota,
                   PIRP Irp)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (Irp) {
        report(RULE_BAD_POINTER, "%s got %p, which is no IRP", current_routine(), (void *)Irp);
        return NULL;
    }
    if (SecondaryBuffer)
        report(RULE_BAD_ARGUMENT, "%s got SecondaryBuffer TRUE with no IRP", current_routine());
    if (ChargeQuota)
        report(RULE_MDL_CHARGE_QUOTA, "%s got ChargeQuota TRUE", current_routine());
    return fault_injected() ? NULL : mdl_allocate(VirtualAddress, Length);
}

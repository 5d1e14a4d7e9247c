/* IoAllocateMdl. It belongs to this floor because it can attach the MDL to an IRP. */
#include "mm/mdl.h"
#include "io/irp/irp.h"
#include "verify/fault.h"

static PMDL *end_of_chain(PMDL *link)
{
    while (*link) {
        if (!mdl_require(*link))
            return NULL;
        link = &(*link)->Next;
    }
    return link;
}

PMDL IoAllocateMdl(PVOID VirtualAddress, ULONG Length, BOOLEAN SecondaryBuffer, BOOLEAN ChargeQuota,
                   PIRP Irp)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (Irp && !packet_require(Irp))
        return NULL;
    if (SecondaryBuffer && !Irp)
        report(RULE_BAD_ARGUMENT, "%s got SecondaryBuffer TRUE with no IRP", current_routine());
    if (ChargeQuota)
        report(RULE_MDL_CHARGE_QUOTA, "%s got ChargeQuota TRUE", current_routine());

    PMDL mdl = fault_injected() ? NULL : mdl_allocate(VirtualAddress, Length);
    if (!mdl || !Irp)
        return mdl;

    PMDL *link = SecondaryBuffer ? end_of_chain(&Irp->MdlAddress) : &Irp->MdlAddress;
    if (link)
        *link = mdl;
    return mdl;
}

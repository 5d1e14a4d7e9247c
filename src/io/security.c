/* Access checks for the one subject that a machine has: the system. */
#include "io/io.h"
#include "verify/fault.h"

static const struct ledger_kind token_kind = {
    .name = "subject context",
    .release = "SeReleaseSubjectContext",
    .opened = "captured",
    .closed = "released",
};

/* The subject's identities, as the bytes of their SIDs. */
static const struct sid {
    UCHAR revision, count, authority[6];
    ULONG parts[2];
} identities[] = {
    {1, 1, {[5] = 5}, {18}},      /* the system */
    {1, 2, {[5] = 5}, {32, 544}}, /* administrators */
    {1, 1, {[5] = 5}, {11}},      /* authenticated users */
    {1, 1, {[5] = 1}, {0}},       /* everyone */
};

VOID RtlMapGenericMask(PACCESS_MASK AccessMask, const GENERIC_MAPPING *GenericMapping)
{
    KERNEL_CALL(APC_LEVEL);
    if (!REQUIRE_POINTER(AccessMask) || !REQUIRE_POINTER(GenericMapping))
        return;

    ACCESS_MASK mask = *AccessMask;
    *AccessMask = (mask & ~(GENERIC_READ | GENERIC_WRITE | GENERIC_EXECUTE | GENERIC_ALL)) |
                  (mask & GENERIC_READ ? GenericMapping->GenericRead : 0) |
                  (mask & GENERIC_WRITE ? GenericMapping->GenericWrite : 0) |
                  (mask & GENERIC_EXECUTE ? GenericMapping->GenericExecute : 0) |
                  (mask & GENERIC_ALL ? GenericMapping->GenericAll : 0);
}

PGENERIC_MAPPING IoGetFileObjectGenericMapping(void)
{
    static const GENERIC_MAPPING mapping = {FILE_GENERIC_READ, FILE_GENERIC_WRITE,
                                            FILE_GENERIC_EXECUTE, FILE_ALL_ACCESS};

    KERNEL_CALL(APC_LEVEL);
    return (PGENERIC_MAPPING)&mapping;
}

VOID SeCaptureSubjectContext(PSECURITY_SUBJECT_CONTEXT SubjectContext)
{
    KERNEL_CALL(APC_LEVEL);
    if (!REQUIRE_POINTER(SubjectContext))
        return;
    *SubjectContext = (SECURITY_SUBJECT_CONTEXT){
        .PrimaryToken = ledger_create(&token_kind, sizeof(struct ledger_row)),
        .ProcessAuditId = this_process()->id};
    if (!SubjectContext->PrimaryToken)
        stop_exhausted("memory for a subject context");
}

static struct ledger_row *token_of(const SECURITY_SUBJECT_CONTEXT *SubjectContext)
{
    return REQUIRE_POINTER(SubjectContext)
               ? ledger_require(&token_kind, SubjectContext->PrimaryToken)
               : NULL;
}

VOID SeReleaseSubjectContext(PSECURITY_SUBJECT_CONTEXT SubjectContext)
{
    KERNEL_CALL(APC_LEVEL);
    struct ledger_row *token = token_of(SubjectContext);

    if (token)
        ledger_close(token);
}

VOID SeLockSubjectContext(PSECURITY_SUBJECT_CONTEXT SubjectContext)
{
    KERNEL_CALL(APC_LEVEL);
    token_of(SubjectContext);
    KeEnterCriticalRegion();
}

VOID SeUnlockSubjectContext(PSECURITY_SUBJECT_CONTEXT SubjectContext)
{
    KERNEL_CALL(APC_LEVEL);
    token_of(SubjectContext);
    KeLeaveCriticalRegion();
}

BOOLEAN SeTokenIsAdmin(PACCESS_TOKEN Token)
{
    KERNEL_CALL(APC_LEVEL);
    return ledger_require(&token_kind, Token) != NULL;
}

NTSTATUS SeQueryAuthenticationIdToken(PACCESS_TOKEN Token, PLUID AuthenticationId)
{
    KERNEL_CALL(APC_LEVEL);
    if (!ledger_require(&token_kind, Token) || !REQUIRE_POINTER(AuthenticationId))
        return STATUS_INVALID_PARAMETER;
    *AuthenticationId = (LUID)SYSTEM_LUID;
    return STATUS_SUCCESS;
}

static bool applies_to_subject(const ACCESS_ALLOWED_ACE *entry)
{
    if (entry->Header.AceType > ACCESS_DENIED_ACE_TYPE || entry->Header.AceFlags & INHERIT_ONLY_ACE)
        return false;
    for (const struct sid *sid = identities; sid < identities + RTL_NUMBER_OF(identities); sid++) {
        size_t size = offsetof(struct sid, parts) + sid->count * sizeof *sid->parts;

        if (entry->Header.AceSize >= offsetof(ACCESS_ALLOWED_ACE, SidStart) + size &&
            memcmp(&entry->SidStart, sid, size) == 0)
            return true;
    }
    return false;
}

/* The first entry that names a right decides it. */
static NTSTATUS rights_in(const ACL *Dacl, ACCESS_MASK *allowed)
{
    ACCESS_MASK denied = 0;
    size_t at = sizeof *Dacl;

    *allowed = 0;
    if (!REQUIRE_POINTER(Dacl) || !require_pointer(Dacl, Dacl->AclSize, "Dacl"))
        return STATUS_INVALID_ACL;
    for (unsigned i = 0; i < Dacl->AceCount; i++) {
        const ACCESS_ALLOWED_ACE *entry = (const void *)((const char *)Dacl + at);

        if (at + sizeof entry->Header > Dacl->AclSize ||
            (at += entry->Header.AceSize) > Dacl->AclSize) {
            report(RULE_BAD_ARGUMENT, "%s got a DACL whose entries run past its size",
                   current_routine());
            return STATUS_INVALID_ACL;
        }
        if (!applies_to_subject(entry))
            continue;
        if (entry->Header.AceType == ACCESS_DENIED_ACE_TYPE)
            denied |= entry->Mask;
        else
            *allowed |= entry->Mask & ~denied;
    }
    return STATUS_SUCCESS;
}

/* NULL if it has none, which admits everyone. */
static const ACL *dacl_of(const SECURITY_DESCRIPTOR_RELATIVE *descriptor)
{
    if (!(descriptor->Control & SE_DACL_PRESENT))
        return NULL;
    if (!(descriptor->Control & SE_SELF_RELATIVE))
        return ((const SECURITY_DESCRIPTOR *)descriptor)->Dacl;
    return descriptor->Dacl ? (const ACL *)((const char *)descriptor + descriptor->Dacl) : NULL;
}

static NTSTATUS check_access(const SECURITY_DESCRIPTOR_RELATIVE *SecurityDescriptor,
                             KPROCESSOR_MODE mode, ACCESS_MASK all, ACCESS_MASK earlier,
                             ACCESS_MASK *access)
{
    ACCESS_MASK named = *access & ~MAXIMUM_ALLOWED;
    ACCESS_MASK allowed = all | named;

    if (mode != KernelMode) {
        if (!SecurityDescriptor || !REQUIRE_POINTER(SecurityDescriptor))
            return STATUS_ACCESS_DENIED;

        const ACL *dacl = dacl_of(SecurityDescriptor);
        NTSTATUS status = dacl ? rights_in(dacl, &allowed) : STATUS_SUCCESS;
        if (!NT_SUCCESS(status))
            return status;
    }
    *access = earlier | (*access & MAXIMUM_ALLOWED ? allowed : named);
    return named & ~(allowed | earlier) || (!*access && mode != KernelMode) ? STATUS_ACCESS_DENIED
                                                                            : STATUS_SUCCESS;
}

BOOLEAN SeAccessCheck(PSECURITY_DESCRIPTOR SecurityDescriptor,
                      PSECURITY_SUBJECT_CONTEXT SubjectSecurityContext,
                      BOOLEAN SubjectContextLocked, ACCESS_MASK DesiredAccess,
                      ACCESS_MASK PreviouslyGrantedAccess, PPRIVILEGE_SET *Privileges,
                      PGENERIC_MAPPING GenericMapping, KPROCESSOR_MODE AccessMode,
                      PACCESS_MASK GrantedAccess, PNTSTATUS AccessStatus)
{
    KERNEL_CALL(APC_LEVEL);
    (void)SubjectContextLocked;
    if (!REQUIRE_POINTER(GrantedAccess) || !REQUIRE_POINTER(AccessStatus))
        return FALSE;
    if (Privileges && REQUIRE_POINTER(Privileges))
        *Privileges = NULL;

    /* The injected failure stands for a caller with fewer rights. */
    if (!token_of(SubjectSecurityContext) || !REQUIRE_POINTER(GenericMapping) ||
        (AccessMode != KernelMode && fault_injected()))
        *AccessStatus = STATUS_ACCESS_DENIED;
    else
        *AccessStatus = check_access(SecurityDescriptor, AccessMode, GenericMapping->GenericAll,
                                     PreviouslyGrantedAccess, &DesiredAccess);
    *GrantedAccess = NT_SUCCESS(*AccessStatus) ? DesiredAccess : 0;
    return NT_SUCCESS(*AccessStatus);
}

/* Subject contexts, and checking a security descriptor against one. */
#include "ke/call.h"
#include "ke/object/process.h"

enum {
    ACE_ALLOWS = 0,
    ACE_DENIES = 1,
    ACE_INHERIT_ONLY = 0x8,
    SID_HEADER_SIZE = 8,
};

struct access_entry {
    UCHAR type, flags;
    USHORT size;
    ACCESS_MASK mask;
    UCHAR sid[];
};

struct subject {
    struct ledger_row row;
    bool is_system;
};

static const struct ledger_kind subject_kind = {
    .name = "subject context",
    .release = "SeReleaseSubjectContext",
    .opened = "captured",
    .closed = "released",
};

VOID SeCaptureSubjectContext(PSECURITY_SUBJECT_CONTEXT SubjectContext)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    if (!REQUIRE_POINTER(SubjectContext))
        return;

    struct subject *subject = ledger_create(&subject_kind, sizeof *subject);
    if (subject)
        subject->is_system = object_body(&this_process()->object) == PsInitialSystemProcess;
    *SubjectContext =
        (SECURITY_SUBJECT_CONTEXT){.PrimaryToken = subject, .ProcessAuditId = this_process()->id};
}

/* A context has no token if the host had no memory for one. */
static struct subject *subject_of(const SECURITY_SUBJECT_CONTEXT *context)
{
    return context->PrimaryToken ? ledger_require(&subject_kind, context->PrimaryToken) : NULL;
}

VOID SeReleaseSubjectContext(PSECURITY_SUBJECT_CONTEXT SubjectContext)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct subject *subject = REQUIRE_POINTER(SubjectContext) ? subject_of(SubjectContext) : NULL;

    if (subject)
        ledger_close(&subject->row);
}

/* A SID has a revision, a count, an authority of 6 bytes, and that count of 32-bit numbers. */
static bool is_member(const struct subject *subject, const UCHAR *sid, size_t room)
{
    static const struct {
        UCHAR sid[16];
        bool has_system, has_application;
    } groups[] = {
        {{1, 1, 0, 0, 0, 0, 0, 1, 0}, true, true},                     /* Everyone */
        {{1, 1, 0, 0, 0, 0, 0, 5, 11}, true, true},                    /* Authenticated Users */
        {{1, 2, 0, 0, 0, 0, 0, 5, 32, 0, 0, 0, 0x20, 2}, true, true},  /* Administrators */
        {{1, 2, 0, 0, 0, 0, 0, 5, 32, 0, 0, 0, 0x21, 2}, false, true}, /* Users */
        {{1, 1, 0, 0, 0, 0, 0, 5, 4}, false, true},                    /* Interactive */
        {{1, 1, 0, 0, 0, 0, 0, 5, 18}, true, false},                   /* LocalSystem */
    };

    for (size_t i = 0; i < ARRAYSIZE(groups); i++) {
        size_t size = SID_HEADER_SIZE + groups[i].sid[1] * sizeof(ULONG);

        if (size <= room && memcmp(groups[i].sid, sid, size) == 0)
            return subject->is_system ? groups[i].has_system : groups[i].has_application;
    }
    return false;
}

static ACCESS_MASK mapped(ACCESS_MASK access, const GENERIC_MAPPING *mapping)
{
    return (access & ~(GENERIC_READ | GENERIC_WRITE | GENERIC_EXECUTE | GENERIC_ALL)) |
           (access & GENERIC_READ ? mapping->GenericRead : 0) |
           (access & GENERIC_WRITE ? mapping->GenericWrite : 0) |
           (access & GENERIC_EXECUTE ? mapping->GenericExecute : 0) |
           (access & GENERIC_ALL ? mapping->GenericAll : 0);
}

/* NULL if there is none, which admits everyone. */
static const ACL *dacl_of(const void *descriptor)
{
    const SECURITY_DESCRIPTOR_RELATIVE *relative = descriptor;

    if (!(relative->Control & SE_DACL_PRESENT))
        return NULL;
    if (!(relative->Control & SE_SELF_RELATIVE))
        return ((const SECURITY_DESCRIPTOR *)descriptor)->Dacl;
    return relative->Dacl ? (const ACL *)((const char *)descriptor + relative->Dacl) : NULL;
}

/* For each right, the first entry that names it and the subject decides. */
static ACCESS_MASK allowed_by(const ACL *dacl, const struct subject *subject)
{
    ACCESS_MASK allowed = 0, denied = 0;
    size_t offset = sizeof *dacl;

    for (USHORT i = 0; i < dacl->AceCount && offset + sizeof(struct access_entry) <= dacl->AclSize;
         i++) {
        const struct access_entry *entry = (const void *)((const char *)dacl + offset);

        if (entry->size < sizeof *entry || (offset += entry->size) > dacl->AclSize)
            break;
        if (entry->flags & ACE_INHERIT_ONLY ||
            !is_member(subject, entry->sid, entry->size - sizeof *entry))
            continue;
        if (entry->type == ACE_ALLOWS)
            allowed |= entry->mask & ~denied;
        else if (entry->type == ACE_DENIES)
            denied |= entry->mask;
    }
    return allowed;
}

BOOLEAN SeAccessCheck(PSECURITY_DESCRIPTOR SecurityDescriptor,
                      PSECURITY_SUBJECT_CONTEXT SubjectSecurityContext,
                      BOOLEAN SubjectContextLocked, ACCESS_MASK DesiredAccess,
                      ACCESS_MASK PreviouslyGrantedAccess, PPRIVILEGE_SET *Privileges,
                      PGENERIC_MAPPING GenericMapping, KPROCESSOR_MODE AccessMode,
                      PACCESS_MASK GrantedAccess, PNTSTATUS AccessStatus)
{
    UNREFERENCED_PARAMETER(SubjectContextLocked); /* no token ever changes */
    KERNEL_CALL(PASSIVE_LEVEL);
    if (!REQUIRE_POINTER(SubjectSecurityContext) || !REQUIRE_POINTER(GenericMapping) ||
        !REQUIRE_POINTER(GrantedAccess) || !REQUIRE_POINTER(AccessStatus))
        return FALSE;

    const struct subject *subject = subject_of(SubjectSecurityContext);
    ACCESS_MASK wanted = mapped(DesiredAccess, GenericMapping) & ~MAXIMUM_ALLOWED;
    ACCESS_MASK allowed = GenericMapping->GenericAll | wanted;
    if (AccessMode != KernelMode && (!subject || !SecurityDescriptor))
        allowed = 0;
    else if (AccessMode != KernelMode && dacl_of(SecurityDescriptor))
        allowed = allowed_by(dacl_of(SecurityDescriptor), subject);

    ACCESS_MASK granted =
        PreviouslyGrantedAccess | (DesiredAccess & MAXIMUM_ALLOWED ? allowed : wanted & allowed);
    bool is_granted = (granted || AccessMode == KernelMode) && !(wanted & ~granted);
    if (Privileges)
        *Privileges = NULL;
    *GrantedAccess = is_granted ? granted : 0;
    *AccessStatus = is_granted ? STATUS_SUCCESS : STATUS_ACCESS_DENIED;
    return is_granted;
}

PGENERIC_MAPPING IoGetFileObjectGenericMapping(void)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    static GENERIC_MAPPING mapping = {FILE_GENERIC_READ, FILE_GENERIC_WRITE, 0x1200A0,
                                      FILE_ALL_ACCESS};

    return &mapping;
}

#include "ndis/header.h"

#include "ke/call.h"

bool header_require(const void *structure, const struct versioned_type *type)
{
    const NDIS_OBJECT_HEADER *header = structure;

    if (!require_pointer(header, sizeof *header, type->name))
        return false;

    USHORT size = header->Revision <= MOST_REVISIONS ? type->sizes[header->Revision] : 0;
    if (header->Type != type->type)
        report(RULE_NDIS_BAD_PARAMETERS, "%s has Header.Type 0x%02X, but needs 0x%02X", type->name,
               header->Type, type->type);
    else if (size == 0)
        report(RULE_NDIS_BAD_PARAMETERS, "%s has the unknown Header.Revision %u", type->name,
               header->Revision);
    else if (header->Size < size)
        report(RULE_NDIS_BAD_PARAMETERS, "%s has Header.Size %u, but revision %u needs %u",
               type->name, header->Size, header->Revision, size);
    else
        return require_pointer(structure, size, type->name);
    return false;
}

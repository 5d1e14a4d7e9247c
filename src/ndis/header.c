#include "ndis/header.h"

#include <string.h>

#include "ke/call.h"

bool header_require(const void *structure, const struct ndis_versioned_type *type)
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

bool header_read(void *copy, size_t size, const void *structure,
                 const struct ndis_versioned_type *type)
{
    if (!header_require(structure, type))
        return false;
    memset(copy, 0, size);
    memcpy(copy, structure, type->sizes[((const NDIS_OBJECT_HEADER *)structure)->Revision]);
    return true;
}

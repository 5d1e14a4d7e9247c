#include "ndis/queues/provider.h"

static _Thread_local bool is_running;

static bool serves(const struct ndis_client *client, struct ndis_owner_id owner)
{
    return client && client->provider.AllocateSharedMemoryHandler &&
           (!owner.vport ||
            (client->provider.Flags & NDIS_SHARED_MEMORY_PROVIDER_CHAR_SUPPORTS_PF_VPORTS));
}

struct ndis_memory_provider provider_for(const struct ndis_adapter *adapter,
                                         struct ndis_owner_id owner)
{
    bool is_protocols = !is_default_owner(owner);
    const struct ndis_client *const candidates[] = {
        is_protocols ? &adapter->binding->client : NULL,
        is_protocols ? ndis_protocol() : NULL,
        adapter->driver ? &adapter->driver->client : NULL,
    };

    for (size_t i = 0; !is_running && i < RTL_NUMBER_OF(candidates); i++) {
        if (serves(candidates[i], owner))
            return (struct ndis_memory_provider){candidates[i]->provider};
    }
    return (struct ndis_memory_provider){0};
}

bool provider_is_running(void)
{
    return is_running;
}

static NDIS_STATUS call_allocate(const struct ndis_memory_provider *provider,
                                 PNDIS_SHARED_MEMORY_PARAMETERS parameters, PNDIS_HANDLE context)
{
    ALLOCATE_SHARED_MEMORY_HANDLER handler = provider->handlers.AllocateSharedMemoryHandler;
    DRIVER_CALLBACK("NetAllocateSharedMemory", handler);

    is_running = true;
    NDIS_STATUS status = handler(provider->handlers.ProviderContext, parameters, context);
    is_running = false;
    return status;
}

void provider_free(const struct ndis_memory_provider *provider, NDIS_HANDLE context)
{
    DRIVER_CALLBACK("NetFreeSharedMemory", provider->handlers.FreeSharedMemoryHandler);
    provider->handlers.FreeSharedMemoryHandler(provider->handlers.ProviderContext, context);
}

/* What is wrong with the list that was `asked` for, or NULL. */
static const char *fault_of_list(const NDIS_SHARED_MEMORY_PARAMETERS *asked)
{
    const SCATTER_GATHER_LIST *list = asked->SGListBuffer;
    uint64_t length = 0;

    if (!list)
        return NULL;
    if (asked->SGListBufferLength < list_size(0) ||
        asked->SGListBufferLength < list_size(list->NumberOfElements))
        return "its list does not fit SGListBuffer";
    for (ULONG i = 0; i < list->NumberOfElements; i++)
        length += list->Elements[i].Length;
    if (length < asked->Length)
        return "its list describes fewer than Length bytes";
    if ((asked->Flags & NDIS_SHARED_MEM_PARAMETERS_CONTIGUOUS) && list->NumberOfElements > 1)
        return "its list has several elements for a contiguous block";
    return NULL;
}

static bool is_documented_failure(NDIS_STATUS status)
{
    return status == NDIS_STATUS_RESOURCES || status == NDIS_STATUS_INVALID_PARAMETER ||
           status == NDIS_STATUS_FAILURE;
}

NDIS_STATUS provider_allocate(const struct ndis_memory_provider *provider,
                              PNDIS_SHARED_MEMORY_PARAMETERS parameters, PNDIS_HANDLE context)
{
    const void *handler = provider->handlers.AllocateSharedMemoryHandler;
    NDIS_SHARED_MEMORY_PARAMETERS asked = {0};

    memcpy(&asked, parameters, NDIS_SIZEOF_SHARED_MEMORY_PARAMETERS_REVISION_1);

    NDIS_STATUS status = call_allocate(provider, parameters, context);
    if (is_documented_failure(status))
        return status;
    if (status != NDIS_STATUS_SUCCESS) {
        report_handler(
            RULE_NDIS_BAD_PROVIDER, handler,
            "NetAllocateSharedMemory returned 0x%08X, which is none of its four statuses", status);
        return NDIS_STATUS_FAILURE;
    }

    const char *fault =
        parameters->VirtualAddress && is_live_memory(parameters->VirtualAddress, asked.Length)
            ? fault_of_list(&asked)
            : "its VirtualAddress does not lead to Length bytes of memory";
    if (!fault)
        return NDIS_STATUS_SUCCESS;
    report_handler(RULE_NDIS_BAD_PROVIDER, handler, "NetAllocateSharedMemory succeeded, but %s",
                   fault);
    provider_free(provider, *context);
    return NDIS_STATUS_FAILURE;
}

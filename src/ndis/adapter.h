/* A network adapter. The memory lock guards this whole floor; no miniport is called under it. */
#pragma once

#include "dma/shared_block.h"
#include "ke/work/worker.h"
#include "ndis/driver.h"
#include "ndis/indications.h"
#include "ndis/operation.h"
#include "ndis/owner.h"

enum ndis_adapter_state {
    ADAPTER_HALTED,
    ADAPTER_INITIALISING,
    ADAPTER_PAUSED,
    ADAPTER_RESTARTING,
    ADAPTER_RUNNING,
    ADAPTER_PAUSING,
    ADAPTER_HALTING,
    ADAPTER_SHUTTING_DOWN,
    ADAPTER_SHUT_DOWN,
};

enum {
    NDIS_MOST_OIDS = 512
};

/* What the miniport has said with NdisMSetMiniportAttributes, since it was last initialised. */
struct ndis_adapter_attributes {
    NDIS_MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES registration;
    NDIS_MINIPORT_ADAPTER_GENERAL_ATTRIBUTES general; /* with its pointers cleared */
    NDIS_OFFLOAD offload;          /* what is on now; zero if the miniport has not said */
    NDIS_OID oids[NDIS_MOST_OIDS]; /* the first of SupportedOidList */
    size_t oid_count;
    bool manages_power;
    ULONG queues; /* beside the default one, as are the VPorts */
    ULONG vports;
    bool is_sriov;
    bool has_ndk;
};

/* Its address is its NDIS_HANDLE, and the ledger's owner of all that must end by the halt. */
struct ndis_adapter {
    struct ndis_client client;
    struct machine_device *device;
    struct miniport_driver *driver; /* NULL for a bare adapter, which has no miniport */
    struct ndis_binding *binding;   /* the test's */
    struct ndis_binding *upper;     /* a protocol driver's, while it is open */
    atomic_uint upper_calls;        /* indications that are on their way to it */
    PDEVICE_OBJECT fdo, next_lower;
    PCM_RESOURCE_LIST raw_resources, resources;
    NDIS_HANDLE add_device_context;
    struct ndis_adapter_attributes attributes;

    _Atomic enum ndis_adapter_state state;
    struct ndis_turn changing; /* held over each change of state */
    struct ndis_operation pause, restart, reset;
    bool addressing_reset;
    struct ke_work reset_later;
    bool is_asleep, is_powered_down, resumes_running;
    atomic_bool has_failed;           /* the miniport has asked to be removed */
    struct ndis_interrupt *interrupt; /* the latest, while it is registered */

    struct ndis_turn requesting; /* a miniport gets one ordinary OID request at a time */
    ULONG packet_filter;
    struct ndis_memory_owner default_queue; /* the first of the list of owners */
    struct ndis_receive_filter *filters;

    struct ndis_dma *dma;
    bool was_warned_of_dma;
    atomic_uint allocations_pending;

    struct ndis_send *sends;
    atomic_uint sends_pending;
    NDIS_STATUS send_status;   /* the first failure since the test last asked */
    struct ndis_frame *frames; /* copies, for the test to take */
    size_t frame_count;
    const struct stack *indicated_at; /* the latest of them */
    struct ndis_held_list *held;      /* indicated, and not yet returned */
    atomic_bool holds_frames;
    struct ke_deferred return_later;
    uint64_t return_by; /* when the held lists go back, waited for or not; or 0 */
    atomic_uint returns_running;
    struct ndis_status *statuses;

    bool ndk_enabled;
    atomic_uint ndk_adapters;
};

extern const struct ledger_kind ndis_adapter_kind;

/* NULL if the device has a miniport already, or the host is out of memory. */
struct ndis_adapter *ndis_adapter_create(struct machine_device *device,
                                         struct miniport_driver *driver);
void ndis_adapter_end(struct ndis_adapter *adapter);

/* The device's miniport, else its bare adapter if it has been given one, else NULL. */
struct ndis_adapter *ndis_adapter_on(const struct machine_device *device);

/* Each of those in turn, from NULL to NULL. */
struct ndis_adapter *ndis_adapter_next(const struct ndis_adapter *previous);

/* NULL, and a finding, unless `handle` is a live adapter's; for the second, one not halted. */
struct ndis_adapter *ndis_adapter_require(NDIS_HANDLE handle);
struct ndis_adapter *ndis_adapter_require_active(NDIS_HANDLE handle);

/* Whether it has been initialised, and takes requests. */
static inline bool adapter_is_up(const struct ndis_adapter *adapter)
{
    enum ndis_adapter_state state = adapter->state;

    return state >= ADAPTER_PAUSED && state <= ADAPTER_PAUSING;
}

/* The VPort with this number if the adapter has SR-IOV, and otherwise the queue. */
static inline struct ndis_owner_id owner_numbered(const struct ndis_adapter *adapter, ULONG number)
{
    return adapter->attributes.is_sriov ? (struct ndis_owner_id){.vport = number}
                                        : (struct ndis_owner_id){.queue = number};
}

/* `upper`, which stays open until count_down(&adapter->upper_calls); or NULL. */
struct ndis_binding *adapter_hold_upper(struct ndis_adapter *adapter);

void report_wrong_state(const struct ndis_adapter *adapter);

/* A warning unless the miniport is being initialised. */
void expect_initialising(const struct ndis_adapter *adapter);

static inline bool has_attribute(const struct ndis_adapter *adapter, ULONG flag)
{
    return adapter->attributes.registration.AttributeFlags & flag;
}

static inline NDIS_HANDLE context_of(const struct ndis_adapter *adapter)
{
    return adapter->attributes.registration.MiniportAdapterContext;
}

static inline const NDIS_MINIPORT_DRIVER_CHARACTERISTICS *
handlers_of(const struct ndis_adapter *adapter)
{
    return &adapter->driver->handlers;
}

static inline PDRIVER_OBJECT driver_object_of(const struct ndis_adapter *adapter)
{
    return adapter->driver ? adapter->driver->object : NULL;
}

/* The ledger's owner for what a miniport must give up before it halts. */
static inline const void *halt_owner(const struct ndis_adapter *adapter)
{
    return adapter->driver ? adapter : ledger_owner;
}

/* Marks the rest of the block as a call to one of the miniport's routines. */
#define MINIPORT_ROUTINE(adapter, what, routine)                                                   \
    DRIVER_ROUTINE(driver_object_of(adapter), what, routine)

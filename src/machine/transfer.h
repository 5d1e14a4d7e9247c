/* A device's access to memory, as transfer.c judges it and transfer_report.c explains it. */
#pragma once

#include "machine/device.h"
#include "verify/ledger.h"

enum bus_refusal {
    NOT_REFUSED,
    REFUSED_OUT_OF_REACH,
    REFUSED_UNMAPPED,
    REFUSED_NOT_RESIDENT,
    REFUSED_NO_BLOCK, /* the page is in use, but these bytes of it are not */
    REFUSED_RUN_OFF,  /* the access began well, and left its memory at the end of a page */
    REFUSED_OVERRUN,
    REFUSED_DIRECTION,
    REFUSED_TOO_EARLY, /* by a bus's IOMMU, though it is allowed by the time that it is judged */
};

struct bus_transfer {
    const struct machine_device *device;
    enum device_access access;
    uint64_t start;
    size_t length;
    const struct device_refusal *refused; /* NULL unless it is judged after the event */

    /* The page being looked at, and the mapping that it belongs to, if they are known. */
    uint64_t address;
    struct machine_page *page;
    const struct device_mapping *mapping;
    const struct ledger_row *block; /* the one that it missed, for REFUSED_NO_BLOCK */
};

/* Without remapping: the device's mappings of `page` that touch `part`, one after the other. */
const struct hold_link *next_mapped(const struct machine_device *device,
                                    const struct machine_page *page, struct page_part part,
                                    const struct hold_link *after);

void transfer_report(const struct bus_transfer *transfer, enum bus_refusal refusal);

/* A device's access to memory, as transfer.c judges it and transfer_report.c explains it. */
#pragma once

#include "machine/device.h"

enum refusal {
    NOT_REFUSED,
    REFUSED_OUT_OF_REACH,
    REFUSED_UNMAPPED,
    REFUSED_NOT_RESIDENT,
    REFUSED_OVERRUN,
    REFUSED_DIRECTION,
};

struct bus_transfer {
    const struct device *device;
    enum device_access access;
    uint64_t start;
    size_t length;

    /* The page being looked at, and the mapping that it belongs to, if they are known. */
    uint64_t address;
    struct page *page;
    const struct mapping *mapping;
};

void transfer_report(const struct bus_transfer *transfer, enum refusal refusal);

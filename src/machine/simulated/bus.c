/* A PCI bus whose devices are a test's callbacks. */
#include <string.h>
#include <sys/mman.h>

#include "base/scope.h"
#include "machine/simulated/simulated.h"
#include "verify/ledger.h"

enum {
    SHORTEST_BAR = 16,
    MSI_OFFSET = PCI_COMMON_HDR_LENGTH,
    MSI_64_BIT = 0x80
};

struct slot {
    bool has_model;
    struct pinion_model model;
    void *context;
    struct bus_resources resources;
    char *memory[BUS_BARS];
    bus_interrupt_handler *handler;
    union {
        PCI_COMMON_HEADER header;
        uint8_t bytes[BUS_CONFIG_SIZE];
    } config;
};

static pthread_mutex_t config_lock = PTHREAD_MUTEX_INITIALIZER;
static struct slot slots[SETTINGS_MAX_DEVICES];

static struct bus_resources get_resources(const struct machine_device *device)
{
    LOCKED(&config_lock);
    return slots[device->index].resources;
}

static void read_config(const struct machine_device *device, uint32_t offset, void *to,
                        uint32_t length)
{
    const struct slot *slot = &slots[device->index];

    mutex_lock(&config_lock);
    memcpy(to, slot->config.bytes + offset, length);
    pthread_mutex_unlock(&config_lock);

    OWNED_BY(NULL);
    if (slot->model.read_config)
        slot->model.read_config(slot->context, offset, to, length);
}

static bool is_writable(uint32_t offset)
{
    return offset / 2 == offsetof(PCI_COMMON_HEADER, Command) / 2 ||
           offset == offsetof(PCI_COMMON_HEADER, CacheLineSize) ||
           offset == offsetof(PCI_COMMON_HEADER, LatencyTimer) || offset >= PCI_COMMON_HDR_LENGTH;
}

static void write_config(const struct machine_device *device, uint32_t offset, const void *from,
                         uint32_t length)
{
    struct slot *slot = &slots[device->index];

    mutex_lock(&config_lock);
    for (uint32_t i = 0; i < length; i++) {
        if (is_writable(offset + i))
            slot->config.bytes[offset + i] = ((const uint8_t *)from)[i];
    }
    pthread_mutex_unlock(&config_lock);

    OWNED_BY(NULL);
    if (slot->model.write_config)
        slot->model.write_config(slot->context, offset, from, length);
}

static bool map_bar(const struct machine_device *device, unsigned bar, uint32_t offset,
                    size_t length, void *at)
{
    char *memory = slots[device->index].memory[bar];

    /* An old length of 0 makes a second mapping of shared memory. */
    return !memory || mremap(memory + offset, 0, length, MREMAP_MAYMOVE | MREMAP_FIXED, at) == at;
}

static uint64_t read_register(const struct machine_device *device, unsigned bar, uint32_t offset,
                              unsigned width)
{
    const struct slot *slot = &slots[device->index];
    uint64_t value = 0;

    OWNED_BY(NULL);
    if (slot->memory[bar])
        memcpy(&value, slot->memory[bar] + offset, width);
    else
        value = slot->model.read(slot->context, bar, offset, width);
    return value;
}

static void write_register(const struct machine_device *device, unsigned bar, uint32_t offset,
                           unsigned width, uint64_t value)
{
    const struct slot *slot = &slots[device->index];

    OWNED_BY(NULL);
    if (slot->memory[bar])
        memcpy(slot->memory[bar] + offset, &value, width);
    else
        slot->model.write(slot->context, bar, offset, width, value);
}

static bool open_slot(struct machine_device *device, struct settings *settings,
                      struct settings_error *error)
{
    (void)settings;
    (void)error;
    slots[device->index] = (struct slot){0};
    return true;
}

static void start_slot(const struct machine_device *device, bus_interrupt_handler *handler)
{
    slots[device->index].handler = handler;
}

static void free_memory(struct slot *slot)
{
    for (unsigned bar = 0; bar < BUS_BARS; bar++) {
        if (slot->memory[bar])
            munmap(slot->memory[bar], slot->resources.bars[bar].length);
        slot->memory[bar] = NULL;
    }
}

static void close_slot(const struct machine_device *device)
{
    free_memory(&slots[device->index]);
}

/* A model lowers its line and ends its threads itself, and each of its accesses is judged. */
static void leave_to_model(const struct machine_device *device)
{
    (void)device;
}

const struct bus simulated_bus = {
    .open = open_slot,
    .close = close_slot,
    .resources = get_resources,
    .read_config = read_config,
    .write_config = write_config,
    .map_bar = map_bar,
    .read = read_register,
    .write = write_register,
    .line_served = leave_to_model,
    .stop_mastering = leave_to_model,
    .start = start_slot,
    .stop = leave_to_model,
};

static const char *place_bar(struct slot *slot, unsigned bar)
{
    const struct pinion_bar *wanted = &slot->model.bars[bar];

    if (wanted->length < SHORTEST_BAR || wanted->length & (wanted->length - 1))
        return "a BAR's length is not a power of two from 16 up";
    if (!wanted->is_memory && !(slot->model.read && slot->model.write))
        return "a BAR that is not plain memory needs both `read` and `write`";

    uint64_t start = bus_place_bar(wanted->length, false);
    if (!start)
        return "the BARs do not fit between 3 GiB and 4 GiB";
    if (wanted->is_memory) {
        void *memory =
            mmap(NULL, wanted->length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

        if (memory == MAP_FAILED)
            return "the host has no memory for a BAR";
        slot->memory[bar] = memory;
    }
    slot->resources.bars[bar] = (struct bus_bar){start, wanted->length};
    slot->config.header.u.type0.BaseAddresses[bar] = (ULONG)start;
    return NULL;
}

static void fill_config(struct slot *slot)
{
    const struct pinion_model *model = &slot->model;
    PCI_COMMON_HEADER *header = &slot->config.header;

    header->VendorID = model->vendor_id;
    header->DeviceID = model->device_id;
    header->RevisionID = model->revision;
    header->ProgIf = (UCHAR)model->class_code;
    header->SubClass = (UCHAR)(model->class_code >> 8);
    header->BaseClass = (UCHAR)(model->class_code >> 16);
    header->u.type0.SubVendorID = model->subsystem_vendor_id;
    header->u.type0.SubSystemID = model->subsystem_id;
    header->u.type0.InterruptPin = !model->messages;
    if (!model->messages)
        return;
    header->Status = PCI_STATUS_CAPABILITIES_LIST;
    header->u.type0.CapabilitiesPtr = MSI_OFFSET;
    slot->config.bytes[MSI_OFFSET] = PCI_CAPABILITY_ID_MSI;
    slot->config.bytes[MSI_OFFSET + 2] =
        (uint8_t)(MSI_64_BIT | (31 - __builtin_clz(2 * model->messages - 1)) << 1);
}

const char *simulated_attach(const struct machine_device *device, const struct pinion_model *model,
                             void *context)
{
    struct slot *slot = &slots[device->index];
    struct slot filled = {true, *model, context, .handler = slot->handler};
    const char *cause = NULL;

    LOCKED(&config_lock);
    if (slot->has_model)
        return "the device has a model already";
    if (model->messages > PINION_MAX_MESSAGES)
        return "it has more messages than PINION_MAX_MESSAGES";
    for (unsigned bar = 0; bar < BUS_BARS && !cause; bar++)
        cause = model->bars[bar].length ? place_bar(&filled, bar) : NULL;
    if (cause) {
        free_memory(&filled);
        return cause;
    }
    filled.resources.has_line = !model->messages;
    filled.resources.messages = model->messages;
    fill_config(&filled);
    *slot = filled;
    return NULL;
}

void simulated_interrupt(const struct machine_device *device, unsigned message, bool asserted)
{
    slots[device->index].handler(device, message, asserted);
}

/* What firmware and Windows do for a PCI function: size and place its BARs, and aim its messages.
 */
#include <inttypes.h>
#include <linux/pci_regs.h>

#include "machine/qemu/function.h"

/* The q35 chipset. */
enum {
    CONFIG_ADDRESS_PORT = 0xCF8,
    RESET_PORT = 0xCF9,
    CONFIG_DATA_PORT = 0xCFC,
    HARD_RESET = 6,
    MOST_RESET_CHECKS = 1000
};
#define CONFIG_WINDOW_REGISTER 0x80000060U
#define CONFIG_WINDOW          0xB0000000U
#define FUNCTION_CONFIG        (CONFIG_WINDOW + (QEMU_SLOT << 15))

/* For a processor that QEMU does not have, so its own sleeps on. The trace shows the data. */
#define MESSAGE_ADDRESS 0xFEE7F000U

static uint32_t get(struct qemu_function *function, uint32_t offset, unsigned width)
{
    return (uint32_t)qemu_read(function, false, FUNCTION_CONFIG + offset, width);
}

static void put(struct qemu_function *function, uint32_t offset, unsigned width, uint32_t value)
{
    if (offset == PCI_COMMAND)
        function->command = (uint16_t)(width == 1 ? (function->command & 0xFF00) | value : value);
    qemu_write(function, false, FUNCTION_CONFIG + offset, width, value);
}

void pci_move_config(struct qemu_function *function, bool write, uint32_t offset, void *bytes,
                     uint32_t length)
{
    for (uint32_t done = 0, width; done < length; done += width) {
        uint32_t value = 0;

        for (width = 4; (offset + done) % width || width > length - done;)
            width /= 2;
        if (write) {
            memcpy(&value, (char *)bytes + done, width);
            put(function, offset + done, width, value);
        } else {
            value = get(function, offset + done, width);
            memcpy((char *)bytes + done, &value, width);
        }
    }
}

static void open_config_window(struct qemu_function *function)
{
    qemu_write(function, true, CONFIG_ADDRESS_PORT, 4, CONFIG_WINDOW_REGISTER);
    qemu_write(function, true, CONFIG_DATA_PORT, 4, CONFIG_WINDOW | 1);
}

/* The bits of a BAR's register that can be set. */
static uint32_t probe(struct qemu_function *function, unsigned index)
{
    put(function, PCI_BASE_ADDRESS_0 + 4 * index, 4, UINT32_MAX);
    return get(function, PCI_BASE_ADDRESS_0 + 4 * index, 4);
}

static struct bus_bar size_bar(struct qemu_function *function, unsigned index)
{
    uint64_t bits = probe(function, index);
    struct bus_bar bar = {.is_ports = bits & PCI_BASE_ADDRESS_SPACE_IO};

    if (!bar.is_ports) {
        bar.is_64_bit = bits & PCI_BASE_ADDRESS_MEM_TYPE_64;
        bar.is_prefetchable = bits & PCI_BASE_ADDRESS_MEM_PREFETCH;
    }
    if (bar.is_64_bit)
        bits |= (uint64_t)probe(function, index + 1) << 32;
    bits &= bar.is_ports ? PCI_BASE_ADDRESS_IO_MASK : PCI_BASE_ADDRESS_MEM_MASK;
    bar.length = bits & -bits;
    return bar;
}

static void discover_interrupts(struct qemu_function *function)
{
    struct bus_resources *has = &function->resources;
    unsigned offered = 0;

    function->msi = bus_find_capability(function->device, PCI_CAP_ID_MSI);
    function->msi_x = bus_find_capability(function->device, PCI_CAP_ID_MSIX);
    if (function->msi_x)
        offered = has->table_size =
            (get(function, function->msi_x + PCI_MSIX_FLAGS, 2) & PCI_MSIX_FLAGS_QSIZE) + 1;
    else if (function->msi)
        offered =
            1U << ((get(function, function->msi + PCI_MSI_FLAGS, 2) & PCI_MSI_FLAGS_QMASK) >> 1);
    has->has_pin = get(function, PCI_INTERRUPT_PIN, 1);
    bus_grant_interrupts(has, offered, function->device->settings);
    /* MSI comes only in powers of two. */
    if (!function->msi_x && has->messages)
        has->messages = 1U << (31 - __builtin_clz(has->messages));
}

void pci_discover(struct qemu_function *function)
{
    qemu_ask(function, "irq_intercept_in ioapic");
    open_config_window(function);
    if (get(function, PCI_VENDOR_ID, 2) == PCI_INVALID_VENDORID ||
        (get(function, PCI_HEADER_TYPE, 1) & PCI_HEADER_TYPE_MASK) != PCI_HEADER_TYPE_NORMAL)
        qemu_fail(function, "is no ordinary PCI function");
    for (unsigned index = 0; index < BUS_BARS && function->process; index++) {
        struct bus_bar *bar = &function->resources.bars[index];

        *bar = size_bar(function, index);
        if (bar->length && !bus_place_bar(bar))
            qemu_fail(function, "has a BAR of %" PRIu64 " bytes, for which there is no room",
                      bar->length);
        index += bar->is_64_bit;
    }
    if (function->process)
        discover_interrupts(function);
}

/* Each entry sends its own number. The I/O manager knows which message that stands for. */
static void enable_msi_x(struct qemu_function *function)
{
    uint32_t place = get(function, function->msi_x + PCI_MSIX_TABLE, 4);
    const struct bus_bar *bar = &function->resources.bars[(place & PCI_MSIX_TABLE_BIR) % BUS_BARS];
    uint64_t table = bar->start + (place & PCI_MSIX_TABLE_OFFSET);

    put(function, PCI_COMMAND, 2, PCI_COMMAND_MEMORY);
    put(function, function->msi_x + PCI_MSIX_FLAGS, 2, PCI_MSIX_FLAGS_ENABLE);
    for (uint64_t entry = 0; entry < function->resources.table_size; entry++) {
        qemu_write(function, false, table + entry * PCI_MSIX_ENTRY_SIZE, 8, MESSAGE_ADDRESS);
        qemu_write(function, false, table + entry * PCI_MSIX_ENTRY_SIZE + PCI_MSIX_ENTRY_DATA, 8,
                   entry);
    }
    put(function, PCI_COMMAND, 2, 0);
}

static void enable_msi(struct qemu_function *function)
{
    put(function, function->msi + PCI_MSI_ADDRESS_LO, 4, MESSAGE_ADDRESS);
    put(function, function->msi + PCI_MSI_FLAGS, 2,
        PCI_MSI_FLAGS_ENABLE | (unsigned)__builtin_ctz(function->resources.messages) << 4);
}

/* A BAR has the same address in QEMU as in the machine. */
void pci_set_up(struct qemu_function *function)
{
    for (unsigned index = 0; index < BUS_BARS; index++) {
        struct bus_bar *bar = &function->resources.bars[index];

        if (bar->length)
            pci_move_config(function, true, PCI_BASE_ADDRESS_0 + 4 * index, &bar->start,
                            bar->is_64_bit ? 8 : 4);
    }
    if (function->resources.messages && function->msi_x)
        enable_msi_x(function);
    else if (function->resources.messages)
        enable_msi(function);
}

/* Few models can be reset alone, so all of QEMU's machine is. That happens after it has answered.
 */
void pci_reset(struct qemu_function *function)
{
    qemu_write(function, true, RESET_PORT, 1, HARD_RESET);
    for (int checks = 0; function->process; checks++) {
        qemu_write(function, true, CONFIG_ADDRESS_PORT, 4, CONFIG_WINDOW_REGISTER);
        if (!(qemu_read(function, true, CONFIG_DATA_PORT, 4) & 1))
            break;
        if (checks == MOST_RESET_CHECKS)
            qemu_fail(function, "does not reset");
    }
    open_config_window(function);
    pci_set_up(function);
}

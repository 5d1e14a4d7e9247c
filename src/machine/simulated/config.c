/* The configuration space that a model starts with. */
#include <linux/pci_regs.h>
#include <string.h>

#include "machine/simulated/simulated.h"

enum {
    CAPABILITY = PCI_COMMON_HDR_LENGTH
};

static void put_word(uint8_t *config, unsigned offset, uint16_t word)
{
    memcpy(config + offset, &word, sizeof word);
}

static void add_messages(uint8_t *config, const struct pinion_model *model)
{
    uint16_t log_count = (uint16_t)(31 - __builtin_clz(2 * model->messages - 1));

    put_word(config, PCI_STATUS, PCI_STATUS_CAP_LIST);
    config[PCI_CAPABILITY_LIST] = CAPABILITY;
    config[CAPABILITY] = model->msi_x ? PCI_CAP_ID_MSIX : PCI_CAP_ID_MSI;
    if (!model->msi_x) {
        put_word(config, CAPABILITY + PCI_MSI_FLAGS, PCI_MSI_FLAGS_64BIT | log_count << 1);
        return;
    }
    put_word(config, CAPABILITY + PCI_MSIX_FLAGS, (uint16_t)(model->messages - 1));
    put_word(config, CAPABILITY + PCI_MSIX_TABLE, (uint16_t)model->msi_x_bar);
    put_word(config, CAPABILITY + PCI_MSIX_PBA,
             (uint16_t)(model->messages * PCI_MSIX_ENTRY_SIZE | model->msi_x_bar));
}

static void add_bar(uint8_t *config, size_t index, const struct bus_bar *bar)
{
    uint64_t value = bar->start | (bar->is_ports ? PCI_BASE_ADDRESS_SPACE_IO : 0) |
                     (bar->is_64_bit ? PCI_BASE_ADDRESS_MEM_TYPE_64 : 0) |
                     (bar->is_prefetchable ? PCI_BASE_ADDRESS_MEM_PREFETCH : 0);

    memcpy(config + PCI_BASE_ADDRESS_0 + 4 * index, &value, bar->is_64_bit ? 8 : 4);
}

void fill_config(uint8_t *config, const struct pinion_model *model, const struct bus_resources *has)
{
    put_word(config, PCI_VENDOR_ID, model->vendor_id);
    put_word(config, PCI_DEVICE_ID, model->device_id);
    put_word(config, PCI_SUBSYSTEM_VENDOR_ID, model->subsystem_vendor_id);
    put_word(config, PCI_SUBSYSTEM_ID, model->subsystem_id);
    put_word(config, PCI_CLASS_DEVICE, (uint16_t)(model->class_code >> 8));
    config[PCI_CLASS_PROG] = (uint8_t)model->class_code;
    config[PCI_REVISION_ID] = model->revision;
    config[PCI_INTERRUPT_PIN] = has->has_pin;
    for (size_t i = 0; i < BUS_BARS; i++) {
        if (has->bars[i].length)
            add_bar(config, i, &has->bars[i]);
    }
    if (model->messages)
        add_messages(config, model);
}

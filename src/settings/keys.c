#include "settings/keys.h"

#include <strings.h>

#define KIB (1ULL << 10)
#define MIB (1ULL << 20)
#define GIB (1ULL << 30)
#define TIB (1ULL << 40)

#define MACHINE(member, kind)                                                                      \
    .name = #member, .type = (kind), .offset = offsetof(struct settings, member)
#define DEVICE(member, kind)                                                                       \
    .name = #member, .type = (kind), .offset = offsetof(struct device_settings, member)
#define BAR(index)                                                                                 \
    .name = "bar" #index, .type = KEY_BAR, .offset = offsetof(struct device_settings, bars[index])
#define RANGE(low, high) .minimum = (low), .maximum = (high)
#define CHOICES(...)     .choices = ((const char *const[]){__VA_ARGS__, NULL})

const struct settings_key machine_keys[] = {
    {MACHINE(format, KEY_NUMBER), RANGE(1, 1)},
    {MACHINE(ram, KEY_SIZE), RANGE(16 * MIB, 16 * TIB)},
    {MACHINE(nodes, KEY_NUMBER), RANGE(1, SETTINGS_MAX_NODES)},
    {MACHINE(processors, KEY_NUMBER), RANGE(2, SETTINGS_MAX_PROCESSORS)},
    {MACHINE(first_node_free, KEY_SIZE), RANGE(0, SETTING_UNLIMITED)},
    {MACHINE(nolowmem, KEY_SWITCH)},
    {MACHINE(low_reserve, KEY_SIZE), RANGE(0, 3 * GIB)},
    {MACHINE(longest_free_run, KEY_SIZE), RANGE(4 * KIB, SETTING_UNLIMITED)},
    {MACHINE(mapping_space, KEY_SIZE), RANGE(0, SETTING_UNLIMITED)},
    {MACHINE(dma_version, KEY_NUMBER), RANGE(1, 3)},
    {MACHINE(completion, KEY_CHOICE), CHOICES("inline", "late", "early")},
    {MACHINE(close_timeout_ms, KEY_NUMBER), RANGE(1, UINT32_MAX)},
    {MACHINE(seed, KEY_NUMBER), RANGE(0, UINT64_MAX - 1)},
    {MACHINE(verify, KEY_SWITCH)},
    {NULL},
};

const struct settings_key device_keys[] = {
    {DEVICE(address_bits, KEY_NUMBER), RANGE(12, 64)},
    {DEVICE(node, KEY_NUMBER), RANGE(0, SETTINGS_MAX_NODES - 1)},
    {DEVICE(remapping, KEY_SWITCH)},
    {DEVICE(map_registers, KEY_NUMBER), RANGE(1, SETTING_UNLIMITED)},
    {DEVICE(vfio, KEY_PCI_ADDRESS)},
    {DEVICE(max_messages, KEY_NUMBER), RANGE(0, SETTINGS_MAX_MESSAGES)},
    {DEVICE(pci_id, KEY_PCI_IDS)},
    {BAR(0)},
    {BAR(1)},
    {BAR(2)},
    {BAR(3)},
    {BAR(4)},
    {BAR(5)},
    {DEVICE(messages, KEY_NUMBER), RANGE(0, SETTINGS_MAX_MESSAGES)},
    {DEVICE(msi_x, KEY_SWITCH)},
    {DEVICE(qemu, KEY_QEMU_MODEL)},
    {DEVICE(qemu_ports, KEY_NUMBER), RANGE(0, SETTINGS_MAX_SERIAL_PORTS)},
    {DEVICE(qemu_storage, KEY_SIZE), RANGE(4 * KIB, 64 * GIB)},
    {DEVICE(queues, KEY_NUMBER), RANGE(0, UINT16_MAX)},
    {DEVICE(vports, KEY_NUMBER), RANGE(0, UINT16_MAX)},

    {DEVICE(interface, KEY_NUMBER), RANGE(0, UINT32_MAX)},
    {DEVICE(address, KEY_ADDRESSES)},
    {DEVICE(link, KEY_CHOICE), CHOICES("local", "iwarp", "verbs")},
    {DEVICE(read_sink_required, KEY_SWITCH)},
    {DEVICE(in_order_dma, KEY_SWITCH)},
    {DEVICE(cq_moderation, KEY_SWITCH)},
    {DEVICE(cq_resize, KEY_SWITCH)},
    {DEVICE(read_invalidate, KEY_SWITCH)},
    {DEVICE(multi_engine, KEY_SWITCH)},
    {DEVICE(loopback, KEY_SWITCH)},
    {DEVICE(pad_private_data, KEY_SWITCH)},
    {DEVICE(max_registration_size, KEY_SIZE), RANGE(1, SETTING_UNLIMITED)},
    {DEVICE(max_window_size, KEY_SIZE), RANGE(0, SETTING_UNLIMITED)},
    {DEVICE(fast_register_pages, KEY_NUMBER), RANGE(16, 1 << 20)},
    {DEVICE(max_fast_register_pages, KEY_NUMBER), RANGE(16, 1 << 20)},
    {DEVICE(max_initiator_sge, KEY_NUMBER), RANGE(1, SETTINGS_MAX_SGE)},
    {DEVICE(max_receive_sge, KEY_NUMBER), RANGE(1, SETTINGS_MAX_SGE)},
    {DEVICE(max_read_sge, KEY_NUMBER), RANGE(1, SETTINGS_MAX_SGE)},
    {DEVICE(max_transfer_length, KEY_SIZE), RANGE(1, 2 * GIB)},
    {DEVICE(max_inline_data, KEY_SIZE), RANGE(0, 64 * KIB)},
    {DEVICE(max_inbound_reads, KEY_NUMBER), RANGE(0, 16383)},
    {DEVICE(max_outbound_reads, KEY_NUMBER), RANGE(0, 16383)},
    {DEVICE(max_receive_depth, KEY_NUMBER), RANGE(1, 1 << 24)},
    {DEVICE(max_initiator_depth, KEY_NUMBER), RANGE(1, 1 << 24)},
    {DEVICE(max_srq_depth, KEY_NUMBER), RANGE(0, 1 << 24)},
    {DEVICE(max_cq_depth, KEY_NUMBER), RANGE(1, 1 << 24)},
    {DEVICE(max_caller_data, KEY_NUMBER), RANGE(0, SETTINGS_MAX_PRIVATE_DATA)},
    {DEVICE(max_callee_data, KEY_NUMBER), RANGE(0, SETTINGS_MAX_PRIVATE_DATA)},
    {DEVICE(listen_backlog, KEY_NUMBER), RANGE(1, 1 << 20)},
    {DEVICE(connect_timeout_ms, KEY_NUMBER), RANGE(1, UINT32_MAX)},
    {DEVICE(receive_timeout_ms, KEY_NUMBER), RANGE(0, UINT32_MAX)},
    {DEVICE(peer_timeout_ms, KEY_NUMBER), RANGE(1, UINT32_MAX)},
    {DEVICE(crc, KEY_SWITCH)},
    {NULL},
};

const struct settings_key severity_key = {
    .name = "a rule",
    .type = KEY_CHOICE,
    .offset = offsetof(struct rule_setting, severity),
    CHOICES("off", "warn", "error"),
};

const struct settings_key *key_find(const struct settings_key *table, const char *name)
{
    for (const struct settings_key *key = table; key->name; key++) {
        if (strcasecmp(key->name, name) == 0)
            return key;
    }
    return NULL;
}

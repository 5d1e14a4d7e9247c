/* CreateCommonBufferFromMdl. The order of its checks, and so its statuses, follow DMA-G3. */
#include <inttypes.h>

#include "dma/common_buffer.h"
#include "dma/operations.h"
#include "dma/range.h"
#include "machine/bus.h"
#include "mm/mdl.h"
#include "verify/fault.h"

struct options {
    struct domain_limits limits;
    enum device_access access;
    bool is_subsection;
    struct dma_range range;
};

/* The routines that return text give the caller's mistake, or NULL if there is none. */

static const char *apply_config(struct options *options,
                                const DMA_COMMON_BUFFER_EXTENDED_CONFIGURATION *config)
{
    static const enum device_access accesses[CommonBufferHardwareAccessMax] = {
        [CommonBufferHardwareAccessReadOnly] = DEVICE_READS,
        [CommonBufferHardwareAccessWriteOnly] = DEVICE_WRITES,
        [CommonBufferHardwareAccessReadWrite] = DEVICE_READS_AND_WRITES,
    };

    switch (config->ConfigType) {
    case CommonBufferConfigTypeLogicalAddressLimits:
        options->limits.lowest = (uint64_t)config->LogicalAddressLimits.MinimumAddress.QuadPart;
        options->limits.highest = (uint64_t)config->LogicalAddressLimits.MaximumAddress.QuadPart;
        return options->limits.lowest > options->limits.highest
                   ? "a minimum address above the maximum"
                   : NULL;
    case CommonBufferConfigTypeSubSection:
        options->is_subsection = true;
        options->range.offset = config->SubSection.Offset;
        options->range.length = config->SubSection.Length;
        return options->range.length == 0 ||
                       BYTE_OFFSET(options->range.offset | options->range.length)
                   ? "a subsection that is not one or more whole pages"
                   : NULL;
    default:
        if ((unsigned)config->HardwareAccessType >= CommonBufferHardwareAccessMax)
            return "an unknown access type";
        options->access = accesses[config->HardwareAccessType];
        return NULL;
    }
}

static const char *apply_configs(struct options *options,
                                 const DMA_COMMON_BUFFER_EXTENDED_CONFIGURATION *configs,
                                 ULONG count)
{
    bool seen[CommonBufferConfigTypeMax] = {false};

    if (count && !configs)
        return "a count of configurations, but no array";
    for (ULONG i = 0; i < count; i++) {
        unsigned type = configs[i].ConfigType;

        if (type >= CommonBufferConfigTypeMax)
            return "a configuration of an unknown type";
        if (seen[type])
            return "two configurations of one type";
        seen[type] = true;

        const char *mistake = apply_config(options, &configs[i]);
        if (mistake)
            return mistake;
    }
    return NULL;
}

/* Narrows the range to the one MDL of the chain that holds the subsection. */
static const char *find_subsection(struct dma_range *range, size_t chain_length)
{
    struct dma_range rest = *range;

    if (range->offset > chain_length || range->length > chain_length - range->offset)
        return "a subsection that ends past the MDL chain";
    range_take_part(&rest, range);
    return rest.length ? "a subsection that spans more than one MDL" : NULL;
}

static const char *check_pages(const struct options *options)
{
    const struct dma_range *range = &options->range;

    if (!options->is_subsection && range->mdl->Next)
        return "a chain of MDLs, but no subsection";
    if (range->length == 0 || BYTE_OFFSET((range->mdl->ByteOffset + range->offset) | range->length))
        return "a buffer that is not one or more whole, aligned pages";
    if (!mdl_is_pinned(range->mdl, range->offset, range->length))
        return "an MDL whose pages are neither locked nor nonpaged";
    if (!mdl_has_system_address(range->mdl))
        return "an MDL that is not mapped into system space";
    return NULL;
}

static NTSTATUS reject(const char *mistake)
{
    report(RULE_COMMON_BUFFER_INVALID, "%s got %s", current_routine(), mistake);
    return STATUS_INVALID_PARAMETER;
}

static NTSTATUS read_options(struct options *options,
                             const DMA_COMMON_BUFFER_EXTENDED_CONFIGURATION *configs, ULONG count)
{
    size_t chain_length;

    if (configs && count && !require_pointer(configs, count * sizeof *configs, "ExtendedConfigs"))
        return STATUS_INVALID_PARAMETER;

    const char *mistake = apply_configs(options, configs, count);
    if (!mistake && options->is_subsection) {
        if (!range_require_chain(&options->range, &chain_length))
            return STATUS_INVALID_PARAMETER;
        mistake = find_subsection(&options->range, chain_length);
    }
    return mistake ? reject(mistake) : STATUS_SUCCESS;
}

/* Without remapping the device sees the pages where they are, and a common buffer cannot bounce. */
static bool pages_lie_right(const struct dma_range *range, const struct domain_limits *limits)
{
    uint64_t first = range_first_address(range);

    if (range_first_run(range) < range->length) {
        report_refusal("the MDL's pages are not physically contiguous, and the device is not "
                       "remapped");
        return false;
    }
    if (first < limits->lowest || first + range->length - 1 > limits->highest) {
        report_refusal("the MDL's pages at 0x%" PRIx64 " are not between 0x%" PRIx64
                       " and 0x%" PRIx64 ", and the device is not remapped",
                       first, limits->lowest, limits->highest);
        return false;
    }
    return true;
}

static NTSTATUS check_fit(const struct options *options, const struct device_domain *domain)
{
    if (!domain->translates && options->access != DEVICE_READS_AND_WRITES) {
        report_refusal("read-only and write-only common buffers need DMA remapping");
        return STATUS_NOT_SUPPORTED;
    }
    if (domain->iommu && !domain->iommu->enforces_write_only && options->access == DEVICE_WRITES) {
        report_refusal("a common buffer cannot be write-only for a real device, since the host's "
                       "IOMMU may still let it read");
        return STATUS_NOT_SUPPORTED;
    }

    const char *mistake = check_pages(options);
    if (mistake)
        return reject(mistake);
    if (!domain->translates && !pages_lie_right(&options->range, &options->limits))
        return STATUS_INVALID_PARAMETER;
    return STATUS_SUCCESS;
}

NTSTATUS CreateCommonBufferFromMdl(PDMA_ADAPTER DmaAdapter, PMDL Mdl,
                                   PDMA_COMMON_BUFFER_EXTENDED_CONFIGURATION ExtendedConfigs,
                                   ULONG ExtendedConfigsCount, PPHYSICAL_ADDRESS LogicalAddress)
{
    DMA_CALL(PASSIVE_LEVEL);
    LOCKED(&memory_lock);
    struct dma_adapter *adapter = dma_adapter_require(DmaAdapter);

    if (!adapter || !mdl_require(Mdl) || !REQUIRE_POINTER(LogicalAddress))
        return STATUS_INVALID_PARAMETER;

    struct options options = {.limits.highest = UINT64_MAX,
                              .access = DEVICE_READS_AND_WRITES,
                              .range = {Mdl, 0, Mdl->ByteCount}};
    NTSTATUS status = read_options(&options, ExtendedConfigs, ExtendedConfigsCount);

    options.limits.highest = min(options.limits.highest, adapter_reach(adapter));
    if (NT_SUCCESS(status))
        status = check_fit(&options, adapter->device->domain);
    if (!NT_SUCCESS(status))
        return status;
    if (fault_injected())
        return STATUS_INSUFFICIENT_RESOURCES;

    const struct dma_common_buffer *buffer =
        common_buffer_over_mdl(adapter, options.range.mdl, options.range.offset,
                               options.range.length, options.access, &options.limits);
    if (!buffer)
        return STATUS_INSUFFICIENT_RESOURCES;
    *LogicalAddress = mapping_start(&buffer->memory.mapping);
    return STATUS_SUCCESS;
}

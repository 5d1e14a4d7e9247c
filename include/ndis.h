/* NDIS 6 as a miniport sees it. A routine that Pinion does not implement is not declared. */
#pragma once

#include <ntddk.h>
#include <ntddndis.h>
#include <wdk/ndis_attributes.h>
#include <wdk/ndis_buffer_info.h>
#include <wdk/ndis_buffers.h>
#include <wdk/ndis_configuration.h>
#include <wdk/ndis_dma.h>
#include <wdk/ndis_hardware.h>
#include <wdk/ndis_locks.h>
#include <wdk/ndis_memory.h>
#include <wdk/ndis_miniport.h>
#include <wdk/ndis_packets.h>
#include <wdk/ndis_requests.h>
#include <wdk/ndis_shared_memory.h>
#include <wdk/ndis_system.h>
#include <xfilter.h>

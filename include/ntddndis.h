/* The OIDs of an Ethernet adapter, and the structures that go with them. */
#pragma once

#include <wdk/ndis_general.h>
#include <wdk/ndis_ndk.h>
#include <wdk/ndis_offload.h>
#include <wdk/ndis_oids.h>
#include <wdk/ndis_power.h>
#include <wdk/ndis_qos.h>
#include <wdk/ndis_queues.h>
#include <wdk/ndis_rss.h>
#include <wdk/ndis_switch.h>

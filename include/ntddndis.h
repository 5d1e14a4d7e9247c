/* The OIDs of an Ethernet adapter, and the structures that go with them. */
#pragma once

#include <wdk/ndis/general.h>
#include <wdk/ndis/ndk.h>
#include <wdk/ndis/offload.h>
#include <wdk/ndis/oids.h>
#include <wdk/ndis/power.h>
#include <wdk/ndis/qos.h>
#include <wdk/ndis/queues.h>
#include <wdk/ndis/rss.h>
#include <wdk/ndis/switch.h>

/* NDIS 6 as a miniport sees it. A routine that Pinion does not implement is not declared. */
#pragma once

#include <ntddk.h>
#include <wdk/ndis_memory.h>
#include <wdk/ndis_ndk.h>
#include <wdk/ndis_shared_memory.h>
#include <wdk/ndis_types.h>

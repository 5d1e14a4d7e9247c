/* The Network Direct Kernel Provider Interface. docs/contract/ndk.md states its behaviour. */
#pragma once

#include <ndkinfo.h>
#include <wdk/ndk_adapter.h>
#include <wdk/ndk_connection.h>
#include <wdk/ndk_memory.h>
#include <wdk/ndk_object.h>
#include <wdk/ndk_queue.h>
#include <wdk/ndk_request.h>

/* The Network Direct Kernel Provider Interface. docs/contract/ndk.md states its behaviour. */
#pragma once

#include <ndkinfo.h>
#include <wdk/ndk/adapter.h>
#include <wdk/ndk/connection.h>
#include <wdk/ndk/memory.h>
#include <wdk/ndk/object.h>
#include <wdk/ndk/queue.h>
#include <wdk/ndk/request.h>

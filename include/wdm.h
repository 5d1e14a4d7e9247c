/* The kernel as a WDM driver sees it. A routine that Pinion does not implement is not declared. */
#pragma once

#include <bugcodes.h>
#include <excpt.h>
#include <ntstatus.h>
#include <wdk/bus.h>
#include <wdk/bytes.h>
#include <wdk/debug.h>
#include <wdk/device.h>
#include <wdk/dma.h>
#include <wdk/dpc.h>
#include <wdk/interlocked.h>
#include <wdk/intrinsics.h>
#include <wdk/list.h>
#include <wdk/locks.h>
#include <wdk/macros.h>
#include <wdk/mdl.h>
#include <wdk/object.h>
#include <wdk/physical.h>
#include <wdk/pool.h>
#include <wdk/processor.h>
#include <wdk/spinlock.h>
#include <wdk/strings.h>
#include <wdk/thread.h>
#include <wdk/timer.h>
#include <wdk/types.h>
#include <wdk/wait.h>

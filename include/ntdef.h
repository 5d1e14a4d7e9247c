/* The basic types. */
#pragma once

#include <ntstatus.h>
#include <wdk/macros.h>
#include <wdk/types.h>

/* QEMU's device models, each in a QEMU of its own that runs no guest. See docs/qemu.md. */
#pragma once

#include "machine/bus.h"

extern const struct bus qemu_bus;

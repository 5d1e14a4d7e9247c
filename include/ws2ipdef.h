/* IPv6 socket addresses live beside the others. */
#pragma once

#include <ws2def.h>

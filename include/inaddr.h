/* IP addresses live beside the socket addresses. */
#pragma once

#include <ws2def.h>

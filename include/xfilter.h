/* Ethernet addresses. */
#pragma once

#include <wdk/bytes.h>

#define ETH_LENGTH_OF_ADDRESS 6

#define ETH_IS_MULTICAST(address) ((BOOLEAN)(*(const UCHAR *)(address)&1))
#define ETH_IS_BROADCAST(address)                                                                  \
    RtlEqualMemory(address, "\xFF\xFF\xFF\xFF\xFF\xFF", ETH_LENGTH_OF_ADDRESS)

/* Drivers end these with a semicolon or without. A result of 0 means that the two are equal. */
#define ETH_COPY_NETWORK_ADDRESS(to, from)                                                         \
    {                                                                                              \
        RtlMoveMemory(to, from, ETH_LENGTH_OF_ADDRESS);                                            \
    }
#define ETH_COMPARE_NETWORK_ADDRESSES_EQ(a, b, result)                                             \
    {                                                                                              \
        *(result) = !RtlEqualMemory(a, b, ETH_LENGTH_OF_ADDRESS);                                  \
    }

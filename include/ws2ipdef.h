/* Making and testing IPv6 addresses. Their structures are in ws2def.h. */
#pragma once

#include <wdk/bytes.h>
#include <ws2def.h>

/* The room for an address as text, with its scope and port. */
#define INET_ADDRSTRLEN  22
#define INET6_ADDRSTRLEN 65

#define IN6ADDR_ANY_INIT                                                                           \
    {                                                                                              \
        {                                                                                          \
            {                                                                                      \
                0                                                                                  \
            }                                                                                      \
        }                                                                                          \
    }
#define IN6ADDR_LOOPBACK_INIT                                                                      \
    {                                                                                              \
        {                                                                                          \
            {                                                                                      \
                0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1                                     \
            }                                                                                      \
        }                                                                                          \
    }

static const IN6_ADDR in6addr_any __attribute((unused)) = IN6ADDR_ANY_INIT;
static const IN6_ADDR in6addr_loopback __attribute((unused)) = IN6ADDR_LOOPBACK_INIT;

#define IN6_ADDR_EQUAL(a, b)             RtlEqualMemory(a, b, sizeof(IN6_ADDR))
#define IN6_ARE_ADDR_EQUAL               IN6_ADDR_EQUAL
#define IN6_IS_ADDR_UNSPECIFIED(address) IN6_ADDR_EQUAL(address, &in6addr_any)
#define IN6_IS_ADDR_LOOPBACK(address)    IN6_ADDR_EQUAL(address, &in6addr_loopback)
#define IN6_IS_ADDR_MULTICAST(address)   ((address)->s6_bytes[0] == 0xFF)
#define IN6_IS_ADDR_LINKLOCAL(address)   (((address)->s6_words[0] & 0xC0FF) == 0x80FE)
#define IN6_IS_ADDR_V4MAPPED(address)    RtlEqualMemory(address, "\0\0\0\0\0\0\0\0\0\0\xFF\xFF", 12)

#define IN6_SET_ADDR_UNSPECIFIED(address) ((void)(*(address) = in6addr_any))
#define IN6_SET_ADDR_LOOPBACK(address)    ((void)(*(address) = in6addr_loopback))

PINION_INLINE VOID IN6ADDR_SETANY(PSOCKADDR_IN6 Address)
{
    RtlZeroMemory(Address, sizeof *Address);
    Address->sin6_family = AF_INET6;
}

PINION_INLINE VOID IN6ADDR_SETLOOPBACK(PSOCKADDR_IN6 Address)
{
    IN6ADDR_SETANY(Address);
    Address->sin6_addr = in6addr_loopback;
}

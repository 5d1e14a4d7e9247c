/*
 * Reading IP addresses from text. A port comes back in network byte order, and is 0 if the text has
 * none. Text that is no address gives STATUS_INVALID_PARAMETER.
 */
#pragma once

#include <wdk/types.h>

PINION_BEGIN_DECLS

struct in_addr;
struct in6_addr;

/* "10.0.0.1" or "10.0.0.1:80". Unless `Strict`, there may be fewer parts, in octal or hexadecimal.
 */
NTSTATUS RtlIpv4StringToAddressExA(PCSTR AddressString, BOOLEAN Strict, struct in_addr *Address,
                                   PUSHORT Port);
NTSTATUS RtlIpv4StringToAddressExW(PCWSTR AddressString, BOOLEAN Strict, struct in_addr *Address,
                                   PUSHORT Port);

/* "fe80::1", "fe80::1%3" or "[fe80::1%3]:80". */
NTSTATUS RtlIpv6StringToAddressExA(PCSTR AddressString, struct in6_addr *Address, PULONG ScopeId,
                                   PUSHORT Port);
NTSTATUS RtlIpv6StringToAddressExW(PCWSTR AddressString, struct in6_addr *Address, PULONG ScopeId,
                                   PUSHORT Port);

PINION_END_DECLS

/* Socket addresses of either family. Ports and addresses are in network byte order. */
#pragma once

#include <ip2string.h>
#include <ws2ipdef.h>

#define IN4ADDR_ANY      INADDR_ANY
#define IN4ADDR_LOOPBACK 0x0100007F

#define IN4_ADDR_EQUAL(a, b)             ((a)->s_addr == (b)->s_addr)
#define IN4_IS_ADDR_UNSPECIFIED(address) ((address)->s_addr == IN4ADDR_ANY)
#define IN4_IS_ADDR_LOOPBACK(address)    ((address)->S_un.S_un_b.s_b1 == 127)

PINION_INLINE VOID IN4ADDR_SETANY(PSOCKADDR_IN Address)
{
    RtlZeroMemory(Address, sizeof *Address);
    Address->sin_family = AF_INET;
}

PINION_INLINE VOID IN4ADDR_SETLOOPBACK(PSOCKADDR_IN Address)
{
    IN4ADDR_SETANY(Address);
    Address->sin_addr.s_addr = IN4ADDR_LOOPBACK;
}

PINION_INLINE VOID IN4ADDR_SETSOCKADDR(PSOCKADDR_IN Address, const IN_ADDR *Host, USHORT Port)
{
    SOCKADDR_IN whole = {AF_INET, Port, *Host, {0}};

    *Address = whole;
}

PINION_INLINE VOID IN6ADDR_SETSOCKADDR(PSOCKADDR_IN6 Address, const IN6_ADDR *Host, SCOPE_ID Scope,
                                       USHORT Port)
{
    SOCKADDR_IN6 whole = {AF_INET6, Port, 0, *Host, {Scope.Value}};

    *Address = whole;
}

PINION_INLINE SIZE_T INET_ADDR_LENGTH(ADDRESS_FAMILY Family)
{
    return Family == AF_INET6 ? sizeof(IN6_ADDR) : sizeof(IN_ADDR);
}

PINION_INLINE SIZE_T INET_SOCKADDR_LENGTH(ADDRESS_FAMILY Family)
{
    return Family == AF_INET6 ? sizeof(SOCKADDR_IN6) : sizeof(SOCKADDR_IN);
}

PINION_INLINE PUCHAR INETADDR_ADDRESS(const SOCKADDR *Address)
{
    return Address->sa_family == AF_INET6 ? (PUCHAR) & ((PSOCKADDR_IN6)Address)->sin6_addr
                                          : (PUCHAR) & ((PSOCKADDR_IN)Address)->sin_addr;
}

/* The port has the same place in both families. */
#define INETADDR_PORT(address)           (((const SOCKADDR_IN *)(address))->sin_port)
#define INETADDR_SET_PORT(address, port) ((void)(((PSOCKADDR_IN)(address))->sin_port = (port)))

#define INETADDR_SET_ADDRESS(address, host)                                                        \
    RtlCopyMemory(INETADDR_ADDRESS(address), host, INET_ADDR_LENGTH((address)->sa_family))

/* The family must have been set. */
PINION_INLINE VOID INETADDR_SETANY(PSOCKADDR Address)
{
    if (Address->sa_family == AF_INET6)
        IN6ADDR_SETANY((PSOCKADDR_IN6)Address);
    else
        IN4ADDR_SETANY((PSOCKADDR_IN)Address);
}

PINION_INLINE VOID INETADDR_SETLOOPBACK(PSOCKADDR Address)
{
    if (Address->sa_family == AF_INET6)
        IN6ADDR_SETLOOPBACK((PSOCKADDR_IN6)Address);
    else
        IN4ADDR_SETLOOPBACK((PSOCKADDR_IN)Address);
}

PINION_INLINE BOOLEAN INETADDR_ISANY(const SOCKADDR *Address)
{
    return RtlIsZeroMemory(INETADDR_ADDRESS(Address), INET_ADDR_LENGTH(Address->sa_family));
}

PINION_INLINE BOOLEAN INETADDR_ISLOOPBACK(const SOCKADDR *Address)
{
    return Address->sa_family == AF_INET6
               ? IN6_IS_ADDR_LOOPBACK(INETADDR_ADDRESS(Address))
               : IN4_IS_ADDR_LOOPBACK(&((const SOCKADDR_IN *)Address)->sin_addr);
}

/* Ports are not compared. */
PINION_INLINE BOOLEAN INETADDR_ISEQUAL(const SOCKADDR *A, const SOCKADDR *B)
{
    return A->sa_family == B->sa_family &&
           RtlEqualMemory(INETADDR_ADDRESS(A), INETADDR_ADDRESS(B),
                          INET_ADDR_LENGTH(A->sa_family)) &&
           (A->sa_family != AF_INET6 ||
            ((const SOCKADDR_IN6 *)A)->sin6_scope_id == ((const SOCKADDR_IN6 *)B)->sin6_scope_id);
}

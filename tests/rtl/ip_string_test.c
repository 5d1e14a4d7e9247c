/* Reading IP addresses from text. */
#include <wsk.h>

#include "support/test.h"

TEST(ipv4_with_or_without_a_port)
{
    static const char *const bad[] = {"",          "10.1",           "10.0.0.256",
                                      "10.0.0.1:", "10.0.0.1:65536", "10.0.0.1 "};
    IN_ADDR address;
    USHORT port;

    boot("default");
    assert_success(RtlIpv4StringToAddressExW(u"10.0.0.2:258", TRUE, &address, &port));
    assert_memory_equal(&address, "\x0A\0\0\x02", 4);
    assert_memory_equal(&port, "\x01\x02", 2);
    assert_success(RtlIpv4StringToAddressExA("0xA.1", FALSE, &address, &port));
    assert_memory_equal(&address, "\x0A\0\0\x01", 4);
    assert_int_equal(port, 0);
    for (size_t i = 0; i < ARRAYSIZE(bad); i++)
        assert_status(RtlIpv4StringToAddressExA(bad[i], TRUE, &address, &port),
                      STATUS_INVALID_PARAMETER);
    assert_status(RtlIpv4StringToAddressExW(u"10.0.0.\x131", TRUE, &address, &port),
                  STATUS_INVALID_PARAMETER);
    assert_status(RtlIpv4StringToAddressExW(NULL, TRUE, &address, &port), STATUS_INVALID_PARAMETER);
    assert_finding("bad-pointer");
}

TEST(ipv6_with_or_without_a_scope_and_a_port)
{
    static const char *const bad[] = {"", "[::1", "[::1]80", "::1%", "::g", "10.0.0.1"};
    IN6_ADDR address;
    ULONG scope;
    USHORT port;

    boot("default");
    assert_success(RtlIpv6StringToAddressExW(u"[fe80::7%3]:258", &address, &scope, &port));
    assert_true(address.s6_addr[0] == 0xFE && address.s6_addr[15] == 7 && scope == 3);
    assert_memory_equal(&port, "\x01\x02", 2);
    assert_success(RtlIpv6StringToAddressExA("::1", &address, &scope, &port));
    assert_true(address.s6_addr[15] == 1 && scope == 0 && port == 0);
    for (size_t i = 0; i < ARRAYSIZE(bad); i++)
        assert_status(RtlIpv6StringToAddressExA(bad[i], &address, &scope, &port),
                      STATUS_INVALID_PARAMETER);
}

RUN_TESTS(CASE(ipv4_with_or_without_a_port), CASE(ipv6_with_or_without_a_scope_and_a_port))

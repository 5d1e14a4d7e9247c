/* Reading IP addresses from text. */
#include <mstcpip.h>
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

TEST(an_address_at_the_start_of_a_text)
{
    IN_ADDR short_address;
    IN6_ADDR address;
    PCSTR end;
    PCWSTR wide_end;

    boot("default");
    assert_success(RtlIpv4StringToAddressA("10.0.0.7:80", TRUE, &end, &short_address));
    assert_memory_equal(&short_address, "\x0A\0\0\x07", 4);
    assert_string_equal(end, ":80");
    assert_success(RtlIpv6StringToAddressW(u"fe80::7/64", &wide_end, &address));
    assert_true(*wide_end == '/' && IN6_IS_ADDR_LINKLOCAL(&address) && address.s6_addr[15] == 7);
    assert_status(RtlIpv4StringToAddressA("10.7", TRUE, &end, &short_address),
                  STATUS_INVALID_PARAMETER);
}

TEST(addresses_as_text)
{
    const IN_ADDR address = {.s_addr = IN4ADDR_LOOPBACK};
    char text[INET6_ADDRSTRLEN];
    WCHAR wide[INET_ADDRSTRLEN];
    ULONG length = 10;

    boot("default");
    assert_ptr_equal(RtlIpv4AddressToStringW(&address, wide), wide + 9);
    assert_memory_equal(wide, u"127.0.0.1", 20);
    assert_status(RtlIpv6AddressToStringExA(&in6addr_loopback, 3, 0x5000, text, &length),
                  STATUS_INVALID_PARAMETER);
    assert_int_equal(length, 11);
    assert_success(RtlIpv6AddressToStringExA(&in6addr_loopback, 3, 0x5000, text, &length));
    assert_string_equal(text, "[::1%3]:80");
    assert_success(RtlIpv4AddressToStringExA(&address, 0, text, &length));
    assert_string_equal(text, "127.0.0.1");
}

TEST(each_form_reads_back_what_it_wrote)
{
    const IN_ADDR four = {.s_addr = IN4ADDR_LOOPBACK};
    IN_ADDR four_again;
    IN6_ADDR six;
    char text[INET6_ADDRSTRLEN];
    WCHAR wide[INET6_ADDRSTRLEN];
    PCSTR end;
    PCWSTR wide_end;

    boot("default");
    assert_ptr_equal(RtlIpv4AddressToStringA(&four, text), text + 9);
    assert_success(RtlIpv4AddressToStringExW(&four, 0x5000, wide, &(ULONG){ARRAYSIZE(wide)}));
    assert_memory_equal(wide, u"127.0.0.1:80", 26);
    assert_success(RtlIpv4StringToAddressW(wide, TRUE, &wide_end, &four_again));
    assert_true(four_again.s_addr == four.s_addr && wide_end == wide + 9);

    assert_ptr_equal(RtlIpv6AddressToStringA(&in6addr_loopback, text), text + 3);
    assert_success(RtlIpv6StringToAddressA(text, &end, &six));
    assert_ptr_equal(RtlIpv6AddressToStringW(&six, wide), wide + 3);
    assert_memory_equal(wide, u"::1", 8);
    assert_success(RtlIpv6AddressToStringExW(&six, 3, 0, wide, &(ULONG){ARRAYSIZE(wide)}));
    assert_memory_equal(wide, u"::1%3", 12);
}

TEST(socket_addresses_of_either_family)
{
    for (ADDRESS_FAMILY family = AF_INET; family <= AF_INET6; family += AF_INET6 - AF_INET) {
        SOCKADDR_STORAGE storage[2] = {{family}, {family}};
        PSOCKADDR a = (PSOCKADDR)&storage[0], b = (PSOCKADDR)&storage[1];

        INETADDR_SETANY(a);
        INETADDR_SETLOOPBACK(b);
        assert_true(INETADDR_ISANY(a) && INETADDR_ISLOOPBACK(b));
        assert_false(INETADDR_ISANY(b) || INETADDR_ISLOOPBACK(a) || INETADDR_ISEQUAL(a, b));
        INETADDR_SET_ADDRESS(a, INETADDR_ADDRESS(b));
        INETADDR_SET_PORT(a, 80);
        assert_true(INETADDR_ISEQUAL(a, b) && INETADDR_PORT(a) == 80);
    }
}

RUN_TESTS(CASE(ipv4_with_or_without_a_port), CASE(ipv6_with_or_without_a_scope_and_a_port),
          CASE(an_address_at_the_start_of_a_text), CASE(addresses_as_text),
          CASE(each_form_reads_back_what_it_wrote), CASE(socket_addresses_of_either_family))

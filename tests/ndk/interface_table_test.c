/* The tables of network interfaces and addresses follow the machine's settings. */
#include <netioapi.h>

#include "support/test.h"

TEST(each_interface_and_address_has_a_row)
{
    PMIB_UNICASTIPADDRESS_TABLE addresses;
    PMIB_IF_TABLE2 interfaces;

    boot("nic0.interface=12,nic0.address=10.1.2.3");
    assert_success(GetIfTable2(&interfaces));
    assert_int_equal(interfaces->NumEntries, 1);
    assert_int_equal(interfaces->Table[0].InterfaceIndex, 12);
    assert_memory_equal(interfaces->Table[0].Alias, u"nic0", sizeof u"nic0");
    FreeMibTable(interfaces);

    assert_success(GetUnicastIpAddressTable(AF_INET, &addresses));
    assert_int_equal(addresses->NumEntries, 1);
    assert_memory_equal(&addresses->Table[0].Address.Ipv4.sin_addr, "\12\1\2\3", 4);
    FreeMibTable(addresses);

    assert_success(GetUnicastIpAddressTable(AF_INET6, &addresses));
    assert_int_equal(addresses->NumEntries, 0);
    pinion_shutdown();
    assert_finding("leak");
}

RUN_TESTS(CASE(each_interface_and_address_has_a_row))

/* Telling the device which checksums to fill in, and how to cut a large send into segments. */
#include "e1000.h"

#include <netiodef.h>

enum {
    IP_START = sizeof(ETHERNET_HEADER),
    LONGEST_HEADERS = IP_START + 60 + sizeof(TCP_HDR),
    UDP_CHECKSUM_OFFSET = 6
};

UCHAR DescribeOffloads(PNET_BUFFER_LIST List, PNET_BUFFER Frame, TRANSMIT_DESCRIPTOR *Context)
{
    NDIS_TCP_IP_CHECKSUM_NET_BUFFER_LIST_INFO sums = {
        .Value = NET_BUFFER_LIST_INFO(List, TcpIpChecksumNetBufferListInfo)};
    NDIS_TCP_LARGE_SEND_OFFLOAD_NET_BUFFER_LIST_INFO large = {
        .Value = NET_BUFFER_LIST_INFO(List, TcpLargeSendNetBufferListInfo)};
    ULONG length = NET_BUFFER_DATA_LENGTH(Frame);
    BOOLEAN isTcp = large.Value || sums.Transmit.TcpChecksum;
    UCHAR storage[LONGEST_HEADERS];
    const UCHAR *headers =
        large.Value || sums.Value
            ? NdisGetDataBuffer(Frame, min(length, sizeof storage), storage, 1, 0)
            : NULL;

    if (!headers)
        return 0;

    UCHAR transport = IP_START + Ip4HeaderLengthInBytes((const IPV4_HEADER *)(headers + IP_START));
    Context->Context.Ip =
        (CHECKSUM_RANGE){IP_START, IP_START + offsetof(IPV4_HEADER, HeaderChecksum), transport - 1};
    Context->Context.Transport = (CHECKSUM_RANGE){
        transport, transport + (isTcp ? offsetof(TCP_HDR, th_sum) : UDP_CHECKSUM_OFFSET)};
    Context->Context.Command = CONTEXT_IPV4 | (isTcp ? CONTEXT_TCP : 0);
    if (!large.Value)
        return (sums.Transmit.IpHeaderChecksum ? OPTION_IXSM : 0) |
               (isTcp || sums.Transmit.UdpChecksum ? OPTION_TXSM : 0);
    Context->Context.HeaderLength =
        transport + ((const TCP_HDR *)(headers + transport))->th_len * 4;
    Context->Context.Mss = large.LsoV2Transmit.MSS;
    Context->Context.Command |= COMMAND_TSE | (length - Context->Context.HeaderLength);
    return OPTION_IXSM | OPTION_TXSM;
}

/* Traffic classes and priorities. */
#pragma once

#include <wdk/ndis/types.h>

#define NDIS_QOS_MAXIMUM_PRIORITIES                   8
#define NDIS_QOS_MAXIMUM_TRAFFIC_CLASSES              8
#define NDIS_QOS_CAPABILITIES_STRICT_TSA_SUPPORTED    0x1
#define NDIS_QOS_CAPABILITIES_MACSEC_BYPASS_SUPPORTED 0x2
#define NDIS_QOS_CAPABILITIES_CEE_DCBX_SUPPORTED      0x4
#define NDIS_QOS_CAPABILITIES_IEEE_DCBX_SUPPORTED     0x8

typedef struct _NDIS_QOS_CAPABILITIES {
    NDIS_OBJECT_HEADER Header;
    ULONG Flags;
    ULONG MaxNumTrafficClasses;
    ULONG MaxNumEtsCapableTrafficClasses;
    ULONG MaxNumPfcEnabledTrafficClasses;
} NDIS_QOS_CAPABILITIES, *PNDIS_QOS_CAPABILITIES;

#define NDIS_QOS_CAPABILITIES_REVISION_1 1
#define NDIS_SIZEOF_QOS_CAPABILITIES_REVISION_1                                                    \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_QOS_CAPABILITIES, MaxNumPfcEnabledTrafficClasses)

#define NDIS_QOS_CLASSIFICATION_SET_BY_MINIPORT_MASK 0xFF000000U
#define NDIS_QOS_CLASSIFICATION_ENFORCED_BY_MINIPORT 0x1000000
#define NDIS_QOS_CONDITION_RESERVED                  0x0
#define NDIS_QOS_CONDITION_DEFAULT                   0x1
#define NDIS_QOS_CONDITION_TCP_PORT                  0x2
#define NDIS_QOS_CONDITION_UDP_PORT                  0x3
#define NDIS_QOS_CONDITION_TCP_OR_UDP_PORT           0x4
#define NDIS_QOS_CONDITION_ETHERTYPE                 0x5
#define NDIS_QOS_CONDITION_NETDIRECT_PORT            0x6
#define NDIS_QOS_CONDITION_MAXIMUM                   0x7
#define NDIS_QOS_ACTION_PRIORITY                     0x0
#define NDIS_QOS_ACTION_MAXIMUM                      0x1

typedef struct _NDIS_QOS_CLASSIFICATION_ELEMENT {
    NDIS_OBJECT_HEADER Header;
    ULONG Flags;
    USHORT ConditionSelector;
    USHORT ConditionField;
    USHORT ActionSelector;
    USHORT ActionField;
} NDIS_QOS_CLASSIFICATION_ELEMENT, *PNDIS_QOS_CLASSIFICATION_ELEMENT;

#define NDIS_QOS_CLASSIFICATION_ELEMENT_REVISION_1 1
#define NDIS_SIZEOF_QOS_CLASSIFICATION_ELEMENT_REVISION_1                                          \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_QOS_CLASSIFICATION_ELEMENT, ActionField)

#define NDIS_QOS_PARAMETERS_ETS_CHANGED               0x1
#define NDIS_QOS_PARAMETERS_ETS_CONFIGURED            0x2
#define NDIS_QOS_PARAMETERS_PFC_CHANGED               0x100
#define NDIS_QOS_PARAMETERS_PFC_CONFIGURED            0x200
#define NDIS_QOS_PARAMETERS_CLASSIFICATION_CHANGED    0x10000
#define NDIS_QOS_PARAMETERS_CLASSIFICATION_CONFIGURED 0x20000
#define NDIS_QOS_PARAMETERS_WILLING                   0x80000000U
#define NDIS_QOS_TSA_STRICT                           0x0
#define NDIS_QOS_TSA_CBS                              0x1
#define NDIS_QOS_TSA_ETS                              0x2
#define NDIS_QOS_TSA_MAXIMUM                          0x3

typedef struct _NDIS_QOS_PARAMETERS {
    NDIS_OBJECT_HEADER Header;
    ULONG Flags;
    ULONG NumTrafficClasses;
    UCHAR PriorityAssignmentTable[8];
    UCHAR TcBandwidthAssignmentTable[8];
    UCHAR TsaAssignmentTable[8];
    ULONG PfcEnable;
    ULONG NumClassificationElements;
    ULONG ClassificationElementSize;
    ULONG FirstClassificationElementOffset;
} NDIS_QOS_PARAMETERS, *PNDIS_QOS_PARAMETERS;

#define NDIS_QOS_PARAMETERS_REVISION_1 1
#define NDIS_SIZEOF_QOS_PARAMETERS_REVISION_1                                                      \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_QOS_PARAMETERS, FirstClassificationElementOffset)

/* rdma-core. It is loaded when the link starts, so that Pinion runs where it is not installed. */
#pragma once

#include <rdma/rdma_cma.h>
#include <stdbool.h>

#include "base/library.h"

/* As macros, these would call the libraries directly. */
#undef ibv_query_port
#undef ibv_reg_mr_iova

/* clang-format off */
#define RDMA_CORE_ROUTINES(X) \
    X(ibv_query_device) X(ibv_query_port) X(ibv_alloc_pd) X(ibv_dealloc_pd) \
    X(ibv_reg_mr_iova) X(ibv_dereg_mr) X(ibv_create_comp_channel) X(ibv_destroy_comp_channel) \
    X(ibv_create_cq) X(ibv_destroy_cq) X(ibv_get_cq_event) X(ibv_ack_cq_events) \
    X(ibv_create_qp) X(ibv_modify_qp) X(ibv_query_qp) X(ibv_destroy_qp) X(ibv_create_srq) \
    X(ibv_destroy_srq) X(ibv_wc_status_str) \
    X(rdma_create_event_channel) X(rdma_destroy_event_channel) X(rdma_get_cm_event) \
    X(rdma_ack_cm_event) X(rdma_create_id) X(rdma_destroy_id) X(rdma_set_option) \
    X(rdma_bind_addr) X(rdma_listen) X(rdma_resolve_addr) X(rdma_resolve_route) \
    X(rdma_create_qp) X(rdma_destroy_qp) X(rdma_init_qp_attr) X(rdma_connect) X(rdma_accept) \
    X(rdma_reject) X(rdma_establish) X(rdma_notify) X(rdma_disconnect)
/* clang-format on */

extern struct rdma_core {
    RDMA_CORE_ROUTINES(LIBRARY_MEMBER)
} core;

/* False, with the reason printed, if the host does not have it. */
bool rdma_core_load(void);

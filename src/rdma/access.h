/* The one way from a token to bytes. Token, range and rights are checked whatever `verify` says. */
#pragma once

#include "rdma/pieces.h"
#include "rdma/region.h"

struct rdma_qp;
struct rdma_request;

struct rdma_access {
    uint32_t token;
    uint64_t address;
    size_t length;
    unsigned rights; /* those that it needs; a remote one makes it a peer's access */
};

enum rdma_denial {
    DENIAL_NONE,
    DENIAL_TOKEN,
    DENIAL_DOMAIN,
    DENIAL_KIND, /* such a token cannot be used in this way */
    DENIAL_RIGHTS,
    DENIAL_RANGE,
    DENIAL_UNMAPPED,
    DENIAL_NO_MEMORY
};

/* Appends the bytes to `pieces`. It makes no finding, since the access may be a stranger's. */
enum rdma_denial access_bytes(struct rdma_pd *pd, const struct rdma_access *access,
                              struct rdma_pieces *pieces);

/* A token's latest admission. It holds until the engine next revokes any region. Zero it first. */
struct rdma_pass {
    uint64_t revocations;
    uint32_t token;
    struct rdma_grant grant;
    char *bytes;
};

/*
 * Where those bytes are, if they may be had and their region is pinned in one run; or NULL. All
 * calls with one `pass` must have the same domain and ask for the same rights, and for some bytes.
 */
char *access_one_run(struct rdma_pd *pd, const struct rdma_access *access, struct rdma_pass *pass);

/* As access_bytes with no check, for a region's own. False if the host is out of memory. */
bool region_bytes(const struct rdma_region *region, uint64_t address, size_t length,
                  struct rdma_pieces *pieces);

/* Whether access_invalidate would end this token's access. */
enum rdma_denial access_may_invalidate(struct rdma_pd *pd, uint32_t token);
void access_invalidate(struct rdma_pd *pd, uint32_t token, const struct stack *where);

/*
 * Replaces `pieces` with the local bytes of a request: the source of a send or write, the sink of a
 * read or receive. A failure is the request's result, and has had its finding.
 */
NTSTATUS access_local_bytes(struct rdma_qp *qp, const struct rdma_request *request,
                            struct rdma_pieces *pieces);

/* The same for `length` of them, from `offset` on. Elements outside that part are not checked. */
NTSTATUS access_local_part(struct rdma_qp *qp, const struct rdma_request *request, size_t offset,
                           size_t length, struct rdma_pieces *pieces);

/* The finding for an access that a request of this process has been denied. */
void report_denial(enum rdma_denial denial, struct rdma_pd *pd, const struct rdma_access *access,
                   const struct rdma_request *request);

/* A finding at the line of the post, with the ranges of `access` and of the region it names. */
void report_access(enum rule rule, const struct rdma_request *request,
                   const struct rdma_access *access, const struct rdma_region *region,
                   const char *note, const char *format, ...) PRINTF_LIKE(6);

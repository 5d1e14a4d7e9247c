/* Saying why an access was denied. */
#include <inttypes.h>

#include "machine/ranges.h"
#include "rdma/access.h"
#include "rdma/request.h"

/*
 * A remote peer's reasons are unknown here, so only a fault on the request's own side is certain.
 */
static enum rule rule_for(const struct rdma_access *access)
{
    return access->rights & RIGHTS_REMOTE ? RULE_NDK_REMOTE_ACCESS : RULE_NDK_LOCAL_ACCESS;
}

static const char *side_of(const struct rdma_access *access)
{
    return access->rights & RIGHTS_REMOTE ? "remote" : "local";
}

static void add_ranges(struct finding *finding, const struct rdma_access *access,
                       const struct rdma_region *region)
{
    const struct rdma_grant *grant = &region->grant;
    bool is_logical = region->kind == REGION_PRIVILEGED;

    /* An invalidation names no bytes. */
    if (access->length)
        finding_access(finding, is_logical ? SPACE_LOGICAL : SPACE_VIRTUAL, access->address,
                       access->length,
                       access->rights & RIGHTS_REMOTE ? "remote access" : "request");
    if (is_logical)
        return;
    finding_range(finding, SPACE_VIRTUAL, grant->base, grant->length,
                  region->kind == REGION_WINDOW ? "window" : "memory region");
    if (region->hold_count == 1)
        hold_add_ranges(finding, region->holds);
}

void report_access(enum rule rule, const struct rdma_request *request,
                   const struct rdma_access *access, const struct rdma_region *region,
                   const char *note, const char *format, ...)
{
    struct finding finding;
    va_list arguments;

    va_start(arguments, format);
    request_begin_finding(&finding, rule, request, format, arguments);
    va_end(arguments);
    if (note && region->grant.made_at)
        finding_note(&finding, region->grant.made_at, "%s", note);
    add_ranges(&finding, access, region);
    finding_submit(&finding);
}

static void report_ended(const struct rdma_request *request, const struct rdma_access *access,
                         const struct rdma_past_token *past)
{
    struct finding finding;

    finding_begin(&finding, RULE_NDK_STALE_TOKEN, "%s used the %s token 0x%08X after it had ended",
                  request_name(request), side_of(access), past->token);
    finding.stack = request->posted_at;
    if (past->granted_at)
        finding_note(&finding, past->granted_at, "granted here");
    if (past->revoked_at)
        finding_note(&finding, past->revoked_at, "ended here");
    if (access->length)
        finding_access(&finding, SPACE_VIRTUAL, access->address, access->length, "request");
    finding_submit(&finding);
}

static void report_bad_token(const struct rdma_request *request, const struct rdma_access *access,
                             const struct rdma_tokens *tokens)
{
    const char *side = side_of(access);
    uint32_t token = access->token;
    const struct rdma_region *region = token_find(tokens, token);
    const struct rdma_past_token *past = token_recall(tokens, token);

    if (region && region->token == token && region->revoked_at)
        report_ended(request, access,
                     &(struct rdma_past_token){token, region->grant.made_at, region->revoked_at});
    else if (!region && past)
        report_ended(request, access, past);
    else
        report_request(rule_for(access), request, NULL, NULL, "used the %s token 0x%08X, %s", side,
                       token,
                       region ? "whose fast registration or bind has not been carried out"
                              : "which that adapter does not know");
}

static const char *kind_name(const struct rdma_region *region)
{
    static const char *const names[] = {
        [REGION_PINNED] = "a region from NdkRegisterMr",
        [REGION_FAST] = "a region with a bound window",
        [REGION_WINDOW] = "a window",
        [REGION_PRIVILEGED] = "privileged",
    };

    return names[region->kind];
}

static void report_rights(const struct rdma_request *request, const struct rdma_access *access,
                          const struct rdma_region *region)
{
    unsigned missing = access->rights & ~region->grant.rights;

    if (missing == RIGHT_READ_SINK)
        report_access(RULE_NDK_READ_SINK, request, access, region, "its token comes from here",
                      "fills memory that lacks the read-sink flag, which this adapter needs");
    else
        report_access(rule_for(access), request, access, region, "granted here",
                      "needs %s, which the token 0x%08X does not allow",
                      missing & RIGHT_REMOTE_WRITE  ? "remote write"
                      : missing & RIGHT_REMOTE_READ ? "remote read"
                                                    : "local write",
                      region->token);
}

void report_denial(enum rdma_denial denial, struct rdma_pd *pd, const struct rdma_access *access,
                   const struct rdma_request *request)
{
    const struct rdma_region *region = token_find(&pd->nic->tokens, access->token);
    const char *side = side_of(access);

    if (denial == DENIAL_TOKEN) {
        report_bad_token(request, access, &pd->nic->tokens);
        return;
    }

    const struct rdma_grant *grant = &region->grant;
    switch (denial) {
    case DENIAL_DOMAIN:
        report_access(rule_for(access), request, access, region, "granted here",
                      "used the %s token 0x%08X, which is of another protection domain than the "
                      "queue pair on that side",
                      side, access->token);
        break;
    case DENIAL_KIND:
        report_access(rule_for(access), request, access, region, "granted here",
                      "cannot use the %s token 0x%08X in this way, since it is %s%s", side,
                      access->token, region->kind == REGION_PRIVILEGED ? "" : "that of ",
                      kind_name(region));
        break;
    case DENIAL_RIGHTS:
        report_rights(request, access, region);
        break;
    case DENIAL_RANGE:
        report_access(rule_for(access), request, access, region, "granted here",
                      "names %zu %s bytes at 0x%" PRIx64 ", but the token covers %zu at 0x%" PRIx64,
                      access->length, side, access->address, grant->length, grant->base);
        break;
    case DENIAL_UNMAPPED:
        report_access(RULE_NDK_UNMAPPED, request, access, region,
                      region->kind == REGION_PRIVILEGED ? NULL : "granted here",
                      "names %zu %s bytes at 0x%" PRIx64
                      " that no live mapping from NdkBuildLAM covers",
                      access->length, side, access->address);
        break;
    default:
        break;
    }
}

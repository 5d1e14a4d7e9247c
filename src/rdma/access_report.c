/* Saying why an access was denied. */
#include <inttypes.h>

#include "rdma/access.h"
#include "rdma/request.h"

/* What a peer admits is its own affair, so only a fault on the request's own side is certain. */
static enum rule rule_for(const struct access *access)
{
    return access->rights & RIGHTS_REMOTE ? RULE_NDK_REMOTE_ACCESS : RULE_NDK_LOCAL_ACCESS;
}

static const char *side_of(const struct access *access)
{
    return access->rights & RIGHTS_REMOTE ? "remote" : "local";
}

static void report_ended(const struct request *request, const char *side,
                         const struct past_token *past)
{
    struct finding finding;

    finding_begin(&finding, RULE_NDK_STALE_TOKEN, "%s used the %s token 0x%08X after it had ended",
                  request_name(request), side, past->token);
    finding.stack = request->posted_at;
    if (past->granted_at)
        finding_note(&finding, past->granted_at, "granted here");
    if (past->revoked_at)
        finding_note(&finding, past->revoked_at, "ended here");
    finding_submit(&finding);
}

static void report_bad_token(const struct request *request, const struct access *access,
                             const struct tokens *tokens)
{
    const char *side = side_of(access);
    uint32_t token = access->token;
    const struct region *region = token_find(tokens, token);
    const struct past_token *past = token_recall(tokens, token);

    if (region && region->token == token && region->revoked_at)
        report_ended(request, side,
                     &(struct past_token){token, region->grant.made_at, region->revoked_at});
    else if (!region && past)
        report_ended(request, side, past);
    else
        report_request(rule_for(access), request, NULL, NULL, "used the %s token 0x%08X, %s", side,
                       token,
                       region ? "whose fast registration or bind has not been carried out"
                              : "which that adapter does not know");
}

static const char *kind_name(const struct region *region)
{
    static const char *const names[] = {
        [REGION_PINNED] = "a region from NdkRegisterMr",
        [REGION_FAST] = "a region with a bound window",
        [REGION_WINDOW] = "a window",
        [REGION_PRIVILEGED] = "privileged",
    };

    return names[region->kind];
}

static void report_rights(const struct request *request, const struct access *access,
                          const struct region *region)
{
    unsigned missing = access->rights & ~region->grant.rights;
    const struct stack *granted_at = region->grant.made_at;

    if (missing == RIGHT_READ_SINK)
        report_request(RULE_NDK_READ_SINK, request, granted_at, "its token comes from here",
                       "fills memory that lacks the read-sink flag, which this adapter needs");
    else
        report_request(rule_for(access), request, granted_at, "granted here",
                       "needs %s, which the token 0x%08X does not allow",
                       missing & RIGHT_REMOTE_WRITE  ? "remote write"
                       : missing & RIGHT_REMOTE_READ ? "remote read"
                                                     : "local write",
                       region->token);
}

void report_denial(enum denial denial, struct pd *pd, const struct access *access,
                   const struct request *request)
{
    const struct region *region = token_find(&pd->nic->tokens, access->token);
    const char *side = side_of(access);

    if (denial == DENIAL_TOKEN) {
        report_bad_token(request, access, &pd->nic->tokens);
        return;
    }

    const struct grant *grant = &region->grant;
    switch (denial) {
    case DENIAL_DOMAIN:
        report_request(rule_for(access), request, grant->made_at, "granted here",
                       "used the %s token 0x%08X, which is of another protection domain than the "
                       "queue pair on that side",
                       side, access->token);
        break;
    case DENIAL_KIND:
        report_request(rule_for(access), request, grant->made_at, "granted here",
                       "cannot use the %s token 0x%08X in this way, since it is %s%s", side,
                       access->token, region->kind == REGION_PRIVILEGED ? "" : "that of ",
                       kind_name(region));
        break;
    case DENIAL_RIGHTS:
        report_rights(request, access, region);
        break;
    case DENIAL_RANGE:
        report_request(rule_for(access), request, grant->made_at, "granted here",
                       "names %zu %s bytes at 0x%" PRIx64
                       ", but the token covers %zu at 0x%" PRIx64,
                       access->length, side, access->address, grant->length, grant->base);
        break;
    case DENIAL_UNMAPPED:
        report_request(RULE_NDK_UNMAPPED, request,
                       region->kind == REGION_PRIVILEGED ? NULL : grant->made_at, "granted here",
                       "names %zu %s bytes at 0x%" PRIx64
                       " that no live mapping from NdkBuildLAM covers",
                       access->length, side, access->address);
        break;
    default:
        break;
    }
}

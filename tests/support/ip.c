#include "support/ip.h"

#include <arpa/inet.h>
#include <string.h>

bool parse_ip(const char *text, void *bytes)
{
    return inet_pton(strchr(text, ':') ? AF_INET6 : AF_INET, text, bytes) == 1;
}

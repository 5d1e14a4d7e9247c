/* The handles by which drivers name domains. */
#pragma once

#include <wdm.h>

#include "machine/domain.h"

/* NULL, and a finding, unless GetDmaDomain gave the handle. */
struct device_domain *domain_require(HANDLE handle);

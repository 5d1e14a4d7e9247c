/* Starting and stopping the verifier, and the settings of the running machine. */
#pragma once

#include "settings/settings.h"

/* NULL while no machine runs. */
extern const struct settings *machine_settings;

extern bool verify_is_off;

/* Whether diagnosis is on. Protection does not depend on it. */
static inline bool verifying(void)
{
    return !verify_is_off;
}

/* `settings` must outlive verify_stop. False, with `error` set, if they name an unknown rule. */
bool verify_start(const struct settings *settings, struct settings_error *error);
void verify_stop(void);

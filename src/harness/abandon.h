/* A test may exit or abort at an injected failure. Its machine is then shut down for it. */
#pragma once

/* Called at each boot. A process that was forked from this one leaves the machine alone. */
void abandon_watch(void);

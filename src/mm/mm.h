/* Starting and stopping the memory manager. */
#pragma once

void mm_start(void);
void mm_stop(void);

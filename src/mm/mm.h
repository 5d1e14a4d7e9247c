/* Starting and stopping the memory manager. */
#pragma once

void mm_start(void);
void mm_stop(void);

/* A part of mm_stop. */
void user_memory_stop(void);

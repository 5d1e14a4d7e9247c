/* A model of the `edu` device's DMA engine and interrupt. */
#pragma once

#include <pinion.h>

/* With one message-signalled interrupt, or else a line. One model can run at a time. */
NTSTATUS edu_model_start(PDEVICE_OBJECT device, bool has_message);

/* Holds the next transfer back until edu_model_stop, as a device that has hung might. */
void edu_model_stall(void);

/* Waits for a transfer that is still running. Call it before pinion_shutdown. */
void edu_model_stop(void);

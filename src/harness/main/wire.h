/* The default `main` passes frames both ways through a miniport whose device has a far side. */
#pragma once

#include "ndis/adapter.h"

/* For a running adapter. Bytes that change or go missing on the way are findings. Hold no lock. */
void wire_exercise(struct ndis_adapter *adapter);

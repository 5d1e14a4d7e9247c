/* Plays the card: it reads one command, and counts it as finished. */
#include <pinion.h>

#include "ring.h"

static bool card_runs_one_command(RING *ring, const RING_REGISTERS *registers)
{
    PHYSICAL_ADDRESS commands = {.QuadPart = registers->RingBase};
    PHYSICAL_ADDRESS counter = {.QuadPart = (LONGLONG)registers->CounterBase};
    const ULONG64 posted = 0x0123456789ABCDEF;
    const ULONG finished = 1;
    ULONG64 fetched = 0;

    RingPost(ring, posted, NULL);
    pinion_dma_read(pinion_device(NULL), commands, &fetched, sizeof fetched);
    pinion_dma_write(pinion_device(NULL), counter, &finished, sizeof finished);
    return fetched == posted && *ring->Finished == finished;
}

int main(void)
{
    RING_REGISTERS registers;
    RING ring;
    bool works = false;

    if (!NT_SUCCESS(pinion_boot(NULL)))
        return 2;
    if (NT_SUCCESS(RingCreate(&ring, pinion_device(NULL), &registers))) {
        works = card_runs_one_command(&ring, &registers);
        RingDestroy(&ring);
    }
    return pinion_shutdown() != 0 || !works;
}

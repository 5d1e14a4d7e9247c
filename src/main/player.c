/* The `main` that replays inputs of the fuzzer. The linker's --wrap puts it in a test's place. */
#include <pinion/fuzz.h>

DRIVER_INITIALIZE DriverEntry;
int __wrap_main(void);

int __wrap_main(void)
{
    return pinion_replay_inputs(DriverEntry);
}

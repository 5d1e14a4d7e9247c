/* The default `main`. It is in a library, so the linker takes it only for want of another. */
#include <pinion.h>

DRIVER_INITIALIZE DriverEntry;

int main(void)
{
    return pinion_run_driver(DriverEntry);
}

/* The default `main`. It is a library of its own, so the linker takes it only for want of another.
 */
#include <pinion.h>

DRIVER_INITIALIZE DriverEntry;

int main(void)
{
    return pinion_run_driver(DriverEntry);
}

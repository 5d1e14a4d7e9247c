/* Whether a machine can have one of QEMU's devices. */
#include "host/qemu.h"

#include "cli/doctor/doctor.h"

void examine_qemu(void)
{
    char path[PATH_MAX];

    doctor_heading("Device models, for `qemu`");
    if (qemu_find(path))
        doctor_say(HEALTH_GOOD, "QEMU is %s", path);
    else
        doctor_say(HEALTH_LIMITED,
                   "there is no " QEMU_PROGRAM
                   " in $PATH, so a driver whose device has no model gets a blank one; " QEMU_CURE);
}

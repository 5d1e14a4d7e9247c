#include "io/io.h"

#include "io/interrupt.h"
#include "io/irp.h"
#include "io/names.h"
#include "io/pnp.h"
#include "io/registry.h"
#include "machine/bus.h"

pthread_mutex_t io_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

struct object *open_counted(struct ledger_row *row, const struct _OBJECT_TYPE *type, void *body,
                            size_t length)
{
    static const struct _OBJECT_TYPE unfinished = {"object"};
    struct object *object = object_create(&unfinished, sizeof *object);

    if (!object || !object_open(object, body)) {
        free(object);
        return NULL;
    }
    if (!ledger_open(row, body, length)) {
        object_release(object);
        return NULL;
    }
    object->type = type;
    return object;
}

bool io_start(void)
{
    const struct device *device;

    ledger_owner = NULL;
    cancel_lock_reset();
    interrupts_start();
    for (size_t i = 0; (device = device_at(i)); i++)
        bus_of(device)->start(device, interrupt_signal);
    return pdos_start() && registry_start();
}

void io_stop_devices(void)
{
    const struct device *device;

    for (size_t i = 0; (device = device_at(i)); i++)
        bus_of(device)->stop_mastering(device);
}

void io_stop(void)
{
    const struct device *device;

    for (size_t i = 0; (device = device_at(i)); i++)
        bus_of(device)->stop(device);
    names_stop();
}

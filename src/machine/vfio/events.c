/* A real device's interrupts, which the kernel turns into events. */
#include <errno.h>
#include <linux/pci_regs.h>
#include <linux/vfio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/threads.h"
#include "machine/vfio/function.h"

enum {
    STOP_EVENT,
    FIRST_INTERRUPT_EVENT
};

_Static_assert(SETTINGS_MAX_MESSAGES <= PINION_MAX_MESSAGES, "each message needs an event");

static unsigned count_on_offer(const struct vfio_function *function, unsigned kind)
{
    struct vfio_irq_info info = {.argsz = sizeof info, .index = kind};

    return ioctl(function->file, VFIO_DEVICE_GET_IRQ_INFO, &info) == 0 ? info.count : 0;
}

static bool make_events(struct vfio_function *function, unsigned interrupts)
{
    for (; function->event_count < FIRST_INTERRUPT_EVENT + interrupts; function->event_count++) {
        int event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

        if (event < 0)
            return false;
        function->events[function->event_count] = (struct pollfd){event, POLLIN};
    }
    return true;
}

static int bind_events(const struct vfio_function *function, unsigned kind, unsigned count)
{
    union {
        struct vfio_irq_set set;
        char room[sizeof(struct vfio_irq_set) + PINION_MAX_MESSAGES * sizeof(int)];
    } request = {{
        .argsz = sizeof request,
        .flags = VFIO_IRQ_SET_DATA_EVENTFD | VFIO_IRQ_SET_ACTION_TRIGGER,
        .index = kind,
        .count = count,
    }};

    for (unsigned i = 0; i < count; i++)
        memcpy(request.room + sizeof request.set + i * sizeof(int),
               &function->events[FIRST_INTERRUPT_EVENT + i].fd, sizeof(int));
    return ioctl(function->file, VFIO_DEVICE_SET_IRQS, &request);
}

/* Enables up to `most` interrupts of one kind, and returns how many. A failure sets `cause`. */
static unsigned enable(struct vfio_function *function, unsigned kind, uint64_t most, int *cause)
{
    unsigned count = count_on_offer(function, kind);

    for (count = MIN(count, most); count;) {
        int result = make_events(function, count) ? bind_events(function, kind, count) : -1;

        if (result < 0)
            *cause = errno;
        if (result <= 0)
            return result == 0 ? count : 0;
        /* The host is short of vectors. It has enabled none, and says how many it can spare. */
        count = MIN((unsigned)result, count - 1);
    }
    return 0;
}

bool events_open(struct vfio_function *function, struct settings_error *error)
{
    struct bus_resources *has = &function->resources;
    uint64_t most = function->settings->max_messages;
    int cause = 0;

    has->messages = enable(function, VFIO_PCI_MSIX_IRQ_INDEX, most, &cause);
    has->table_size = has->messages;
    if (!has->messages)
        has->messages = enable(function, VFIO_PCI_MSI_IRQ_INDEX, most, &cause);
    if (!has->messages)
        has->has_line = enable(function, VFIO_PCI_INTX_IRQ_INDEX, 1, &cause);
    has->has_pin = has->has_line;
    return has->messages || has->has_line || !cause ||
           settings_fail(error, function->settings->vfio,
                         "the host gives it no interrupt: %s; see `dmesg`", strerror(cause));
}

void events_close(struct vfio_function *function)
{
    while (function->event_count)
        close(function->events[--function->event_count].fd);
}

static void *listen_until_stopped(void *context)
{
    struct vfio_function *function = context;
    eventfd_t times;

    while (!function->events[STOP_EVENT].revents) {
        if (poll(function->events, function->event_count, -1) <= 0)
            continue;
        for (unsigned i = FIRST_INTERRUPT_EVENT; i < function->event_count; i++) {
            if (function->events[i].revents && eventfd_read(function->events[i].fd, &times) == 0)
                function->handler(function->device, i - FIRST_INTERRUPT_EVENT, true);
        }
    }
    return NULL;
}

void function_listen(const struct machine_device *device, bus_interrupt_handler *handler)
{
    struct vfio_function *function = function_of(device);

    if (!function->event_count)
        return;
    function->device = device;
    function->handler = handler;

    int cause =
        thread_start(&function->listener, listen_until_stopped, function, "the VFIO thread");
    if (cause) {
        report_limit("the host gives no thread for %s's interrupts: %s", device->settings->name,
                     strerror(cause));
        function->handler = NULL;
    }
}

void function_stop_listening(const struct machine_device *device)
{
    struct vfio_function *function = function_of(device);

    if (!function->handler)
        return;
    eventfd_write(function->events[STOP_EVENT].fd, 1);
    thread_join(function->listener);
    function->handler = NULL;
}

/*
 * The kernel masks the line as it reports it, and says nothing when it falls. The device's status
 * shows that, since PCI 2.3. An older one seems to have lowered it, and is heard again at once.
 */
void function_line_served(const struct machine_device *device)
{
    const struct vfio_function *function = function_of(device);
    struct vfio_irq_set unmask = {
        .argsz = sizeof unmask,
        .flags = VFIO_IRQ_SET_DATA_NONE | VFIO_IRQ_SET_ACTION_UNMASK,
        .index = VFIO_PCI_INTX_IRQ_INDEX,
        .count = 1,
    };

    if (config_word(function, PCI_STATUS) & PCI_STATUS_INTERRUPT &&
        !(config_word(function, PCI_COMMAND) & PCI_COMMAND_INTX_DISABLE))
        return;
    function->handler(device, 0, false);
    ioctl(function->file, VFIO_DEVICE_SET_IRQS, &unmask);
}

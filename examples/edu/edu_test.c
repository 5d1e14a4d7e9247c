/*
 * Plays the application, and compares every byte. Bytes go to the device one way and come back
 * another. The driver may fail when memory is short, but whatever it calls a success must be right.
 * With the argument `line`, the model interrupts by a line and not by a message. With `stall`, it
 * hangs in its first transfer, and ends that one after the driver has gone.
 */
#include <pinion.h>
#include <stdio.h>
#include <string.h>

#include "model.h"
#include "public.h"

enum {
    BUFFER_SIZE = 4 * PAGE_SIZE,
    ACROSS_PAGES = 2 * PAGE_SIZE - 1001, /* an odd offset, shortly before a page's end */
    UNTOUCHED = 0xEE
};

DRIVER_INITIALIZE DriverEntry;

static PFILE_OBJECT file;
static UCHAR *buffer;
static UCHAR memory[EDU_MEMORY_SIZE]; /* what the device's memory should hold */

static bool step(const char *what, bool works)
{
    printf("%s %s\n", works ? "passed:" : "failed:", what);
    return works;
}

/* Returns where in the buffer it has put new bytes for a part of the device's memory. */
static UCHAR *prepare_put(ULONG offset, ULONG length)
{
    static ULONG random = 1;

    for (ULONG i = 0; i < length; i++) {
        random = random * 1664525 + 1013904223;
        buffer[ACROSS_PAGES + i] = memory[offset + i] = (UCHAR)(random >> 24);
    }
    return buffer + ACROSS_PAGES;
}

static UCHAR *prepare_get(void)
{
    memset(buffer, UNTOUCHED, BUFFER_SIZE);
    return buffer + ACROSS_PAGES;
}

/* ASSERT, unlike a test's own assertion, counts against a run even after an injected failure. */
static bool got(NTSTATUS status, const size_t *transferred, ULONG offset, ULONG length)
{
    size_t wrong = 0;

    if (!NT_SUCCESS(status))
        return false;
    for (size_t i = 0; i < BUFFER_SIZE; i++) {
        bool inside = i >= ACROSS_PAGES && i < ACROSS_PAGES + length;

        wrong += buffer[i] != (inside ? memory[offset + i - ACROSS_PAGES] : UNTOUCHED);
    }
    ASSERT(wrong == 0 && *transferred == length);
    return wrong == 0;
}

static bool reads(ULONG offset, ULONG length)
{
    size_t transferred;

    return got(pinion_read(file, prepare_get(), length, offset, &transferred), &transferred, offset,
               length);
}

static bool gets_all(void)
{
    size_t transferred;

    return got(
        pinion_ioctl(file, IOCTL_EDU_GET, NULL, 0, prepare_get(), EDU_MEMORY_SIZE, &transferred),
        &transferred, 0, EDU_MEMORY_SIZE);
}

static bool puts_and_reads(void)
{
    return NT_SUCCESS(pinion_ioctl(file, IOCTL_EDU_PUT, prepare_put(0, EDU_MEMORY_SIZE),
                                   EDU_MEMORY_SIZE, NULL, 0, NULL)) &&
           reads(0, EDU_MEMORY_SIZE);
}

static bool writes_and_gets(void)
{
    return NT_SUCCESS(pinion_write(file, prepare_put(77, 3000), 3000, 77, NULL)) && gets_all();
}

static NTSTATUS move_pages(ULONG code, size_t *transferred)
{
    const EDU_PART part = {ACROSS_PAGES, EDU_MEMORY_SIZE};

    return pinion_ioctl(file, code, &part, sizeof part, buffer, BUFFER_SIZE, transferred);
}

static bool shares_pages(void)
{
    size_t transferred;

    prepare_put(0, EDU_MEMORY_SIZE);

    NTSTATUS status = move_pages(IOCTL_EDU_PUT_PAGES, NULL);
    if (status == STATUS_NOT_SUPPORTED) {
        puts("skipped: the caller's own pages, which need DMA remapping");
        return true;
    }
    if (!step("in by the caller's own pages, read-only", NT_SUCCESS(status) && gets_all()))
        return false;
    prepare_get();
    status = move_pages(IOCTL_EDU_GET_PAGES, &transferred);
    return step("out by the caller's own pages", got(status, &transferred, 0, EDU_MEMORY_SIZE));
}

static bool refuses_what_does_not_fit(void)
{
    const EDU_PART past_the_end = {BUFFER_SIZE - 1, 2};

    return pinion_write(file, buffer, 2, EDU_MEMORY_SIZE - 1, NULL) == STATUS_INVALID_PARAMETER &&
           pinion_read(file, buffer, 1, -1, NULL) == STATUS_INVALID_PARAMETER &&
           pinion_ioctl(file, IOCTL_EDU_PUT, buffer, EDU_MEMORY_SIZE + 1, NULL, 0, NULL) ==
               STATUS_INVALID_PARAMETER &&
           pinion_ioctl(file, IOCTL_EDU_GET_PAGES, &past_the_end, sizeof past_the_end, buffer,
                        BUFFER_SIZE, NULL) == STATUS_INVALID_PARAMETER;
}

/* Of two writes to a stopped device, one is cancelled and the other waits for the restart. */
static bool holds_requests_while_stopped(void)
{
    PDEVICE_OBJECT device = pinion_device(NULL);
    const UCHAR other = 0;

    if (!NT_SUCCESS(pinion_stop_device(device)))
        return false;

    struct pinion_request *kept =
        pinion_begin_write(file, prepare_put(0, EDU_MEMORY_SIZE), EDU_MEMORY_SIZE, 0);
    struct pinion_request *dropped = pinion_begin_write(file, &other, 1, 500);
    pinion_cancel(dropped);

    bool cancelled = pinion_wait(dropped, NULL) == STATUS_CANCELLED;
    pinion_start_device(device);
    return NT_SUCCESS(pinion_wait(kept, NULL)) && reads(100, 600) && cancelled;
}

static bool gives_up_on_a_hung_device(void)
{
    edu_model_stall();
    return step("a transfer that times out",
                pinion_read(file, prepare_get(), 100, 0, NULL) == STATUS_IO_TIMEOUT) &&
           step("no transfer after that",
                pinion_read(file, buffer, 100, 0, NULL) == STATUS_IO_DEVICE_ERROR);
}

static bool takes_every_path(void)
{
    return step("in by a common buffer, out by a list", puts_and_reads()) &&
           step("in by a list, out by a common buffer", writes_and_gets()) && shares_pages() &&
           step("requests that do not fit", refuses_what_does_not_fit()) &&
           step("a stop, a cancel and a restart", holds_requests_while_stopped());
}

static bool open_device(void)
{
    buffer = pinion_user_alloc(BUFFER_SIZE);
    return buffer && NT_SUCCESS(pinion_open_interface(&GUID_DEVINTERFACE_EDU, &file));
}

/* Unloading closes the file and removes the device. */
static bool run_driver(PDEVICE_OBJECT device, bool (*use_device)(void))
{
    PDRIVER_OBJECT driver;

    if (!NT_SUCCESS(pinion_load_driver("edu", DriverEntry, &driver)))
        return false;

    bool works = step("the start", NT_SUCCESS(pinion_add_device(driver, device)) &&
                                       NT_SUCCESS(pinion_start_device(device))) &&
                 open_device() && use_device();
    return NT_SUCCESS(pinion_unload_driver(driver)) && works;
}

int main(int argc, char **argv)
{
    bool has_line = argc > 1 && strcmp(argv[1], "line") == 0;
    bool stalls = argc > 1 && strcmp(argv[1], "stall") == 0;

    if (!NT_SUCCESS(pinion_boot(NULL)) ||
        !NT_SUCCESS(edu_model_start(pinion_device(NULL), !has_line)))
        return 2;

    bool works =
        run_driver(pinion_device(NULL), stalls ? gives_up_on_a_hung_device : takes_every_path);
    edu_model_stop();
    return pinion_shutdown() != 0 || !works;
}

/* QEMU's arguments: a chipset with an IOMMU, the arena as its RAM, and the one device. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "host/qemu.h"
#include "machine/arena.h"
#include "machine/qemu/function.h"
#include "verify/verify.h"

__attribute__((format(printf, 3, 4))) static void option(FILE *out, const char *name,
                                                         const char *format, ...)
{
    va_list arguments;

    fprintf(out, "%s%c", name, 0);
    va_start(arguments, format);
    vfprintf(out, format, arguments);
    va_end(arguments);
    fputc(0, out);
}

static void add_machine(FILE *out, const struct qemu_files *files)
{
    fprintf(out, "%s%c-nodefaults%c-no-user-config%c", QEMU_PROGRAM, 0, 0, 0);
    option(out, "-display", "none");
    option(out, "-machine",
           "q35,memory-backend=ram,max-ram-below-4g=%llu,pit=off,smbus=off,sata=off,i8042=off",
           QEMU_LOW_RAM);
    option(out, "-m", "%zuK", arena_size() / 1024);
    option(out, "-object",
           "memory-backend-file,id=ram,size=%zu,mem-path=/proc/self/fd/"
           "%d,share=on,reserve=off,dump=off",
           arena_size(), arena_file());
    option(out, "-device", "intel-iommu,intremap=off,aw-bits=48");

    /* Not every build has qtest's own accelerator, so a processor runs firmware that only halts. */
    option(out, "-accel", "tcg,tb-size=1");
    option(out, "-bios", "/proc/self/fd/%d", files->firmware);
    /* The clock jumps to a device's next timer, so that its delays take no time. */
    option(out, "-icount", "shift=0,sleep=off");
    option(out, "-seed", "%" PRIu64, machine_settings->seed);

    option(out, "-chardev", "socket,id=qtest,fd=%d", files->qtest);
    option(out, "-qtest", "chardev:qtest");
    option(out, "-qtest-log", "none");
    option(out, "-d", "guest_errors");
    option(out, "-trace", TRACE_ENABLED);
    option(out, "-trace", TRACE_REFUSAL);
    option(out, "-trace", TRACE_MESSAGE);
}

/* Returns the property that joins the device to it. */
static const char *add_backend(FILE *out, const struct qemu_function *function,
                               const struct qemu_files *files)
{
    switch (function->model.backend) {
    case QEMU_NETWORK:
        option(out, "-netdev", "socket,id=wire,fd=%d", files->channels[0]);
        return ",netdev=wire";
    case QEMU_SERIAL_LINE:
        option(out, "-chardev", "socket,id=port,fd=%d", files->channels[0]);
        return ",chardev=port";
    case QEMU_DISK:
        option(out, "-blockdev", "driver=file,node-name=disk,locking=off,filename=/proc/self/fd/%d",
               function->storage);
        return ",drive=disk";
    case QEMU_MEMORY:
        option(out, "-object",
               "memory-backend-file,id=shared,size=%" PRIu64 ",mem-path=/proc/self/fd/%d,share=on",
               function->device->settings->qemu_storage, function->storage);
        return ",memdev=shared";
    default:
        return "";
    }
}

static void add_device(FILE *out, const struct qemu_function *function,
                       const struct qemu_files *files)
{
    const struct qemu_model *model = &function->model;
    const struct machine_device *device = function->device;
    const char *backend = add_backend(out, function, files);
    /* Without the first two of these, a virtio device would go round the IOMMU. */
    const char *virtio = strncmp(model->name, "virtio-", strlen("virtio-")) == 0
                             ? ",iommu_platform=on,disable-legacy=on,ioeventfd=off"
                             : "";

    option(out, "-device", "%s,addr=%d,romfile=%s%s%s%s", model->name, QEMU_SLOT, backend, virtio,
           model->properties, device->settings->qemu_properties);
    for (size_t port = 1; model->backend == QEMU_SERIAL_PORTS && port <= device->far_side->count;
         port++) {
        option(out, "-chardev", "socket,id=port%zu,fd=%d", port, files->channels[port - 1]);
        option(out, "-device", "virtserialport,nr=%zu,chardev=port%zu,name=port%zu", port, port,
               port);
    }
}

char *qemu_arguments(const struct qemu_function *function, const struct qemu_files *files,
                     size_t *size)
{
    char *text = NULL;
    FILE *out = open_memstream(&text, size);

    if (!out)
        return NULL;
    add_machine(out, files);
    add_device(out, function, files);

    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return text;
    free(text);
    return NULL;
}

/* The registers are callbacks on the driver's threads. The engine is a thread of its own. */
#include "model.h"

#include <pthread.h>
#include <unistd.h>

#include "hardware.h"

/* What the real device takes. -DEDU_TRANSFER_MS=1 makes a sweep of failures much quicker. */
#ifndef EDU_TRANSFER_MS
#define EDU_TRANSFER_MS 100
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static struct edu {
    PDEVICE_OBJECT device;
    bool has_message;
    bool stopping;
    bool stalled;
    pthread_t engine;
    ULONG causes;
    ULONG64 source, destination, count, command;
    UCHAR memory[EDU_MEMORY_SIZE];
} edu;

static ULONG64 *engine_register(ULONG offset)
{
    switch (offset) {
    case EDU_SOURCE:
        return &edu.source;
    case EDU_DESTINATION:
        return &edu.destination;
    case EDU_COUNT:
        return &edu.count;
    case EDU_COMMAND:
        return &edu.command;
    default:
        return NULL;
    }
}

static ULONG64 read_register(void *context, unsigned bar, ULONG offset, unsigned width)
{
    ULONG64 value = MAXULONG64;

    (void)context;
    (void)bar;
    pthread_mutex_lock(&lock);
    if (offset == EDU_IDENTITY && width == sizeof(ULONG))
        value = EDU_IDENTITY_VALUE;
    else if (offset == EDU_INTERRUPT_STATUS && width == sizeof(ULONG))
        value = edu.causes;
    else if (engine_register(offset) && width >= sizeof(ULONG))
        value = *engine_register(offset);
    pthread_mutex_unlock(&lock);
    return value;
}

static void acknowledge(ULONG causes)
{
    edu.causes &= ~causes;
    if (!edu.causes && !edu.has_message)
        pinion_set_interrupt_line(edu.device, false);
}

static void write_register(void *context, unsigned bar, ULONG offset, unsigned width, ULONG64 value)
{
    (void)context;
    (void)bar;
    pthread_mutex_lock(&lock);
    if (offset == EDU_INTERRUPT_ACKNOWLEDGE && width == sizeof(ULONG))
        acknowledge((ULONG)value);
    else if (engine_register(offset) && width >= sizeof(ULONG) && !(edu.command & EDU_COMMAND_RUN))
        *engine_register(offset) = value;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
}

/* The real device cuts a RAM address to 28 bits. Under edu.ini, Pinion reports such an address. */
static void move_bytes(void)
{
    bool to_ram = edu.command & EDU_COMMAND_TO_RAM;
    PHYSICAL_ADDRESS ram = {.QuadPart = (LONGLONG)(to_ram ? edu.destination : edu.source)};
    ULONG64 offset = (to_ram ? edu.source : edu.destination) - EDU_MEMORY_BASE;

    if (offset >= EDU_MEMORY_SIZE || edu.count > EDU_MEMORY_SIZE - offset)
        ASSERTMSG("the transfer leaves the device's memory, which aborts QEMU", FALSE);
    else if (to_ram)
        pinion_dma_write(edu.device, ram, edu.memory + offset, edu.count);
    else
        pinion_dma_read(edu.device, ram, edu.memory + offset, edu.count);
}

static void finish_transfer(void)
{
    edu.command &= ~(ULONG64)EDU_COMMAND_RUN;
    if (!(edu.command & EDU_COMMAND_INTERRUPT))
        return;
    edu.causes |= EDU_INTERRUPT_DMA;
    if (edu.has_message)
        pinion_send_interrupt_message(edu.device, 0);
    else
        pinion_set_interrupt_line(edu.device, true);
}

/* The bytes move at the end of the time, so a driver that does not wait is caught. */
static void *run_engine(void *unused)
{
    pthread_mutex_lock(&lock);
    while (edu.command & EDU_COMMAND_RUN || !edu.stopping) {
        if (!(edu.command & EDU_COMMAND_RUN) || (edu.stalled && !edu.stopping)) {
            pthread_cond_wait(&changed, &lock);
            continue;
        }
        pthread_mutex_unlock(&lock);
        usleep(EDU_TRANSFER_MS * 1000);
        pthread_mutex_lock(&lock);
        move_bytes();
        finish_transfer();
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

NTSTATUS edu_model_start(PDEVICE_OBJECT device, bool has_message)
{
    const struct pinion_model model = {
        .vendor_id = EDU_VENDOR_ID,
        .device_id = EDU_DEVICE_ID,
        .class_code = 0x00FF00,
        .revision = 0x10,
        .bars = {{.length = EDU_BAR_LENGTH}},
        .messages = has_message,
        .read = read_register,
        .write = write_register,
    };

    edu = (struct edu){.device = device, .has_message = has_message};

    NTSTATUS status = pinion_attach_model(device, &model, NULL);
    if (NT_SUCCESS(status) && pthread_create(&edu.engine, NULL, run_engine, NULL) != 0)
        return STATUS_INSUFFICIENT_RESOURCES;
    return status;
}

void edu_model_stall(void)
{
    pthread_mutex_lock(&lock);
    edu.stalled = true;
    pthread_mutex_unlock(&lock);
}

void edu_model_stop(void)
{
    pthread_mutex_lock(&lock);
    edu.stopping = true;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    pthread_join(edu.engine, NULL);
}

/* Takes the steps of one input of the fuzzer. */
#include <pinion.h>
#include <pinion/fuzz.h>

#include "harness/main/run_driver.h"
#include "harness/requests/explorer.h"
#include "harness/requests/fuzz_step.h"
#include "harness/requests/oids.h"
#include "harness/requests/vary.h"
#include "io/device.h"
#include "machine/simulated/simulated.h"
#include "mm/block.h"

enum {
    BUFFER_SIZE = UINT16_MAX + 1,
    MOST_FILES = 8, /* more than there are names, so that one device can be open twice */
    MOST_PENDING = 8
};

/* The application's memory. It lasts as long as the machine, and is zero between inputs. */
static struct fuzz_memory {
    UCHAR input[BUFFER_SIZE];
    UCHAR output[BUFFER_SIZE];
    UCHAR addressed[BUFFER_SIZE];
} * memory;

struct fuzz_run {
    PDEVICE_OBJECT pdo; /* NULL for a driver with no plug and play */
    struct driver_entrances entrances;
    PFILE_OBJECT files[MOST_FILES];
    struct pinion_request *pending[MOST_PENDING];
    size_t most_output;
    size_t most_input;
    bool has_given_address;
};

static PFILE_OBJECT file_of(struct fuzz_run *run, const struct fuzz_step *step)
{
    size_t slot = step->file % MOST_FILES;

    if (!run->files[slot] && run->entrances.count)
        pinion_open(run->entrances.names[slot % run->entrances.count], &run->files[slot]);
    return run->files[slot];
}

static void *pointer_to(void *valid, unsigned choice)
{
    return choice == FUZZ_POINTER_KERNEL     ? KERNEL_ADDRESS
           : choice == FUZZ_POINTER_UNMAPPED ? UNMAPPED_ADDRESS
                                             : valid;
}

static void fill_input(struct fuzz_run *run, const struct fuzz_step *step, const UCHAR *data)
{
    const void *address = memory->addressed;

    memset(memory->input, 0, step->input_length);
    memcpy(memory->input, data, min(step->data_length, step->input_length));
    if (step->has_address)
        memcpy(memory->input + step->address_index * sizeof address, &address, sizeof address);
    run->has_given_address |= step->has_address;
    run->most_input = max(run->most_input, max(step->input_length, 4 * sizeof address));
    run->most_output = max(run->most_output, step->output_length);
}

/* A place for one more request, or NULL. */
static struct pinion_request **free_slot(struct fuzz_run *run)
{
    for (struct pinion_request **slot = run->pending; slot < run->pending + MOST_PENDING; slot++) {
        if (pinion_is_pending(*slot))
            continue;
        pinion_wait(*slot, NULL);
        *slot = NULL;
        return slot;
    }
    return NULL;
}

static void send_irp(struct fuzz_run *run, const struct fuzz_step *step)
{
    PFILE_OBJECT file = file_of(run, step);
    struct pinion_request **slot = file ? free_slot(run) : NULL;
    void *input = pointer_to(memory->input, step->input_pointer);
    void *output = pointer_to(memory->output, step->output_pointer);

    if (!slot)
        return;
    if (step->action == FUZZ_READ)
        *slot = pinion_begin_read(file, output, step->output_length, step->code);
    else if (step->action == FUZZ_WRITE)
        *slot = pinion_begin_write(file, input, step->input_length, step->code);
    else
        *slot = pinion_begin_ioctl(file, step->code, input, step->input_length, output,
                                   step->output_length);
}

static void send_oid(const struct fuzz_run *run, const struct fuzz_step *step)
{
    struct ndis_adapter *adapter = run->pdo ? ndis_adapter_on(device_of(run->pdo)) : NULL;

    if (!adapter || oid_is_from_ndis(step->code))
        return;
    if (step->action == FUZZ_SET_OID)
        pinion_ndis_set(run->pdo, step->code, memory->input, step->input_length);
    else
        pinion_ndis_query(run->pdo, step->code, memory->output, step->output_length);
}

static void close_file(struct fuzz_run *run, size_t slot)
{
    if (run->files[slot])
        pinion_close(run->files[slot]);
    run->files[slot] = NULL;
}

/* A blank function finishes nothing, so a driver that waits for it would rightly wait for ever. */
static bool may_wait_for_blank(const struct fuzz_run *run)
{
    bool is_busy = false;

    for (size_t i = 0; i < MOST_PENDING; i++)
        is_busy |= pinion_is_pending(run->pending[i]);
    return is_busy && run->pdo && simulated_is_blank(device_of(run->pdo));
}

static void change_state(const struct fuzz_run *run, enum fuzz_action action)
{
    if (!run->pdo)
        return;
    if (action == FUZZ_UNPLUG)
        pinion_unplug_device(run->pdo);
    else if (action == FUZZ_SLEEP && !may_wait_for_blank(run))
        sleep_and_wake(run->pdo);
    else if (!may_wait_for_blank(run))
        stop_and_restart(run->pdo);
}

static void take_step(struct fuzz_run *run, const struct fuzz_step *step, const UCHAR *data)
{
    if (step->action <= FUZZ_SET_OID)
        fill_input(run, step, data);
    if (step->action <= FUZZ_WRITE)
        send_irp(run, step);
    else if (step->action <= FUZZ_SET_OID)
        send_oid(run, step);
    else if (step->action == FUZZ_CANCEL)
        pinion_cancel(run->pending[step->file % MOST_PENDING]);
    else if (step->action == FUZZ_CLOSE)
        close_file(run, step->file % MOST_FILES);
    else if (step->action == FUZZ_DRAIN)
        pinion_drain();
    else
        change_state(run, step->action);
}

const UCHAR *fuzz_next_step(const UCHAR **input, size_t *size, struct fuzz_step *step)
{
    if (*size < sizeof *step)
        return NULL;
    memcpy(step, *input, sizeof *step);
    step->action %= FUZZ_ACTIONS;
    step->data_length = (uint8_t)min(step->data_length, *size - sizeof *step);

    const UCHAR *data = *input + sizeof *step;
    *input = data + step->data_length;
    *size -= sizeof *step + step->data_length;
    return data;
}

static void take_steps(struct fuzz_run *run, const UCHAR *input, size_t size)
{
    struct fuzz_step step;

    for (const UCHAR *data; (data = fuzz_next_step(&input, &size, &step));) {
        pinion_fail_next(step.fails_a_call ? PINION_FAULT_FAIL : PINION_FAULT_NONE);
        take_step(run, &step, data);
    }
    pinion_fail_next(PINION_FAULT_NONE);
}

/* As the application's exit does. */
static void finish(struct fuzz_run *run, PDRIVER_OBJECT driver)
{
    for (size_t i = 0; i < MOST_PENDING; i++) {
        if (pinion_is_pending(run->pending[i]))
            pinion_cancel(run->pending[i]);
    }
    for (size_t i = 0; i < MOST_FILES; i++)
        close_file(run, i);
    if (may_wait_for_blank(run))
        pinion_unplug_device(run->pdo);
    files_close_on(driver);
    for (size_t i = 0; i < MOST_PENDING; i++)
        pinion_wait(run->pending[i], NULL);
    memset(memory->input, 0, run->most_input);
    memset(memory->output, 0, run->most_output);
    memset(memory->addressed, 0, run->has_given_address ? BUFFER_SIZE : 0);
    entrances_free(&run->entrances);
}

static bool boot(void)
{
    blocks_refuse_huge = true;
    memory = NT_SUCCESS(pinion_boot(NULL)) ? pinion_user_alloc(sizeof *memory) : NULL;
    return memory;
}

bool pinion_fuzz_driver(PDRIVER_INITIALIZE entry, const void *input, size_t size)
{
    LIBRARY_CALL();
    PDRIVER_OBJECT driver;

    if ((!machine_settings || !memory) && !boot())
        return false;
    if (driver_bring_up(entry, &driver)) {
        struct fuzz_run run = {driver->DriverExtension->AddDevice ? pinion_device(NULL) : NULL};

        entrances_find(&run.entrances, driver, run.pdo);
        take_steps(&run, input, size);
        finish(&run, driver);
    }
    /* Only a shutdown gets rid of a driver that cannot be unloaded. */
    if (driver && !NT_SUCCESS(pinion_unload_driver(driver)))
        return !pinion_shutdown();
    return !findings_error_count();
}

#include "cli/sweep/sweep.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/support/terminal.h"
#include "cli/sweep/launch.h"
#include "cli/sweep/machines.h"
#include "cli/sweep/record_reader.h"
#include "cli/sweep/verdict.h"
#include "verify/record.h"

struct sweep {
    const struct cli_options *options;
    const char *program;
    size_t planned;
    size_t done;
};

struct attempt {
    struct cli_job job;
    struct sweep *sweep;
    struct machine_result *machine;
    struct sweep_run *run;
    char *record;
};

static void attempt_finished(struct cli_job *job);

static void plan_run(struct sweep *sweep, struct machine_result *machine, const char *layers,
                     const struct fault_place *fault)
{
    struct attempt *attempt = allocate(sizeof *attempt);
    struct sweep_run *run = allocate(sizeof *run);

    *run = (struct sweep_run){.machine = layers, .fault = fault};
    DL_APPEND(machine->runs, run);
    *attempt = (struct attempt){
        {.finished = attempt_finished, .context = attempt}, sweep, machine, run, NULL};
    attempt->record = launch_prepare(&attempt->job, run, sweep->program, sweep->options);
    if (!machine->has_hardware && !sweep->options->stress_hardware)
        job_set_variable(&attempt->job, NO_HARDWARE_VARIABLE, "1");
    jobs_add(&attempt->job);
    sweep->planned++;
}

static void attempt_finished(struct cli_job *job)
{
    struct attempt *attempt = job->context;
    struct sweep *sweep = attempt->sweep;
    struct sweep_run *run = attempt->run;

    record_read(run, attempt->record);
    unlink(attempt->record);
    judge_run(run, job, sweep->options->strict);
    /* After a hang, most runs of the sweep would only wait out the time limit too. */
    if (!sweep->options->no_faults && !attempt->machine->is_spared && !run->timed_out) {
        for (const struct fault_place *place = run->places; place; place = place->next)
            plan_run(sweep, attempt->machine, run->machine, place);
    }
    progress_show("running", ++sweep->done, sweep->planned);
    job_free(job);
    free(attempt->record);
    free(attempt);
}

void sweep(struct check_results *results, const char *program, const struct word_list *machines)
{
    struct sweep sweep = {.options = results->options, .program = program};
    bool takes_turns = sweep.options->stress_hardware; /* a device serves one process at a time */

    results->machine_count = machines->count;
    results->machines = allocate(machines->count * sizeof *results->machines);
    for (size_t i = 0; i < machines->count; i++) {
        struct machine_result *machine = &results->machines[i];

        machine->has_hardware = machine_has_hardware(machines->items[i]);
        machine->is_spared = machine->has_hardware && !sweep.options->stress_hardware;
        takes_turns |= machine->has_hardware;
        plan_run(&sweep, machine, machines->items[i], NULL);
    }
    progress_show("running", 0, sweep.planned);
    jobs_run(takes_turns ? 1 : sweep.options->jobs);
    progress_clear();
}

#include "cli/results/test_code.h"

#include "cli/support/text_table.h"

static void add_function(struct test_code *test, const struct result_frame *frame)
{
    if (!frame)
        return;
    *text_table_slot(&test->files, frame->file) = (void *)frame;
    *text_table_slot(&test->functions, frame->function) = (void *)frame;
}

static void look_for_driver_file(struct test_code *test, const struct result_frame *stack)
{
    for (; stack && !test->has_driver_file; stack = stack->next)
        test->has_driver_file = stack->line && !text_table_find(test->files, stack->file);
}

/*
 * Where test and driver share a file, only their style tells them apart. A test's helper returns
 * `int` where a driver has NTSTATUS, and leaves the kernel to the driver's functions.
 */
static void add_helpers(struct test_code *test, const struct result_call *call)
{
    for (; call && call->next; call = call->next) {
        if (is_driver_code(test, call->function) && call->function->returns != RETURNS_INT)
            return;
        add_function(test, call->function);
    }
}

struct test_code test_code_of(const struct sweep_run *run, const struct sweep_run *plain,
                              const struct result_frame *assertion)
{
    struct test_code test = {0};

    for (size_t i = 0; plain->test_files && i < plain->test_files->count; i++)
        *text_table_slot(&test.files, short_path(plain->test_files->items[i])) = (void *)plain;
    for (const struct result_note *call = plain->test_calls; call; call = call->next) {
        for (const struct result_frame *frame = call->stack; frame; frame = frame->next)
            add_function(&test, frame);
    }
    for (const struct result_call *call = run->calls_during; call; call = call->next) {
        if (!call->site || !call->site->line)
            add_function(&test, call->function);
        else if (same_line(call->site, assertion))
            add_function(&test, call->site);
    }
    look_for_driver_file(&test, run->injected_at);
    for (const struct result_problem *problem = run->problems; problem; problem = problem->next)
        look_for_driver_file(&test, problem->stack);
    for (const struct result_note *release = plain->releases; release; release = release->next)
        look_for_driver_file(&test, release->stack);
    if (!test.has_driver_file)
        add_helpers(&test, run->calls_during);
    return test;
}

void test_code_free(struct test_code *test)
{
    text_table_free(&test->files);
    text_table_free(&test->functions);
}

bool is_driver_code(const struct test_code *test, const struct result_frame *frame)
{
    if (!frame || !frame->line)
        return false;
    if (test->has_driver_file)
        return !text_table_find(test->files, frame->file);
    return !text_table_find(test->functions, frame->function);
}

bool same_function(const struct result_frame *one, const struct result_frame *other)
{
    return one && other && same_text(one->function, other->function) &&
           same_text(one->file, other->file);
}

/* The ledger finds each object among many, and lets go of those that ended long ago. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "support/memory.h"

enum {
    CLOSED_ROWS_KEPT = 8192
};

TEST(each_of_many_blocks_is_found_while_others_come_and_go)
{
    enum {
        BLOCKS = 5 * CLOSED_ROWS_KEPT,
        STRIDE = 7919 /* prime, so that it visits each block once */
    };

    boot("default");
    char **blocks = required(calloc(BLOCKS, sizeof *blocks));

    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = nonpaged(1 + i % 100);
    for (size_t i = 0; i < BLOCKS; i++)
        ExFreePool(blocks[i * STRIDE % BLOCKS]);
    assert_reports("pool-double-free", ExFreePool(blocks[(BLOCKS - 1) * STRIDE % BLOCKS]));
    assert_reports("pool-bad-free", ExFreePool(blocks[0]));
    free(blocks);
}

/* Each cancelled timer ends an object, under the lock of the timers and not that of memory. */
static void *cancel_timers(void *unused)
{
    KTIMER timer;

    KeInitializeTimer(&timer);
    for (size_t i = 0; i < 3 * CLOSED_ROWS_KEPT; i++) {
        KeSetTimer(&timer, (LARGE_INTEGER){.QuadPart = -10000000000}, NULL);
        KeCancelTimer(&timer);
    }
    return unused;
}

static bool is_reserved(void *address)
{
    return msync(PAGE_ALIGN(address), PAGE_SIZE, MS_ASYNC) == 0;
}

TEST(an_old_mapping_gives_up_its_addresses_in_the_close_of_any_object)
{
    boot("default");
    PMDL mdl = lock_buffer(user_buffer(PAGE_SIZE), PAGE_SIZE);
    char *mapped = system_address(mdl);

    unlock_buffer(mdl);
    assert_true(is_reserved(mapped));
    cancel_timers(NULL);
    assert_false(is_reserved(mapped));
}

TEST(old_mappings_are_forgotten_while_another_thread_makes_more)
{
    pthread_t thread;

    boot("default");
    char *buffer = user_buffer(PAGE_SIZE);

    assert_int_equal(pthread_create(&thread, NULL, cancel_timers, NULL), 0);
    for (int i = 0; i < 2000; i++) {
        PMDL mdl = lock_buffer(buffer, PAGE_SIZE);

        *system_address(mdl) = (char)i;
        unlock_buffer(mdl);
        assert_int_equal(*buffer, (char)i);
    }
    pthread_join(thread, NULL);
}

RUN_TESTS(CASE(each_of_many_blocks_is_found_while_others_come_and_go),
          CASE(an_old_mapping_gives_up_its_addresses_in_the_close_of_any_object),
          CASE(old_mappings_are_forgotten_while_another_thread_makes_more))

/* What the wrappers of POSIX's routines need of the scheduler, beyond the table. */
#pragma once

#include "scheduler/scheduler.h"

/* Each is weak, since a program with the static library may have a wrapper of its own; and aligned,
 * since C++ takes a pointer to a member function at an odd address for a virtual one. */
#define WRAPPER __attribute__((weak, aligned(2)))

/* Opens a wrapper: a switch can come before the call. */
#define PROGRAMS_STEP() thread_step(STEP_CALL, __builtin_return_address(0))

/* Every scheduled run begins 1000 s after a boot at the start of 2025. */
#define FIRST_INSTANT           (1000ULL * SECOND)
#define BOOT_SECONDS_SINCE_1970 1735689600ULL

/* The role of a thread that pthread_create started. */
extern const char programs_thread[];

bool is_unlocked(const void *mutex);

/* Sleeps on either back end. `is_programs` if the program itself asked. */
void sleep_as(bool is_programs, uint64_t deadline);

/* A time of POSIX's, on CLOCK_REALTIME or a monotonic clock, as a deadline. */
uint64_t deadline_at(clockid_t clock, const struct timespec *time);

/* A deadline as a time of the host's own CLOCK_REALTIME. */
struct timespec host_time_of(uint64_t deadline);

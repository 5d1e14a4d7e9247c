/* gcov saves its counts at exit(), which a run that a finding or a signal ends never reaches. */
#include <sanitizer/common_interface_defs.h>

#pragma weak __sanitizer_set_death_callback

void __gcov_dump(void);
void __real__exit(int status), __wrap__exit(int status);
int __real_raise(int number), __wrap_raise(int number);

void __wrap__exit(int status)
{
    __gcov_dump();
    __real__exit(status);
}

int __wrap_raise(int number)
{
    __gcov_dump();
    return __real_raise(number);
}

__attribute__((constructor)) static void count_at_a_sanitizers_report(void)
{
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(__gcov_dump);
}

#include "support/test.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static int captured = -1;
static int real_stderr = -1;

int shut_down_clean(void **state)
{
    (void)state;
    if (captured >= 0)
        fputs(capture_end(), stderr);
    pinion_shutdown();
    return pinion_take_findings(NULL) == 0 ? 0 : -1;
}

void boot(const char *machine)
{
    pinion_shutdown();
    assert_no_findings();
    assert_success(pinion_boot(machine));
}

static UCHAR pattern_byte(size_t index, unsigned seed)
{
    return (UCHAR)(((index + 1) * 0x9E3779B97F4A7C15ULL >> 56) + seed);
}

void fill_pattern(void *buffer, size_t length, unsigned seed)
{
    for (size_t i = 0; i < length; i++)
        ((UCHAR *)buffer)[i] = pattern_byte(i, seed);
}

bool has_pattern(const void *buffer, size_t length, unsigned seed)
{
    for (size_t i = 0; i < length; i++) {
        if (((const UCHAR *)buffer)[i] != pattern_byte(i, seed))
            return false;
    }
    return true;
}

bool is_filled_with(const void *buffer, size_t length, UCHAR value)
{
    const UCHAR *bytes = buffer;

    return length == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, length - 1) == 0);
}

PMDL lock_buffer(void *buffer, size_t length)
{
    PMDL mdl = IoAllocateMdl(buffer, (ULONG)length, FALSE, FALSE, NULL);

    assert_non_null(mdl);
    MmProbeAndLockPages(mdl, KernelMode, IoWriteAccess);
    assert_true(mdl->MdlFlags & MDL_PAGES_LOCKED);
    return mdl;
}

void unlock_buffer(PMDL mdl)
{
    MmUnlockPages(mdl);
    IoFreeMdl(mdl);
}

void capture_begin(void)
{
    captured = memfd_create("stderr", 0);
    real_stderr = dup(STDERR_FILENO);
    assert_true(captured >= 0 && real_stderr >= 0);
    dup2(captured, STDERR_FILENO);
}

const char *capture_end(void)
{
    static char text[64 * KIB];
    ssize_t length = pread(captured, text, sizeof text - 1, 0);

    text[length > 0 ? length : 0] = '\0';
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    close(captured);
    captured = -1;
    return text;
}

const char *run_in_child(void (*body)(void), int *wait_status)
{
    fflush(NULL);
    capture_begin();

    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL); /* or cmocka would go on with the other tests in the child */
        body();
        _exit(0);
    }
    assert_int_equal(waitpid(child, wait_status, 0), child);
    return capture_end();
}

void skip_unless_deadlocks_show(void)
{
    if (dlsym(RTLD_DEFAULT, "__tsan_init"))
        skip();
}

void assert_contains_at(const char *text, const char *part, const char *file, int line)
{
    if (strstr(text, part))
        return;
    print_error("expected \"%s\" in:\n%s\n", part, text);
    _fail(file, line);
}

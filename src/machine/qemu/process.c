/* Starting and ending QEMU. */
#include <argz.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/qemu.h"
#include "machine/arena.h"
#include "machine/qemu/function.h"
#include "verify/record.h"

enum {
    FIRMWARE_SIZE = 64 * 1024,
    RESET_VECTOR = FIRMWARE_SIZE - 16,
    EXIT_NOTHING_PROVED = 3,
    EXIT_NOT_RUN = 127
};

static int keep(struct qemu_files *files, int file)
{
    if (file >= 0)
        files->items[files->count++] = file;
    return file;
}

/* Returns Pinion's end, and keeps QEMU's. */
static int open_pair(struct qemu_files *files, int type, int *theirs)
{
    int ends[2] = {-1, -1};

    socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends);
    if (theirs)
        *theirs = ends[1];
    keep(files, ends[1]);
    return ends[0];
}

static bool make_firmware(struct qemu_files *files)
{
    static const char halt_for_ever[16] = "\xFA\xF4\xEB\xFD"; /* cli; hlt; jmp back to hlt */

    files->firmware = keep(files, memfd_create("firmware", MFD_CLOEXEC));
    return files->firmware >= 0 &&
           pwrite(files->firmware, halt_for_ever, sizeof halt_for_ever, RESET_VECTOR) > 0;
}

static bool make_backend(struct qemu_function *function, struct qemu_files *files)
{
    struct far_side *far = function->device->far_side;
    enum qemu_backend backend = function->model.backend;

    if (backend == QEMU_DISK || backend == QEMU_MEMORY) {
        function->storage = memfd_create("storage", MFD_CLOEXEC);
        return function->storage >= 0 &&
               ftruncate(function->storage, (off_t)function->device->settings->qemu_storage) == 0;
    }

    size_t wanted = backend == QEMU_SERIAL_PORTS ? function->device->settings->qemu_ports
                                                 : backend != QEMU_NOTHING;
    files->channels = files->items + files->count;
    far->is_wire = backend == QEMU_NETWORK;
    far->wake = function->wake_listener;
    while (far->count < wanted) {
        int end = open_pair(files, far->is_wire ? SOCK_DGRAM : SOCK_STREAM, NULL);

        if (end < 0)
            return false;
        far->channels[far->count++] = (struct far_channel){end};
    }
    return true;
}

/* In the new process, where only system calls are safe. */
static _Noreturn void become_qemu(const char *program, char **arguments,
                                  const struct qemu_files *files, int storage, int log,
                                  pid_t parent)
{
    sigset_t none;

    /* In a group of its own, QEMU does not hear a Ctrl-C that is meant for the program. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent || setpgid(0, 0) != 0)
        _exit(EXIT_NOT_RUN);
    /* A driver can make QEMU abort in every run of a sweep. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    for (size_t i = 0; i < files->count; i++)
        fcntl(files->items[i], F_SETFD, 0);
    fcntl(arena_file(), F_SETFD, 0);
    fcntl(storage, F_SETFD, 0);
    execv(program, arguments);
    _exit(EXIT_NOT_RUN);
}

static bool spawn(struct qemu_function *function, const struct qemu_files *files, int log)
{
    char program[PATH_MAX];
    size_t size = 0;
    char *text = qemu_find(program) ? qemu_arguments(function, files, &size) : NULL;
    char **arguments = text ? calloc(argz_count(text, size) + 1, sizeof *arguments) : NULL;
    pid_t parent = getpid(), child = -1;

    if (arguments) {
        argz_extract(text, size, arguments);
        child = _Fork();
    }
    if (child == 0)
        become_qemu(program, arguments, files, function->storage, log, parent);
    free(arguments);
    free(text);
    function->process = max(child, 0);
    return child > 0;
}

void qemu_launch(struct qemu_function *function)
{
    struct qemu_files files = {0};
    int log;

    function->qtest = open_pair(&files, SOCK_STREAM, &files.qtest);
    function->log = open_pair(&files, SOCK_STREAM, &log);
    if (function->qtest < 0 || function->log < 0 || !make_firmware(&files) ||
        !make_backend(function, &files) || !spawn(function, &files, log))
        qemu_fail(function, "cannot be started: %s", strerror(errno));
    while (files.count)
        close(files.items[--files.count]);
}

int qemu_end(struct qemu_function *function)
{
    int status = 0;

    if (function->process) {
        kill(function->process, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(function->process, &status, 0));
    }
    function->process = 0;
    return status;
}

void qemu_fail(struct qemu_function *function, const char *format, ...)
{
    char cause[QEMU_LINE_SIZE];
    va_list arguments;

    if (function->failure[0])
        return;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(function->failure, sizeof function->failure, "QEMU's %s %s%s%s", function->model.name,
             cause, function->words[0] ? ": " : "", function->words);
    qemu_end(function);
    record_line("broken", function->device->settings->name, function->failure, NULL);
    if (!function->has_started)
        return;

    /* Whatever the driver did from here on would be judged against a device that is not there. */
    fprintf(stderr, "pinion: %s: %s\n", function->device->settings->name, function->failure);
    fflush(NULL);
    _exit(EXIT_NOTHING_PROVED);
}

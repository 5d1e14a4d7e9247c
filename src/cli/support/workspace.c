#include "cli/support/workspace.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/support/base.h"
#include "cli/support/terminal.h"

enum {
    MAX_CHILDREN = 1024,
    MAX_OPEN_FOLDERS = 16
};

struct children {
    pid_t ids[MAX_CHILDREN];
    size_t count;
};

static char *folder;
static int signals = -1;
static sigset_t original_mask;

/* A shell can leave the command children that are not its own: `pinion check > >(tee log)`. */
static struct children inherited;

static bool is_inherited(pid_t id)
{
    for (size_t i = 0; i < inherited.count; i++) {
        if (inherited.ids[i] == id)
            return true;
    }
    return false;
}

static struct children own_children(void)
{
    struct children children = {.count = 0};
    FILE *file = fopen("/proc/thread-self/children", "re");

    if (!file)
        return children;
    for (pid_t id; children.count < MAX_CHILDREN && fscanf(file, "%d", &id) == 1;) {
        if (!is_inherited(id))
            children.ids[children.count++] = id;
    }
    fclose(file);
    return children;
}

/* Each round orphans the next generation, which then comes to this process. */
static void kill_descendants(void)
{
    for (size_t killed = 1; killed;) {
        struct children children = own_children();

        killed = 0;
        for (size_t i = 0; i < children.count; i++) {
            if (kill(children.ids[i], SIGKILL) == 0 && waitpid(children.ids[i], NULL, 0) > 0)
                killed++;
        }
    }
}

static void hold_signals(void)
{
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    struct sigaction action;
    sigset_t held;

    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&held);
    sigaddset(&held, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(stopping); i++) {
        /* What nohup ignores stays ignored. */
        if (sigaction(stopping[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&held, stopping[i]);
    }
    sigprocmask(SIG_BLOCK, &held, &original_mask);
    signals = signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals < 0)
        die("cannot watch for signals: %s", strerror(errno));
}

void workspace_open(void)
{
    const char *variable = getenv("TMPDIR");
    const char *parent = variable && *variable ? variable : "/tmp";
    char *pattern = text_format("%s/pinion-XXXXXX", parent);

    hold_signals();
    inherited = own_children();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* Absolute, since the program may change its working folder before it opens the record. */
    folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!folder)
        die("cannot make a temporary folder in %s: %s", parent, strerror(errno));
    free(pattern);
    atexit(workspace_close);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void workspace_close(void)
{
    if (!folder)
        return;
    progress_clear();
    kill_descendants();
    nftw(folder, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    free(folder);
    folder = NULL;
    close(signals);
    workspace_restore_signals();
}

const char *workspace_folder(void)
{
    return folder;
}

int workspace_signal_descriptor(void)
{
    return signals;
}

void workspace_take_signals(bool ignore_interrupt)
{
    struct signalfd_siginfo taken;

    while (read(signals, &taken, sizeof taken) == sizeof taken) {
        int number = (int)taken.ssi_signo;

        if (number == SIGCHLD || (number == SIGINT && ignore_interrupt))
            continue;
        workspace_close();
        raise(number);
        exit(128 + number);
    }
}

void workspace_restore_signals(void)
{
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

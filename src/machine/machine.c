#include "machine/machine.h"

#include <errno.h>
#include <sys/mman.h>

#include "machine/arena.h"
#include "machine/borrowed.h"
#include "machine/device.h"
#include "machine/frames.h"
#include "machine/history.h"

struct recursive_lock memory_lock;

void *sparse_array(size_t size)
{
    void *array = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (array == MAP_FAILED)
        return NULL;
    madvise(array, size, MADV_NOHUGEPAGE);
    madvise(array, size, MADV_DONTDUMP);
    return array;
}

bool machine_start(void)
{
    devices_start();
    if (frames_start() && arena_start())
        return true;

    int cause = errno;
    machine_stop();
    errno = cause;
    return false;
}

void machine_stop(void)
{
    history_clear();
    borrowed_stop();
    arena_stop();
    frames_stop();
}

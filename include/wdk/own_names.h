/*
 * Names that mean nothing in the Windows kernel, so that a driver may define them. In its object
 * files they get a prefix. Otherwise the driver's `read` or `operator delete` would replace the
 * host's, for the test and for Pinion too.
 */
#pragma once

#ifdef __cplusplus
void *operator new(__SIZE_TYPE__) __asm__("pinion_driver_operator_new");
void *operator new[](__SIZE_TYPE__) __asm__("pinion_driver_operator_new_array");
void operator delete(void *) noexcept __asm__("pinion_driver_operator_delete");
void operator delete[](void *) noexcept __asm__("pinion_driver_operator_delete_array");
void operator delete(void *, __SIZE_TYPE__) noexcept __asm__("pinion_driver_operator_delete_sized");
void operator delete[](void *, __SIZE_TYPE__) noexcept
    __asm__("pinion_driver_operator_delete_array_sized");
#else
#define PINION_PRAGMA(...)    _Pragma(#__VA_ARGS__)
#define PINION_OWN_NAME(name) PINION_PRAGMA(redefine_extname name pinion_driver_##name)

/* clang-format off */
PINION_OWN_NAME(accept) PINION_OWN_NAME(access) PINION_OWN_NAME(alarm)
PINION_OWN_NAME(bind) PINION_OWN_NAME(close) PINION_OWN_NAME(connect)
PINION_OWN_NAME(dup) PINION_OWN_NAME(fallocate) PINION_OWN_NAME(fcntl)
PINION_OWN_NAME(fork) PINION_OWN_NAME(fstat) PINION_OWN_NAME(ftruncate)
PINION_OWN_NAME(getcwd) PINION_OWN_NAME(getline) PINION_OWN_NAME(getpid)
PINION_OWN_NAME(ioctl) PINION_OWN_NAME(kill) PINION_OWN_NAME(link)
PINION_OWN_NAME(listen) PINION_OWN_NAME(lseek) PINION_OWN_NAME(madvise)
PINION_OWN_NAME(mmap) PINION_OWN_NAME(mprotect) PINION_OWN_NAME(munmap)
PINION_OWN_NAME(nanosleep) PINION_OWN_NAME(open) PINION_OWN_NAME(pause)
PINION_OWN_NAME(pipe) PINION_OWN_NAME(poll) PINION_OWN_NAME(pread)
PINION_OWN_NAME(pwrite) PINION_OWN_NAME(random) PINION_OWN_NAME(read)
PINION_OWN_NAME(readv) PINION_OWN_NAME(recv) PINION_OWN_NAME(recvmsg)
PINION_OWN_NAME(select) PINION_OWN_NAME(send) PINION_OWN_NAME(sendmsg)
PINION_OWN_NAME(shutdown) PINION_OWN_NAME(sleep) PINION_OWN_NAME(socket)
PINION_OWN_NAME(stat) PINION_OWN_NAME(sync) PINION_OWN_NAME(syscall)
PINION_OWN_NAME(sysconf) PINION_OWN_NAME(unlink) PINION_OWN_NAME(usleep)
PINION_OWN_NAME(time) PINION_OWN_NAME(wait) PINION_OWN_NAME(write) PINION_OWN_NAME(writev)
/* clang-format on */
#endif

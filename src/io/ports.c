/* Port I/O. A port's "address" is its number, as on x64 Windows. */
#include <inttypes.h>

#include "io/io.h"
#include "machine/gate.h"

/* False if no device answers. The PC's fixed ports, such as 0x80, lie below those of the BARs. */
static bool find_port(uintptr_t port, unsigned width, struct bar_location *found)
{
    static atomic_flag has_told;

    if (bus_find_bar(port, true, found) && width <= found->room)
        return true;
    if (port >= BUS_PORTS)
        report(RULE_REGISTER_RANGE,
               "%s got 0x%" PRIXPTR ", which is no port; a memory resource "
               "needs the READ_REGISTER and WRITE_REGISTER routines",
               current_routine(), port);
    else if (port >= BUS_FIRST_PORT)
        report(RULE_REGISTER_RANGE,
               "%s got port 0x%" PRIXPTR ", which is outside every device's "
               "port resources",
               current_routine(), port);
    else if (!atomic_flag_test_and_set(&has_told))
        report_limit("%s got port 0x%" PRIXPTR ", but the machine has none of a PC's fixed "
                     "devices; such ports read as all ones",
                     current_routine(), port);
    return false;
}

/* `count` accesses to the same port. */
static void access_port(const volatile void *Port, unsigned width, bool write, void *Buffer,
                        size_t count)
{
    struct bar_location at;

    if (!count || !require_pointer(Buffer, count * width, "Buffer"))
        return;

    bool answers = find_port((uintptr_t)Port, width, &at);
    KeMemoryBarrier();
    for (char *item = Buffer; count--; item += width) {
        uint64_t value = 0;

        if (!write) {
            value = answers ? gate_read(at.device, at.bar, at.offset, width) : UINT64_MAX;
            memcpy(item, &value, width);
        } else if (answers) {
            memcpy(&value, item, width);
            gate_write(at.device, at.bar, at.offset, width, value);
        }
    }
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define PORT_ROUTINES(TYPE)                                                                        \
    TYPE READ_PORT_##TYPE(volatile TYPE *Port)                                                     \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        TYPE value = 0;                                                                            \
        access_port(Port, sizeof value, false, &value, 1);                                         \
        return value;                                                                              \
    }                                                                                              \
    VOID WRITE_PORT_##TYPE(volatile TYPE *Port, TYPE Value)                                        \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        access_port(Port, sizeof Value, true, &Value, 1);                                          \
    }                                                                                              \
    VOID READ_PORT_BUFFER_##TYPE(volatile TYPE *Port, TYPE *Buffer, ULONG Count)                   \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        access_port(Port, sizeof(TYPE), false, Buffer, Count);                                     \
    }                                                                                              \
    VOID WRITE_PORT_BUFFER_##TYPE(volatile TYPE *Port, TYPE *Buffer, ULONG Count)                  \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        access_port(Port, sizeof(TYPE), true, Buffer, Count);                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

PORT_ROUTINES(UCHAR)
PORT_ROUTINES(USHORT)
PORT_ROUTINES(ULONG)

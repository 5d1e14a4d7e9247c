"""`pinion check` fails an NDK consumer's creates, registrations, connects and transfers."""
import re
import unittest
from pathlib import Path

from command import ONE_MACHINE, CommandTest

SUPPORT = Path(__file__).resolve().parents[1] / "support"

CONSUMER = """
#include <unistd.h>
#include "support/ndk.h"

/* Only a step is open to injected failures, and this consumer is not ready for any. */
#define STEP(...) do { \\
        pinion_set_faults(true); \\
        NTSTATUS status = (__VA_ARGS__); \\
        pinion_set_faults(false); \\
        if (!NT_VERIFY(NT_SUCCESS(status))) \\
            _exit(1); \\
    } while (0)

static void consume(void)
{
    struct buffer *local = new_buffer(client.pd, PAGE_SIZE, ALL_RIGHTS);
    struct buffer *remote = new_buffer(server.pd, PAGE_SIZE, ALL_RIGHTS);
    struct calls *calls = new_calls();
    static struct side other;
    NDK_MR *mr;

    STEP(CREATE(&mr, client.pd, NdkCreateMr, FALSE));
    STEP(REQUEST(mr, NdkRegisterMr, local->mdl, PAGE_SIZE, 0));
    REQUEST(mr, NdkDeregisterMr);
    STEP(write_to(WHOLE(local), remote->bytes, remote->token));
    STEP(read_from(WHOLE(local), remote->bytes, remote->token));
    CALL(server.qp, NdkReceive, NULL, WHOLE(remote), 1);
    STEP(CALL(client.qp, NdkSend, NULL, WHOLE(local), 1, 0), next_fate(&client));

    SOCKADDR_INET from = socket_address("::1", 0), nobody = socket_address("::1", 9);
    make_side(&other, adapter);
    CREATE(&other.connector, adapter, NdkCreateConnector);
    STEP(REQUEST(other.connector, NdkConnect, other.qp, (PSOCKADDR)&from, sizeof from,
                 (PSOCKADDR)&nobody, sizeof nobody, 0, 0, NULL, 0) == STATUS_CONNECTION_REFUSED
         ? STATUS_SUCCESS : STATUS_UNSUCCESSFUL);
}

static void test(void **state)
{
    pinion_set_faults(false);
    start_connected("default");
    consume();
}

int main(void)
{
    const struct CMUnitTest tests[] = {NDK_CASE(test)};

    next_completion_mode();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
"""


class Sweep(CommandTest):
    def test_each_kind_of_step_is_failed(self):
        self.write("t.c", CONSUMER)
        output = self.pinion("check", *ONE_MACHINE, "-D_GNU_SOURCE", f"-I{SUPPORT.parent}", "t.c",
                             *(SUPPORT / f"{name}.c" for name in ("ndk", "ndk_link", "test")),
                             "-lcmocka", status=1)
        failed = re.findall(r"after (\w+) was made to (\w+)", output)
        self.assertCountEqual(failed, [
            *((name, way) for name in ("NdkCreateMr", "NdkRegisterMr", "NdkConnect")
              for way in ("fail", "pend")),
            *((name, "lose") for name in ("NdkWrite", "NdkRead", "NdkSend"))])


if __name__ == "__main__":
    unittest.main()

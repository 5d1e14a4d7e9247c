"""Each .tmh that a driver includes is generated, and its messages print."""
import unittest

from command import CommandTest, program

TRACE = """
#define WPP_CONTROL_GUIDS WPP_DEFINE_CONTROL_GUID(Ring, (1, 2, 3, 4, 5), WPP_DEFINE_BIT(RING))
#define WPP_LEVEL_FLAGS_ENABLED(level, flags) \\
    (WPP_LEVEL_ENABLED(flags) && WPP_CONTROL(WPP_BIT_##flags).Level >= level && level != 5)
#define WPP_FLAG_EXP_PRE(flag, value) { NTSTATUS failure = (value); if (!NT_SUCCESS(failure)) {
#define WPP_FLAG_EXP_POST(flag, value) ; return; } }
// begin_wpp config
// FUNC Note(LEVEL, FLAGS, MSG, ...);
// FUNC Warn{LEVEL=TRACE_LEVEL_WARNING, FLAGS=RING}(MSG, ...);
// USEPREFIX(Warn, "%!STDPREFIX![%!FUNC!] ");
// FUNC Wrapped{LEVEL=1, FLAGS=RING}((MSG, ...));
// FUNC RETURN_IF_FAILED{FLAG=RING}(EXP);
// USESUFFIX(RETURN_IF_FAILED, "failed: %!STATUS!", failure);
// CUSTOM_TYPE(state, ItemEnum(STATE));
// end_wpp
"""

PROJECT = """<Project><ItemDefinitionGroup><ClCompile>
<WppTraceFunction>Log(LEVEL,MSG,...)</WppTraceFunction>
</ClCompile></ItemDefinitionGroup><ItemGroup><ClCompile Include="d.c" /></ItemGroup></Project>
"""


class Tracing(CommandTest):
    def printed(self, body, header=""):
        self.write("trace.h", header)
        self.write("d.c", '#include <ntddk.h>\n#include "trace.h"\n#include "D.tmh"\n'
                          f"void Run(void) {{ WPP_INIT_TRACING(NULL, NULL); {body} }}\n")
        self.write("t.c", program("Run();", before="void Run(void);"))
        return self.pinion("run", "d.c", "t.c").splitlines()

    def test_functions_from_a_configuration_block(self):
        for compiler in "clang", "gcc":
            self.environment["PINION_CC"] = compiler
            self.assertEqual(self.printed(r"""
                Note(TRACE_LEVEL_ERROR, RING, "%ws %I64x\n", L"wide", 1ULL << 32);
                Note(TRACE_LEVEL_VERBOSE, RING, "turned off by the driver's macro");
                if (DBG) Warn("no arguments"); else Warn("not reached");
                Wrapped(("wrapped %d", 5));
                DoTraceMessage(RING, "%!state!", 3);
                RETURN_IF_FAILED(STATUS_SUCCESS);
                RETURN_IF_FAILED(STATUS_NO_MEMORY);
                Warn("not reached");
            """, TRACE), ["wide 100000000", "[Run] no arguments", "wrapped 5", "3",
                          "failed: 0xC0000017"])

    def test_conversions(self):
        self.assertEqual(self.printed(
            "static const GUID id = {1, 2, 3, {4, 5, 6, 7, 8, 9, 10, 11}};"
            'TraceEvents(1, A, "%!FILE!:%!LINE! %!bool! %!BOOLEAN! %!irql!", 1, 0, 2);'
            'TraceEvents(1, A, "%!IPADDR!:%!PORT! %!GUID!", 0x0100007F, 0x5000, &id);'
            'TraceEvents(1, A, "%!delta! %!HRESULT! %d%%", 1LL << 32, 0x80004005, 7);'
            'TraceEvents(1, A, "%d %!UNKNOWN! %s", 1, 2, 3);'
        ), ["d.c:4 true FALSE 2", "127.0.0.1:80 00000001-0002-0003-0405-060708090a0b",
            "4294967296 0x80004005 7%", "1 %!UNKNOWN! %s"])

    def test_a_function_from_the_project(self):
        self.write("d.vcxproj", PROJECT)
        self.assertEqual(self.printed('Log(1, "ring %u", 2);'), ["ring 2"])


if __name__ == "__main__":
    unittest.main()

/*
 * Fuzzes INF files. Each is refused with a message, or else installs something that a machine
 * takes. A file means the same with a byte order mark and CRLF.
 */
#include <string.h>

#include "cli/project/inf/install.h"
#include "cli/project/scratch.h"
#include "cli/support/files.h"
#include "script.h"
#include "settings/installation.h"

static const char start[] =
    "[Manufacturer]\nM = Models, NTamd64\n[Models.NTamd64]\nD = I, PCI\\VEN_1234\n"
    "[I.Services]\nAddService = s, 2, I\n[I]\nAddReg = R\n[R]\nHKR,";

static const char *const words[] = {"\n[R]\n",
                                    "\n[I]\n",
                                    "\n[I.HW]\n",
                                    "\n[I.Services]\n",
                                    "\n[Strings]\n",
                                    "\n[Manufacturer]\n",
                                    "\n[Models.NTamd64]\nD = I, PCI\\",
                                    "\nAddReg = R",
                                    "\nNeeds = I",
                                    "\nInclude = d.inf",
                                    "\nAddService = ",
                                    "\nS = ",
                                    "\nHKR,,V,",
                                    "\nHKLM,",
                                    "\nHKR,Ndi\\Params\\K,Default,",
                                    "\n",
                                    ",",
                                    ",",
                                    "\"",
                                    ";",
                                    "\\",
                                    " ",
                                    "=",
                                    "%S%",
                                    "%",
                                    "0x10001,",
                                    "0x10008,",
                                    "0xB0001,",
                                    "1,",
                                    "4",
                                    "ff",
                                    "VEN_1234",
                                    "&DEV_0001",
                                    "&CC_0200",
                                    "NT$ARCH$",
                                    ".10",
                                    "*",
                                    "["};

static const char *installed(const char *text)
{
    const struct inf_installation *installation =
        inf_install(inf_read(scratch_file("d.inf", text)), "d");

    return installation->problem ? NULL : inf_installation_text(installation);
}

static void require_accepted(const char *installation)
{
    struct settings_error error;

    setenv(INSTALLATION_VARIABLE, scratch_file("installation", installation), true);

    struct settings *settings = settings_load("device=second", &error);
    unsetenv(INSTALLATION_VARIABLE);
    if (!settings)
        fprintf(stderr, "%s\n", error.text);
    REQUIRE(settings && settings->devices[0].max_messages <= SETTINGS_MAX_MESSAGES);
    settings_free(settings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text_stream stream;

    script_use(data, size);
    fputs(start, text_begin(&stream));
    while (script_has_more()) {
        if (script_rarely(16))
            fputc(' ' + (int)script_choice(95), stream.to);
        fputs(SCRIPT_PICK(words), stream.to);
    }

    const char *text = arena_keep(text_end(&stream));
    const char *plain = installed(text);
    const char *saved =
        installed(arena_format("\xEF\xBB\xBF%s", arena_replaced(text, "\n", "\r\n")));
    REQUIRE(plain && saved ? same_text(plain, saved) : plain == saved);
    if (plain)
        require_accepted(plain);
    arena_release();
    return 0;
}

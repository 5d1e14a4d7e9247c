/* `pinion doctor` */
#include "cli/doctor/doctor.h"

#include <stdarg.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/support/terminal.h"
#include "settings/keys.h"

void doctor_heading(const char *subject)
{
    static const char *gap = "";

    set_style(stdout, STYLE_BOLD);
    printf("%s%s", gap, subject);
    set_style(stdout, STYLE_PLAIN);
    putchar('\n');
    gap = "\n";
}

void doctor_say(enum doctor_health health, const char *format, ...)
{
    static const struct {
        const char *word;
        enum terminal_style style;
    } marks[] = {[HEALTH_GOOD] = {"ok", STYLE_GREEN},
                 [HEALTH_LIMITED] = {"note", STYLE_YELLOW},
                 [HEALTH_BAD] = {"no", STYLE_RED}};
    char text[2 * SETTINGS_ERROR_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    set_style(stdout, marks[health].style);
    printf("  %-6s", marks[health].word);
    set_style(stdout, STYLE_PLAIN);
    print_text(stdout, text);
    putchar('\n');
}

static struct word_list parse_addresses(char **words)
{
    struct word_list addresses = {0};
    struct settings_error error;

    for (; *words; words++) {
        struct device_settings device;

        if (!key_assign(key_find(device_keys, "vfio"), &device, *words, "doctor", &error) ||
            !is_real(&device))
            die("`pinion doctor` takes PCI addresses such as 0000:00:04.0, not '%s'", *words);
        words_add(&addresses, text_copy(device.vfio));
    }
    return addresses;
}

int command_doctor(int argc, char **argv)
{
    if (argc > 1 && asks_for_help(argv[1])) {
        puts("usage: pinion doctor [PCI-ADDRESS...]\n\n"
             "Says what this host can do, and how to mend what it cannot. It changes nothing.\n"
             "Exits with 1 if programs cannot be built, or if a named device cannot be used.");
        return EXIT_CLEAN;
    }

    struct word_list addresses = parse_addresses(argv + 1);
    bool can_build = examine_compilers();

    examine_qemu();

    bool can_use = examine_pci(&addresses);
    examine_rdma();
    examine_memory();
    return can_build && can_use ? EXIT_CLEAN : EXIT_FAULTS;
}

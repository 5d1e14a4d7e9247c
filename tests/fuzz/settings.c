/*
 * Fuzzes machine files and lists of layers. A text is refused with a message that has its origin,
 * or else gives a machine that boots. A file means the same after Notepad has saved it.
 */
#include <inttypes.h>
#include <pinion.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "script.h"
#include "settings/keys.h"
#include "verify/rules.h"

static const char *const words[] = {
    "[machine]",  "[device a]", "[device *]", "[rules]",   "[suppress]", "[registry nic0]",
    "device",     "nic0.",      "rules.",     "suppress.", "registry.",  "services\\",
    "hardware\\", "HKLM",       "\\",         "leak",      "0xE6/03",    "dword:",
    "qword:",     "hex:",       "multi:",     "\"",        "=",          ":",
    " ;",         " ",          "\t",         "\r",        "0x",         "1",
    "ff",         " GB",        "unlimited",  "off",       "warn",       "::1",
    "10.0.0.1",   "0:4.0",      "numa",       "nolowmem"};

static void write_anything(FILE *out)
{
    do {
        size_t size = script_rarely(4) ? script_number(1) : 0;
        const uint8_t *bytes = script_bytes(&size);

        fwrite(bytes, 1, size, out);
        fputs(SCRIPT_PICK(words), out);
    } while (script_choice(4));
}

static void write_value(FILE *out, const struct settings_key *key)
{
    const uint64_t edges[] = {key->minimum, key->maximum, key->minimum + script_number(1),
                              (uint64_t)1 << script_choice(64)};

    if (script_rarely(16))
        write_anything(out);
    else if (key->type == KEY_CHOICE)
        fputs(key->choices[script_choice(2)], out);
    else if (key->type == KEY_SWITCH || key->type == KEY_PCI_ADDRESS)
        fputs(script_choice(2) ? "on" : "off", out);
    else
        fprintf(out, "%" PRIu64, SCRIPT_PICK(edges));
}

static void write_assignment(FILE *out, const struct settings_key *table, const char *prefix)
{
    size_t count = 1;

    while (table[count].name)
        count++;

    const struct settings_key *key = &table[script_choice(count)];
    fprintf(out, "%s%s=", prefix, key->name);
    write_value(out, key);
}

static char *write_text(bool is_file, size_t *size)
{
    char *text;
    FILE *out = open_memstream(&text, size);

    REQUIRE(out);
    do {
        if (script_rarely(4))
            write_anything(out);
        else if (script_rarely(3))
            write_assignment(out, device_keys, is_file ? "[device *]\n" : "*.");
        else
            write_assignment(out, machine_keys, is_file ? "[machine]\n" : "");
        fputc(is_file ? '\n' : ',', out);
    } while (script_choice(8));
    fclose(out);
    return text;
}

/* Whether large BARs have room is known only once the boot places them. */
static bool has_large_bar(const struct settings *settings)
{
    for (size_t i = 0; i < settings->device_count * SETTINGS_BARS; i++) {
        if (settings->devices[i / SETTINGS_BARS].bars[i % SETTINGS_BARS].length > 1 << 20)
            return true;
    }
    return false;
}

static void boot_and_allocate(const char *machine, bool may_lack_room)
{
    if (pinion_boot(machine) != STATUS_SUCCESS) {
        REQUIRE(may_lack_room);
        return;
    }

    void *block = ExAllocatePool2(POOL_FLAG_NON_PAGED, 3 * PAGE_SIZE, 'zzuF');
    if (block)
        ExFreePool(block);
    block = MmAllocateContiguousMemory(3 * PAGE_SIZE, (PHYSICAL_ADDRESS){.QuadPart = MAXULONG});
    if (block)
        MmFreeContiguousMemory(block);
    REQUIRE(pinion_shutdown() == 0);
}

/* Returns whether the layers were accepted. The last of them keeps real devices out of this. */
static bool try_layers(const char *layers)
{
    struct settings_error error = {""};
    enum rule_severity severities[RULE_COUNT];
    char *machine;

    REQUIRE(asprintf(&machine, "%s,*.vfio=off,*.qemu=off", layers) > 0);

    struct settings *settings = settings_load(machine, &error);
    bool is_accepted = settings && rules_configure(settings, severities, &error);
    bool may_lack_room = is_accepted && has_large_bar(settings);
    settings_free(settings);
    if (is_accepted)
        boot_and_allocate(machine, may_lack_room);
    else
        REQUIRE(strstr(error.text, ": "));
    free(machine);
    return is_accepted;
}

static bool try_file(const char *text, size_t size, bool as_notepad_saves)
{
    FILE *file = fdopen(memfd_create("machine", 0), "w");
    char path[64];

    REQUIRE(file);
    fputs(as_notepad_saves ? "\xEF\xBB\xBF\r\n" : "\n", file);
    for (size_t i = 0; i < size; i++) {
        if (as_notepad_saves && text[i] == '\n')
            fputc('\r', file);
        fputc(text[i], file);
    }
    fflush(file);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));

    bool is_accepted = try_layers(path);
    fclose(file);
    return is_accepted;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    script_use(data, size);

    bool is_file = script_choice(2);
    char *text = write_text(is_file, &size);
    if (is_file)
        REQUIRE(try_file(text, size, false) == try_file(text, size, true));
    else if (!strchr(text, '/')) /* which would name some file of the host's */
        try_layers(text);
    free(text);
    return 0;
}

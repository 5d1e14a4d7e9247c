/* What an INF file installs reaches a machine, beneath that machine's own layers. */
#include <stdlib.h>
#include <string.h>

#include "cli/project/inf/install.h"
#include "scratch.h"
#include "settings/installation.h"
#include "support/test.h"

#define MESSAGES "Interrupt Management\\MessageSignaledInterruptProperties"

#define CARD                                                                                       \
    "[Manufacturer]\n%Maker% = Models, NTx86, NT$ARCH$, NTamd64.10.0...16299, NTamd64.11\n"        \
    "[Models.NTamd64]\nOld = Old, PCI\\VEN_1234&DEV_0001\n"                                        \
    "[models.ntamd64.10.0...16299]\n"                                                              \
    "Card = Card, PCI\\VEN_1234&DEV_@ID@, \\ ; a comment\n  PCI\\VEN_1234&DEV_0002\n"              \
    "[Card]\nAddReg = Wrong\n[Card.NT]\nAddReg = Values\n"                                         \
    "[Card.NT.Services]\nAddService = helper,, Helper\nAddService = card, 2, Service\n"            \
    "[Service]\nServiceBinary = %12%\\card.sys\nAddReg = Parameters\n"                             \
    "[Parameters]\nHKR, Parameters, Size, %DWORD%, 0x40\nHKR, Parameters, Kept, %DWORD%, 7\n"      \
    "[Strings]\nDWORD = 0x00010001\nText = \"a, \"\"b\"\"; c\"\n[Values]\n"

static const struct inf_installation *installation;

static struct settings *install(const char *text, const char *layers)
{
    static struct settings *settings;
    struct settings_error error;

    installation = inf_install(inf_read(scratch_file("card.inx", text)), "card");
    assert_null(installation->problem);
    setenv(INSTALLATION_VARIABLE, scratch_file("installation", inf_installation_text(installation)),
           true);
    settings_free(settings);
    settings = settings_load(layers, &error);
    assert_non_null(settings);
    return settings;
}

/* The form and the bytes of the value that holds, with a bar for each null byte; or "none". */
static const char *value_in(const struct settings *settings, const char *key, const char *name)
{
    char *shown = "none";

    for (const struct registry_setting *at = settings->registry; at; at = at->next) {
        if (!at->name || !same_name(at->name, name) || !strcasestr(at->path, key))
            continue;
        shown = arena_format("%d:%*s", (int)at->form, (int)at->size, "");
        for (size_t i = 0; i < at->size; i++)
            shown[2 + i] = (char)(at->data[i] ? at->data[i] : '|');
    }
    return shown;
}

TEST(add_reg_has_its_types_and_flags)
{
    static const char *const cases[][2] = {
        {"HKR,,V,,%text% 100%% %12%", "3:a, \"b\"; c 100% C:\\Windows\\System32\\drivers"},
        {"hkr , , v , 0 , \" x \" ; comment", "3: x "},
        {"HKR,,V,0x10001,65", "0:A|||"},
        {"HKR,,V,0x10001,41,42,0,0", "0:AB||"},
        {"HKR,,V,0xB0001,0x4100000000", "1:||||A|||"},
        {"HKR,,V,1,41,0x42", "2:AB"},
        {"HKR,,V,0x20000,%%x%%", "4:%x%"},
        {"HKR,,V,0x10000,a,b\nHKR,,V,0x10008,B,c", "5:a|b|c|"},
        {"HKR,,V,,a\nHKR,,V,2,b", "3:a"},
        {"HKR,,V,0x20,a", "none"},
        {"HKR,,V,,a\nHKR,,V,4", "none"},
        {"HKR,Ndi\\params\\V,default,0,3", "3:3"},
        {"HKR,Ndi\\Params\\V,Default,0,3\nHKR,,V,0,1", "3:1"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(
            value_in(install(arena_format("%s%s", CARD, cases[i][0]), ""), "\\0000", "V"),
            cases[i][1]);
    install(CARD "HKR,,V,0x10001,many", "");
    assert_contains(installation->warnings.items[0], "card.inx:25: 'many' is no value");
}

TEST(the_model_and_service_for_this_windows_are_taken)
{
    const struct settings *settings =
        install(CARD, "default,registry.services\\driver\\Parameters\\Size=65");

    assert_string_equal(installation->section, "Card.NT");
    assert_string_equal(settings->service, "card");
    assert_int_equal(settings->devices[0].pci_id.device, 2);
    assert_string_equal(value_in(settings, "Services\\card\\Parameters", "Size"), "0:A|||");
    assert_string_equal(value_in(settings, "Services\\card\\Parameters", "Kept"), "0:\a|||");
    assert_false(install(CARD, "nic0.pci_id=off")->devices[0].pci_id.is_set);
}

TEST(messages_need_the_inf_files_leave_or_the_machines)
{
    const char *text =
        CARD "[Card.NT.HW]\nInclude = machine.inf, Other.inf\nNeeds = Absent, Shared\n";

    scratch_file("other.inf", "[Shared]\nAddReg = M\n[M]\nHKR," MESSAGES ",MSISupported,0x10001,1\n"
                              "HKR," MESSAGES ",MessageNumberLimit,0x10001,3\n");
    assert_int_equal(install(CARD, "")->devices[0].max_messages, 0);
    assert_int_equal(install(CARD, "nic0.max_messages=32")->devices[0].max_messages, 32);
    assert_int_equal(install(text, "default")->devices[0].max_messages, 3);
    assert_int_equal(install(text, "registry.hardware\\nic0\\" MESSAGES "\\MSISupported=0")
                         ->devices[0]
                         .max_messages,
                     0);
}

TEST(a_mistake_or_a_limit_is_named)
{
    assert_string_equal(inf_read(scratch_file("bad.inf", "\n[Version\n"))->problem,
                        "bad.inf:2: the name of a section has no closing ]");
    assert_contains(
        inf_read(scratch_file("bad.inf", arena_format("[A]\n\"%20000s\"", "")))->problem,
        "longer than the limit");
    assert_contains(
        inf_install(
            inf_read(scratch_file(
                "bad.inf", arena_format("[DefaultInstall]\nAddReg = A%s",
                                        arena_replaced(arena_format("%2000s", ""), " ", ",A")))),
            NULL)
            ->problem,
        "more sections than the limit");
}

RUN_TESTS(CASE(add_reg_has_its_types_and_flags),
          CASE(the_model_and_service_for_this_windows_are_taken),
          CASE(messages_need_the_inf_files_leave_or_the_machines),
          CASE(a_mistake_or_a_limit_is_named))

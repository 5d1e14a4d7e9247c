#include "cli/machines.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "host/pci.h"
#include "verify/rules.h"

/* Hardware that a correct driver need not support. */
static const char *const only_on_request[] = {"legacy", "read-sink", NULL};

const char *machine_prepare(const struct options *options, const char *machine)
{
    enum severity severities[RULE_COUNT];
    struct settings_error error;
    char *layers = text_copy(machine);

    for (size_t i = 0; i < options->extra_layers.count; i++) {
        char *longer = text_format("%s,%s", layers, options->extra_layers.items[i]);

        free(layers);
        layers = longer;
    }

    struct settings *settings = settings_load(layers, &error);
    if (!settings || !rules_configure(settings, severities, &error))
        die("%s", error.text);
    for (size_t i = 0; i < settings->device_count; i++) {
        if (is_real(&settings->devices[i]) && !pci_is_ready(settings->devices[i].vfio, &error))
            die("%s", error.text);
    }
    settings_free(settings);
    return layers;
}

bool machine_has_hardware(const char *machine)
{
    struct settings_error error;
    struct settings *settings = settings_load(machine, &error);
    bool found = false;

    if (!settings)
        die("%s", error.text);
    for (size_t i = 0; i < settings->device_count; i++)
        found |= is_real(&settings->devices[i]);
    settings_free(settings);
    return found;
}

static struct words standard_machines(void)
{
    struct words names = {0};

    words_add(&names, "default");
    for (const struct builtin_layer *layer = builtin_layers; layer->name; layer++) {
        if (!is_one_of(layer->name, names.items) && !is_one_of(layer->name, only_on_request))
            words_add(&names, layer->name);
    }
    return names;
}

struct words machines_to_check(const struct options *options)
{
    struct words standard = standard_machines();
    const struct words *names = options->machines.count ? &options->machines : &standard;
    struct words machines = {0};

    for (size_t i = 0; i < names->count; i++) {
        const char *machine = machine_prepare(options, names->items[i]);

        if (!machines.count || !is_one_of(machine, machines.items))
            words_add(&machines, machine);
        if (names == &standard && !options->stress_hardware && machine_has_hardware(machine))
            break;
    }
    words_free(&standard);
    return machines;
}

static void describe_layer(const char *name)
{
    const struct builtin_layer *layer = builtin_layers;

    while (!same_text(layer->name, name))
        layer++;

    const char *comment = layer->text + strspn(layer->text, "; ");
    printf("  %-12s%.*s\n", name, (int)strcspn(comment, "\n"), comment);
}

int command_machines(int argc, char **argv)
{
    if (argc > 1 && !asks_for_help(argv[1]))
        die("`pinion machines` takes no arguments, but got '%s'", argv[1]);

    struct words standard = standard_machines();
    puts("`pinion check` runs on each of these:");
    for (size_t i = 0; i < standard.count; i++)
        describe_layer(standard.items[i]);
    puts("\nAnd on these when --machine or --with names them:");
    for (const char *const *name = only_on_request; *name; name++)
        describe_layer(*name);
    puts("\nA machine is a list of layers over `default`; later ones win. A layer is one of these\n"
         "names, an INI file or one setting: --machine nolowmem,iommu,ram=1T,board.ini");
    words_free(&standard);
    return EXIT_CLEAN;
}

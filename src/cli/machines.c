/* `pinion machines` */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/sweep/machines.h"
#include "settings/settings.h"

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

    struct word_list standard = standard_machines();
    puts("`pinion check` runs on each of these:");
    for (size_t i = 0; i < standard.count; i++)
        describe_layer(standard.items[i]);
    puts("\nAnd on these when --machine or --with names them:");
    for (const char *const *name = machines_on_request; *name; name++)
        describe_layer(*name);
    puts("\nA machine is a list of layers over `default`; later ones win. A layer is one of these\n"
         "names, an INI file or one setting: --machine nolowmem,iommu,ram=1T,board.ini");
    words_free(&standard);
    return EXIT_CLEAN;
}

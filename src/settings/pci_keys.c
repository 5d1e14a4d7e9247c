#include "settings/pci_keys.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "settings/qemu.h"

/* Takes a prefix and exactly `digits` hexadecimal digits off the text, if they are there. */
static bool take_part(const char **text, const char *prefix, size_t digits, uint32_t *value)
{
    size_t skip = strlen(prefix);

    if (strncasecmp(*text, prefix, skip) != 0 ||
        strspn(*text + skip, "0123456789abcdefABCDEF") != digits)
        return false;
    *value = (uint32_t)strtoul(*text + skip, NULL, 16);
    *text += skip + digits;
    return true;
}

static bool take_windows_id(const char **text, struct pci_id *id)
{
    bool has_vendor = take_part(text, "PCI\\VEN_", 4, &id->vendor);

    if (has_vendor) {
        take_part(text, "&DEV_", 4, &id->device);
        take_part(text, "&SUBSYS_", 8, &id->subsystem);
        take_part(text, "&REV_", 2, &id->revision);
    }

    const char *prefix = has_vendor ? "&CC_" : "PCI\\CC_";
    if (!take_part(text, prefix, 4, &id->class_code))
        return take_part(text, prefix, 6, &id->class_code) || has_vendor;
    id->class_code <<= 8;
    return true;
}

static bool take_id(const char **text, struct pci_id *id)
{
    *id = (struct pci_id){.is_set = true};

    bool taken = take_part(text, "", 4, &id->vendor) ? take_part(text, ":", 4, &id->device)
                                                     : take_windows_id(text, id);
    return taken && (!**text || isblank((unsigned char)**text));
}

bool parse_pci_ids(const char *text, struct pci_id *id)
{
    *id = (struct pci_id){0};
    if (strcasecmp(text, "off") == 0)
        return true;
    for (struct pci_id next; *(text += strspn(text, " \t"));) {
        if (!take_id(&text, &next))
            return false;
        if (!id->is_set || (!qemu_model_for(id) && qemu_model_for(&next)))
            *id = next;
    }
    return id->is_set;
}

static bool take_last_word(char *text, const char *word)
{
    size_t length = strlen(text);
    size_t start = length - strlen(word);

    if (length <= strlen(word) || strcasecmp(text + start, word) != 0 ||
        !isblank((unsigned char)text[start - 1]))
        return false;
    while (start && isblank((unsigned char)text[start - 1]))
        start--;
    text[start] = '\0';
    return true;
}

void take_bar_kind(char *text, struct bar_settings *bar)
{
    for (*bar = (struct bar_settings){0};;) {
        if (take_last_word(text, "ports"))
            bar->is_ports = true;
        else if (take_last_word(text, "64-bit"))
            bar->is_64_bit = true;
        else if (take_last_word(text, "prefetchable"))
            bar->is_prefetchable = true;
        else
            return;
    }
}

const char *bar_mistake(const struct bar_settings *bar, const struct bar_settings *above)
{
    if (!bar->length)
        return NULL;
    if (bar->is_ports && (bar->is_64_bit || bar->is_prefetchable))
        return "a BAR of ports is neither 64-bit nor prefetchable";
    if (bar->is_ports && (bar->length < 4 || bar->length > 256 || !powerof2(bar->length)))
        return "the length of a BAR of ports is not a power of two from 4 to 256";
    if (!bar->is_ports && (bar->length < 16 || !powerof2(bar->length)))
        return "a BAR's length is not a power of two from 16 up";
    if (bar->is_64_bit && (!above || above->length))
        return "a 64-bit BAR also takes the place of the next, which must exist and be unused";
    return NULL;
}

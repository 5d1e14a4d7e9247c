/* No ETW session listens, so an event is never enabled, and its arguments are never evaluated. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/project/headers/generators.h"
#include "cli/support/files.h"

enum {
    FIRST_OWN_CHANNEL = 16
};

struct provider {
    FILE *to;
    const struct message_options *options;
    const char *symbol;
    struct name_table *values; /* by kind and name, as in "level win:Error" */
    unsigned next_channel;
};

static const char *identifier(const char *text)
{
    char *name = arena_format("%s", text);

    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    return name;
}

/* Those with a name of `kind` at any depth, in the order of the file. */
static const struct xml_element *next_of(const struct xml_element *at,
                                         const struct xml_element *top, const char *kind)
{
    do {
        if (at->children) {
            at = at->children;
            continue;
        }
        while (at != top && !at->next)
            at = at->parent;
        at = at == top ? NULL : at->next;
    } while (at && !same_text(at->name, kind));
    return at;
}

#define EACH_BELOW(element, top, kind)                                                             \
    const struct xml_element *element = (top);                                                     \
    ((element) = next_of(element, top, kind));

static void set_standard_values(struct provider *provider)
{
    static const char *const values[][2] = {
        {"level win:Critical", "1"},   {"level win:Error", "2"},
        {"level win:Warning", "3"},    {"level win:Informational", "4"},
        {"level win:Verbose", "5"},    {"opcode win:Start", "1"},
        {"opcode win:Stop", "2"},      {"opcode win:DC_Start", "3"},
        {"opcode win:DC_Stop", "4"},   {"opcode win:Extension", "5"},
        {"opcode win:Reply", "6"},     {"opcode win:Resume", "7"},
        {"opcode win:Suspend", "8"},   {"opcode win:Send", "9"},
        {"opcode win:Receive", "240"}, {"channel System", "8"},
        {"channel Application", "9"},  {"channel Security", "10"},
    };

    for (size_t i = 0; i < COUNT_OF(values); i++)
        table_set(&provider->values, values[i][0], values[i][1]);
}

static unsigned long long value_of(const struct provider *provider, const char *kind,
                                   const char *name)
{
    const char *value = table_get(provider->values, arena_format("%s %s", kind, name));

    return value ? strtoull(value, NULL, strncasecmp(value, "0x", 2) == 0 ? 16 : 10) : 0;
}

static void declare(struct provider *provider, const struct xml_element *element, const char *kind,
                    const char *value)
{
    const char *name = xml_attribute(element, "name"), *symbol = xml_attribute(element, "symbol");

    table_set(&provider->values, arena_format("%s %s", kind, name), value);
    if (*xml_attribute(element, "chid"))
        table_set(&provider->values, arena_format("%s %s", kind, xml_attribute(element, "chid")),
                  value);
    fprintf(provider->to, "#define %s 0x%llx\n",
            identifier(*symbol
                           ? symbol
                           : arena_format("%s_%s_%s", provider->symbol, arena_upper(kind), name)),
            value_of(provider, kind, name));
}

static void declare_channel(struct provider *provider, const struct xml_element *channel)
{
    const char *value = xml_attribute(channel, "value");

    if (!*value)
        value =
            table_get(provider->values, arena_format("channel %s", xml_attribute(channel, "name")));
    declare(provider, channel, "channel",
            value ? value : arena_format("%u", provider->next_channel++));
}

static void write_event(const struct provider *provider, const struct xml_element *event)
{
    struct word_list keywords = arena_split(xml_attribute(event, "keywords"), " ");
    const char *symbol = xml_attribute(event, "symbol"),
               *removed = provider->options->removed_prefix;
    const char *prefix =
        provider->options->macro_prefix ? provider->options->macro_prefix : "EventWrite";
    unsigned long id = strtoul(xml_attribute(event, "value"), NULL,
                               strchr(xml_attribute(event, "value"), 'x') ? 16 : 10);
    unsigned long long mask = 0;

    for (size_t i = 0; i < keywords.count; i++)
        mask |= value_of(provider, "keyword", keywords.items[i]);
    symbol = *symbol ? identifier(symbol) : arena_format("%s_EVENT_0x%lx", provider->symbol, id);
    fprintf(provider->to,
            "PINION_ETW_SHARED const EVENT_DESCRIPTOR %s = {%lu, %lu, %llu, %llu, %llu, %llu, "
            "0x%llx};\n",
            symbol, id, strtoul(xml_attribute(event, "version"), NULL, 10),
            value_of(provider, "channel", xml_attribute(event, "channel")),
            value_of(provider, "level", xml_attribute(event, "level")),
            value_of(provider, "opcode", xml_attribute(event, "opcode")),
            value_of(provider, "task", xml_attribute(event, "task")), mask);
    fprintf(provider->to, "#define %s_value %lu\n", symbol, id);

    const char *name = removed && starts_with(symbol, removed) ? symbol + strlen(removed) : symbol;
    fprintf(provider->to,
            "#define EventEnabled%s() EtwEventEnabled(%s_Context.RegistrationHandle, &%s)\n", name,
            provider->symbol, symbol);
    fprintf(provider->to, "#define %s%s(...) ({ (NTSTATUS)0; })\n", prefix, name);
    fprintf(provider->to, "#define %s%s_AssumeEnabled(...) ({ (NTSTATUS)0; })\n", prefix, name);
}

/* Registering twice and unregistering twice do nothing, as with Microsoft's macros. */
static void write_registration(const struct provider *provider, const char *name, const char *guid)
{
    const char *text = "PINION_ETW_SHARED const GUID @SYMBOL = {@GUID};\n"
                       "PINION_ETW_SHARED MCGEN_TRACE_CONTEXT @SYMBOL_Context = {0};\n"
                       "#define @NAMEHandle (@SYMBOL_Context.RegistrationHandle)\n"
                       "#define EventRegister@NAME() (@NAMEHandle ? 0 : EtwRegister(&@SYMBOL, "
                       "NULL, NULL, &@NAMEHandle))\n"
                       "#define EventUnregister@NAME() ({ if (@NAMEHandle) "
                       "EtwUnregister(@NAMEHandle); @NAMEHandle = 0; (NTSTATUS)0; })\n";

    text = arena_replaced(arena_replaced(text, "@SYMBOL", provider->symbol), "@NAME", name);
    fputs(arena_replaced(text, "@GUID", guid), provider->to);
}

static void write_provider(struct provider *provider, const struct xml_element *element,
                           const char *guid)
{
    static const char *const kinds[] = {"level", "opcode", "task", "keyword"};
    const char *name = identifier(xml_attribute(element, "name"));

    provider->symbol =
        *xml_attribute(element, "symbol") ? identifier(xml_attribute(element, "symbol")) : name;
    set_standard_values(provider);
    write_registration(provider, name, guid);
    for (EACH_BELOW(channels, element, "channels")) {
        for (EACH_CHILD(channel, channels))
            declare_channel(provider, channel);
    }
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (EACH_BELOW(each, element, kinds[i]))
            declare(provider, each, kinds[i],
                    xml_attribute(each, same_text(kinds[i], "keyword") ? "mask" : "value"));
    }
    for (EACH_BELOW(event, element, "event"))
        write_event(provider, event);
}

const char *header_from_manifest(const char *path, const struct message_options *options,
                                 const char **problem)
{
    const struct xml_element *root = document_xml(path, problem);
    struct text_stream header;

    if (!root)
        return NULL;
    fputs(
        "#pragma once\n#include <wdm.h>\n"
        "#ifndef PINION_ETW_SHARED\n#define PINION_ETW_SHARED PINION_GUID_LINKAGE "
        "__attribute((weak))\n"
        "typedef struct { REGHANDLE RegistrationHandle; ULONGLONG MatchAnyKeyword, "
        "MatchAllKeyword;\n"
        "    ULONG IsEnabled; UCHAR Level; } MCGEN_TRACE_CONTEXT, *PMCGEN_TRACE_CONTEXT;\n#endif\n",
        text_begin(&header));
    *problem = NULL;
    for (EACH_BELOW(element, root, "provider")) {
        struct provider provider = {
            .to = header.to, .options = options, .next_channel = FIRST_OWN_CHANNEL};
        const char *guid = guid_numbers(xml_attribute(element, "guid"), true);

        if (guid)
            write_provider(&provider, element, guid);
        else if (same_text(element->parent->name, "events"))
            *problem = arena_format("%s:%d: the provider has no valid guid", path, element->line);
    }

    const char *text = arena_keep(text_end(&header));
    return *problem ? NULL : text;
}

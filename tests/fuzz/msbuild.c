/* Fuzzes projects. Each is evaluated, or is refused with a message that starts with its place. */
#include <string.h>

#include "cli/project/project.h"
#include "cli/project/scratch.h"
#include "cli/support/files.h"
#include "script.h"

static const char *const words[] = {"$(A)",
                                    "$(B)",
                                    "$(A",
                                    "$([MSBuild]::",
                                    "$([System.IO.Path]::",
                                    "$([System.Text.RegularExpressions.Regex]::",
                                    "Add(",
                                    "Divide(",
                                    "Combine(",
                                    "Match(",
                                    "Unescape(",
                                    "MakeRelative(",
                                    ".Replace(",
                                    ".Split(",
                                    ".Substring(",
                                    ".PadLeft(",
                                    ".Trim(",
                                    "[1]",
                                    "(",
                                    ")",
                                    "')",
                                    "'",
                                    "`",
                                    ",",
                                    ";",
                                    " ",
                                    "0",
                                    "17",
                                    "1.2.3",
                                    "-",
                                    "a.c",
                                    "*.c",
                                    "**\\",
                                    "%3B",
                                    "%",
                                    "%(Filename)",
                                    "%(PreprocessorDefinitions)",
                                    "@(ClCompile)",
                                    "@(ClCompile->",
                                    "Count()",
                                    " == ",
                                    " &lt; ",
                                    " and ",
                                    " or ",
                                    "!",
                                    "Exists(",
                                    "true",
                                    "-D",
                                    "-I",
                                    "&quot;",
                                    "=",
                                    "i.props"};

/* Each has a place for an expression. */
static const char *const elements[][2] = {
    {"<PropertyGroup><A>", "</A></PropertyGroup>"},
    {"<PropertyGroup><B>$(A", ")</B></PropertyGroup>"},
    {"<PropertyGroup Condition=\"", "\"/>"},
    {"<Choose><When Condition=\"'", "' == ''\"/><Otherwise/></Choose>"},
    {"<Import Project=\"", "\"/>"},
    {"<ItemGroup><ClCompile Include=\"a.c;", "\"/></ItemGroup>"},
    {"<ItemGroup><ClCompile Remove=\"", "\"/></ItemGroup>"},
    {"<ItemGroup><ClCompile Include=\"a.c\" AdditionalOptions=\"", "\"/></ItemGroup>"},
    {"<ItemGroup><ProjectConfiguration Include=\"", "|x64\"/></ItemGroup>"},
    {"<ItemDefinitionGroup><ClCompile><PreprocessorDefinitions>",
     "</PreprocessorDefinitions></ClCompile></ItemDefinitionGroup>"},
};

static void write_expression(FILE *out)
{
    do {
        int byte = script_rarely(16) ? (int)script_number(1) : 0;

        /* These could name a file of the host's. */
        if (!strchr("/:.", byte))
            fputc(byte, out);
        fputs(SCRIPT_PICK(words), out);
    } while (script_choice(5));
}

static void write_project(const char *name)
{
    struct text_stream text;

    fputs("<Project>", text_begin(&text));
    while (script_choice(6)) {
        const char *const *element = SCRIPT_PICK(elements);

        fputs(element[0], text.to);
        write_expression(text.to);
        fputs(element[1], text.to);
    }
    fputs("</Project>", text.to);
    scratch_file(name, arena_keep(text_end(&text)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    script_use(data, size);
    scratch_file("a.c", "");
    write_project("p.vcxproj");
    write_project("i.props");

    const struct msbuild_project *project = project_evaluate("p.vcxproj", NULL);
    REQUIRE(!project->problem || strstr(project->problem, ": "));
    for (const struct project_source *source = project->sources; source; source = source->next)
        REQUIRE(is_file(source->path));
    arena_release();
    return 0;
}

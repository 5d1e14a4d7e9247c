#include "verify/record.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "verify/symbols.h"

static pthread_mutex_t record_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_once_t opened = PTHREAD_ONCE_INIT;
static FILE *record;
static unsigned depth; /* of record_begin */

static void open_record(void)
{
    static char buffer[BUFSIZ]; /* under ASan, each new size on the heap costs page faults */
    const char *path = getenv(RECORD_VARIABLE);

    record = path ? fopen(path, "ae") : NULL;
    if (record)
        setvbuf(record, buffer, _IOFBF, sizeof buffer);
}

bool recording(void)
{
    pthread_once(&opened, open_record);
    return record;
}

void record_begin(void)
{
    pthread_mutex_lock(&record_lock);
    depth++;
}

void record_end(void)
{
    if (--depth == 0 && recording())
        fflush(record);
    pthread_mutex_unlock(&record_lock);
}

static void write_field(const char *field)
{
    fputc('\t', record);
    for (; *field; field++) {
        if (*field == '\\' || *field == '\t' || *field == '\n')
            fputc('\\', record);
        fputc(*field == '\t' ? 't' : *field == '\n' ? 'n' : *field, record);
    }
}

void record_line(const char *keyword, ...)
{
    va_list fields;

    if (!recording())
        return;
    record_begin();
    fputs(keyword, record);
    va_start(fields, keyword);
    for (const char *field; (field = va_arg(fields, const char *));)
        write_field(field);
    va_end(fields);
    fputc('\n', record);
    record_end();
}

void record_frames(const struct stack *stack)
{
    struct source_place places[STACK_DEPTH];
    size_t count = recording() ? symbols_resolve(stack, places) : 0;

    for (size_t i = 0; i < count; i++) {
        char line[16];

        snprintf(line, sizeof line, "%d", places[i].line);
        record_line("frame", places[i].file, line, places[i].function, NULL);
    }
}

void record_addresses(const struct stack *stack)
{
    char program[PATH_MAX] = "";
    struct dl_find_object found;

    if (!recording() || readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return;
    for (size_t i = 0; i < stack_depth(stack); i++) {
        char *call = (char *)stack_frame(stack, i) - 1;
        char offset[24];

        if (_dl_find_object(call, &found) != 0)
            continue;

        const struct link_map *module = found.dlfo_link_map;
        snprintf(offset, sizeof offset, "%lx", (uintptr_t)call - module->l_addr);
        record_line("address", *module->l_name ? module->l_name : program, offset, NULL);
    }
}

#include "verify/record.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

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
    for (size_t i = 0; recording() && i < stack_depth(stack); i++) {
        struct module_address address;
        char offset[24];

        if (symbols_locate(stack_frame(stack, i), &address)) {
            snprintf(offset, sizeof offset, "%lx", address.offset);
            record_line("address", address.module, offset, NULL);
        }
    }
}

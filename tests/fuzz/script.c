#include "script.h"

static const uint8_t *script;
static size_t script_left;

void script_use(const uint8_t *data, size_t size)
{
    script = data;
    script_left = size;
}

bool script_has_more(void)
{
    return script_left;
}

const uint8_t *script_bytes(size_t *size)
{
    const uint8_t *bytes = script;

    if (*size > script_left)
        *size = script_left;
    script += *size;
    script_left -= *size;
    return bytes;
}

uint64_t script_number(size_t size)
{
    const uint8_t *bytes = script_bytes(&size);
    uint64_t number = 0;

    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

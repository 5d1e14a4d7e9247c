#include "cli/support/capture.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support/base.h"

enum {
    KEPT_AT_EACH_END = 512 * 1024
};

static void drop_middle(struct output_capture *capture)
{
    size_t excess = capture->length - 2 * KEPT_AT_EACH_END;
    char *middle = capture->text + KEPT_AT_EACH_END;

    memmove(middle, middle + excess, KEPT_AT_EACH_END);
    capture->length -= excess;
    capture->dropped += excess;
}

void capture_add(struct output_capture *capture, const char *bytes, size_t count)
{
    capture->text = reallocate(capture->text, capture->length + count);
    memcpy(capture->text + capture->length, bytes, count);
    capture->length += count;
    if (capture->length > 3 * KEPT_AT_EACH_END)
        drop_middle(capture);
}

char *capture_finish(struct output_capture *capture)
{
    for (size_t i = 0; i < capture->length; i++) {
        if (!capture->text[i])
            capture->text[i] = ' ';
    }
    capture_add(capture, "", 1);

    char *text = capture->text;
    if (capture->dropped) {
        text = text_format("%.*s\n[%zu bytes left out]\n%s", KEPT_AT_EACH_END, capture->text,
                           capture->dropped, capture->text + KEPT_AT_EACH_END);
        free(capture->text);
    }
    *capture = (struct output_capture){0};
    return text;
}

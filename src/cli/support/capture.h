/* A program's output, in bounded memory: its start and its end. */
#pragma once

#include <stddef.h>

struct output_capture {
    char *text;
    size_t length;
    size_t dropped;
};

void capture_add(struct output_capture *capture, const char *bytes, size_t count);

/* Empties the capture into a string that the caller frees. Null bytes become spaces. */
char *capture_finish(struct output_capture *capture);

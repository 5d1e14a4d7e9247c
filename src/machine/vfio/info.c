#include "machine/vfio/info.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

void *info_query(int file, unsigned long request, const void *question)
{
    const uint32_t question_size = *(const uint32_t *)question;

    /* With too little room the kernel succeeds, and raises `argsz` to what it needs. */
    for (uint32_t size = question_size;;) {
        uint32_t *answer = calloc(1, size);

        if (!answer)
            return NULL;
        memcpy(answer, question, question_size);
        *answer = size;
        if (ioctl(file, request, answer) != 0) {
            free(answer);
            return NULL;
        }
        if (*answer <= size)
            return answer;
        size = *answer;
        free(answer);
    }
}

const void *info_capability(const void *answer, uint32_t first, uint16_t id)
{
    struct vfio_info_cap_header header;

    /* Older kernels do not align the capabilities. */
    for (uint32_t at = first; at; at = header.next) {
        memcpy(&header, (const char *)answer + at, sizeof header);
        if (header.id == id)
            return (const char *)answer + at;
    }
    return NULL;
}

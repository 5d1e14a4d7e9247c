#include "io/io.h"

pthread_mutex_t io_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

struct ke_object *open_counted(struct ledger_row *row, const struct _OBJECT_TYPE *type, void *body,
                               size_t length)
{
    static const struct _OBJECT_TYPE unfinished = {"object"};
    struct ke_object *object = object_create(&unfinished, sizeof *object);

    if (!object || !object_open(object, body)) {
        free(object);
        return NULL;
    }
    if (!ledger_open(row, body, length)) {
        object_release(object);
        return NULL;
    }
    object->type = type;
    return object;
}

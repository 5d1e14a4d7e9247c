/* The registry's tree, for the floors that read it. All but the last expect the I/O lock. */
#pragma once

#include "io/io.h"
#include "settings/registry.h"

struct registry_value {
    struct registry_value *prev, *next;
    char *name;
    ULONG type;
    ULONG size;
    UCHAR data[];
};

struct registry_key {
    struct ke_object object; /* its parent has one reference */
    char *name;
    bool deleted;
    LARGE_INTEGER written;
    struct registry_key *parent;
    struct registry_key *children; /* in order of name */
    struct registry_value *values; /* oldest first */
    struct registry_key *prev, *next;
};

enum registry_key_creation {
    CREATE_NO_KEY,
    CREATE_LAST_KEY,
    CREATE_EVERY_KEY
};

/* `path` is relative to `from`; if that is NULL, it starts with \Registry. */
NTSTATUS key_open(struct registry_key *from, const char *path, enum registry_key_creation creation,
                  struct registry_key **found);
NTSTATUS key_delete(struct registry_key *key);

/* The key at a whole path, created if need be. NULL if the path is, or the host has no memory. */
struct registry_key *key_at(const char *path);

/* Opens a handle for the driver. A NULL key gives STATUS_INSUFFICIENT_RESOURCES. */
NTSTATUS key_give_handle(struct registry_key *key, ACCESS_MASK access, PHANDLE handle);

/* The key that PLUGPLAY_REGKEY_DEVICE or _DRIVER stands for. NULL if the host has no memory. */
struct registry_key *key_of_device(size_t index, ULONG which);

/* A subkey of a service's key. Both are created if need be. */
struct registry_key *key_of_service(const char *service, const char *subkey);

/* The key stays valid for as long as the lock is held. A bad handle is a finding. */
NTSTATUS key_of_handle(HANDLE handle, struct registry_key **key);

struct registry_value *value_find(const struct registry_key *key, const char *name);
struct registry_value *value_at(const struct registry_key *key, size_t index);
NTSTATUS value_set(struct registry_key *key, const char *name, ULONG type, const void *data,
                   size_t size);
NTSTATUS value_delete(struct registry_key *key, const char *name);

/* Fills the registry from the machine's settings. False if the host is out of memory. */
bool registry_start(void);

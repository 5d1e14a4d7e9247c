/* What Windows 11 on x64 would do in installing a driver from its INF file. */
#pragma once

#include "cli/project/inf/inf_file.h"
#include "settings/registry.h"

enum {
    INF_MAX_MODELS = 64,    /* install sections that are compared */
    INF_MAX_SECTIONS = 1000 /* that one installation reaches by Needs and AddReg */
};

struct inf_value {
    const char *key;  /* as a machine file spells it, with INSTALLED_DEVICE for the device's name */
    const char *name; /* NULL: only the key is wanted */
    enum registry_value_form form;
    const char *data; /* as in struct registry_setting */
    size_t size;
    bool is_deleted;
    struct inf_value *prev, *next;
};

struct inf_installation {
    const struct inf_file *file;
    const char *problem; /* why it could not be carried out, or NULL */
    const char *section; /* the one that installs, or NULL if there is none for x64 */
    const char *service; /* or NULL */
    bool installs_binary;
    struct word_list hardware_ids;
    struct inf_value *values;
    struct word_list warnings;
    struct word_list skipped;

    /* The rest is for this folder's files. */
    struct name_table *values_by_path;
    size_t sections_read;
};

/* Prefers a device and a service whose driver is BINARY.sys. `binary` may be NULL. */
struct inf_installation *inf_install(const struct inf_file *file, const char *binary);

/* The installation in the form that settings/installation.h describes. */
const char *inf_installation_text(const struct inf_installation *installation);

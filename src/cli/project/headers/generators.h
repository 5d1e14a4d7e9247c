/* Each returns the text of a header, or NULL with a message in `problem`. */
#pragma once

#include "cli/project/document.h"

/* What the message compiler is told, in a MessageCompile item. */
struct message_options {
    bool sets_customer_bit;
    const char *macro_prefix;   /* in place of EventWrite, or NULL */
    const char *removed_prefix; /* of an event's symbol, in the names of its macros; or NULL */
};

/* Message codes, by binutils' windmc, which works in `folder`. */
const char *header_from_messages(const char *path, const struct message_options *options,
                                 const char *folder, const char **problem);

/* The providers and events of an ETW manifest, with the logging macros of `mc -km`. */
const char *header_from_manifest(const char *path, const struct message_options *options,
                                 const char **problem);

/* The GUIDs and structures of WMI classes, under the names that wmimofck gives them. */
const char *header_from_mof(const char *path, const char **problem);

/* "0x..., 0x..., 0x..., 0x..., ...": a GUID's 11 numbers, its last 8 in braces if wanted. */
const char *guid_numbers(const char *guid, bool has_braces);

/* File objects, and the requests that an application makes on them. */
#pragma once

#include "io/irp.h"
#include "ke/worker.h"

struct file {
    struct ledger_row row;
    struct object *header;        /* counts its references */
    struct device_object *device; /* the one that has the name; a reference */
    bool is_open;                 /* the driver has accepted IRP_MJ_CREATE */
    bool has_handle;              /* the application's */
    PWCH name;                    /* FileName.Buffer, which a driver may change */
    struct work close_later;
    struct file *prev, *next;
    FILE_OBJECT object;
};

struct pinion_request {
    struct ledger_row row;
    struct file *file;
    struct packet *packet; /* NULL once it has finished */
    KEVENT done;
    IO_STATUS_BLOCK result;
    struct pinion_request *prev, *next;
};

/* Opens a device for the application, and closes that handle. */
NTSTATUS file_open(const char *name, struct file **opened);
void file_close(struct file *file);

/* A file that the application has open, or NULL and a finding. */
struct file *file_require_handle(const FILE_OBJECT *object);

/* An IRP for the top of the file's stack, which `top` gets, with a reference. Or NULL. */
struct packet *file_packet(struct file *file, UCHAR major, KPROCESSOR_MODE mode,
                           struct device_object **top);

/* What the application's exit does, for the stacks that `driver` is in, or with NULL for all. */
void files_close_on(const DRIVER_OBJECT *driver);

/* Whether a file on one of the driver's devices belongs to anyone but the driver itself. */
bool files_held_by_others(const DRIVER_OBJECT *driver);

struct request_arguments {
    UCHAR major;
    ULONG code;
    const void *input;
    ULONG input_length;
    void *output;
    ULONG output_length;
    LONGLONG offset;
};

/* NULL if the host has no memory. Any other failure is the request's status. */
struct pinion_request *request_begin(const FILE_OBJECT *file, const struct request_arguments *);
struct pinion_request *request_require(const struct pinion_request *request);
IO_STATUS_BLOCK request_end(struct pinion_request *request);

/* Cancels what is pending on the file; and waits for it, with a finding if that is in vain. */
bool requests_pending(const struct file *file);
void requests_cancel(const struct file *file);
void requests_await(const struct file *file);

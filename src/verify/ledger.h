/*
 * The ledger of live objects, which gives leak, double-free and mismatch reports to all of them.
 *
 * An object starts with a `struct ledger_row`, and is known by its kind and the address that the
 * driver holds. The ledger owns its memory, and keeps it for a while after it is closed, so that a
 * stale handle still finds a report instead of a crash.
 */
#pragma once

#include <stdatomic.h>

#include "base/hash.h"
#include "base/scope.h"
#include "verify/finding.h"
#include "verify/trace.h"

enum {
    LEDGER_DESCRIPTION_SIZE = 160
};

struct ledger_row;

struct ledger_kind {
    const char *name;    /* "common buffer" */
    const char *release; /* "FreeCommonBuffer"; NULL for what is no leak at shutdown */
    const char *opened;  /* "allocated", unless it is set */
    const char *closed;  /* "freed", unless it is set */
    bool is_memory;      /* the key is the first of `length` bytes that the driver may touch */

    /* Each of these has a general rule as its default. */
    enum rule null_rule;
    enum rule unknown_rule;
    enum rule stale_rule;
    enum rule leak_rule;
    enum rule overrun_rule;
    enum rule touch_rule; /* optional: for an access to its memory after it has ended */

    /* Optional. Words for a report, in place of the name and length. */
    void (*describe)(const struct ledger_row *row, char *text, size_t size);
    /* Optional. Adds where a live object's memory lies, for the picture of a finding about it. */
    void (*add_ranges)(struct finding *finding, const struct ledger_row *row);
    /*
     * Optional. Adds a note to a deadlock, if the object is stuck too. It runs under the ledger's
     * lock, so it may take only a lock under which no other is ever taken.
     */
    void (*explain_deadlock)(struct finding *finding, const struct ledger_row *row);
    /* Optional. Releases what a live object holds, at shutdown, newest first, with no findings. */
    void (*discard)(struct ledger_row *row);
    /*
     * Optional. Releases what an object kept after its close, just before its memory is freed. It
     * runs inside the close of any other object, under whatever locks that one's caller holds, so
     * it may wait only for a lock under which no other is ever taken.
     */
    void (*forget)(struct ledger_row *row);
    /* Any other lock that `forget` needs. While it is taken, the object is kept a while longer. */
    struct recursive_lock *forget_lock;
};

struct ledger_row {
    struct ledger_key {
        const struct ledger_kind *kind;
        const void *address;
    } key;
    struct ledger_row *next_in_bucket;
    size_t length; /* bytes, for reports; 0 if that means nothing */
    bool live;
    bool leak_reported;
    bool is_for_device; /* it was opened while a device was added or started */
    struct trace_moment opened;
    const void *owner;   /* the driver that was running then, if that is known */
    const char *routine; /* the one that opened it */
    const struct stack *opened_at;
    const struct stack *closed_at;
    struct ledger_row *prev, *next;
};

extern _Thread_local const void *ledger_owner;

static inline const void *ledger_swap_owner(const void *owner)
{
    const void *outer = ledger_owner;

    ledger_owner = owner;
    return outer;
}

static inline void ledger_restore_owner(const void *const *outer)
{
    ledger_owner = *outer;
}

/* What the rest of the block opens belongs to this driver object; with NULL, to no driver. */
#define OWNED_BY(owner) SCOPED(const void *, ledger_restore_owner) = ledger_swap_owner(owner)

/* What the rest of the block opens is part of another object, whose leak stands for it. */
extern const char ledger_whole;
#define AS_PARTS() OWNED_BY(&ledger_whole)

/* A zeroed object of `size` bytes, or NULL. Until it is opened, free() gets rid of it. */
void *ledger_new(const struct ledger_kind *kind, size_t size);

/* Enters the object under `address`. False if the host is out of memory. */
bool ledger_open(struct ledger_row *row, const void *address, size_t length);

/* Both of those, for an object whose own address is its handle. NULL if the host has no memory. */
void *ledger_create(const struct ledger_kind *kind, size_t size);

/* Ends the object. It stays readable until thousands of others have ended after it. */
void ledger_close(struct ledger_row *row);

/* The live object, or NULL. */
void *ledger_find(const struct ledger_kind *kind, const void *address);

/* The object that most recently ended at this address, if none is live there, or NULL. */
void *ledger_find_closed(const struct ledger_kind *kind, const void *address);

/* The live object; or NULL, and a finding that says what `address` is instead. */
void *ledger_require(const struct ledger_kind *kind, const void *address);

/* Slow. The memory that holds `address`, or ends or starts within `slack` bytes of it, or NULL. */
const struct ledger_row *ledger_memory_near(const void *address, size_t slack);

/* Slow. Any object with this address, a live one if there is one, or NULL. */
const struct ledger_row *ledger_any_at(const void *address);

/* "common buffer of 4096 bytes". Returns `text`. */
const char *ledger_describe(const struct ledger_row *row, char *text, size_t size);

/* Adds where its memory lies, for the picture. */
void ledger_add_ranges(struct finding *finding, const struct ledger_row *row);

/* Adds that, "allocated here", and "freed here" if the object has ended. */
void ledger_add_notes(struct finding *finding, const struct ledger_row *row);

/* Adds the same, and how `address` lies to the nearest memory. False if there is none. */
bool ledger_explain_address(struct finding *finding, const void *address);

/* A finding with those notes. */
void report_about(enum rule rule, const struct ledger_row *row, const char *format, ...)
    PRINTF_LIKE(3);

/* Calls `visit` for each live object, oldest first. It must neither open nor close one. */
void ledger_each(void (*visit)(struct ledger_row *row, void *context), void *context);

/* Reports each live object that has a `release`, unless it has been reported before. */
void ledger_report_leaks(void);
void ledger_report_leaks_of(const void *owner);

typedef bool leak_filter(const struct ledger_row *row, const void *context);
void ledger_report_leaks_where(leak_filter *is_wanted, const void *context);

/* For ledger_close. A plain run tells the command which calls release what, once for each pair. */
void ledger_record_release(const struct ledger_row *row);

/* Set while the plug-and-play manager adds or starts a device. */
extern atomic_bool ledger_device_is_starting;

/* Sees that what this owner has now is never reported as leaked. */
void ledger_excuse_leaks_of(const void *owner);

/* Discards and frees every object. */
void ledger_clear(void);

/* Lets each live object add what it has to do with a wait that cannot end. */
void ledger_explain_deadlock(struct finding *finding);

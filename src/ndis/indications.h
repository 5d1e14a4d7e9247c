/* What a miniport has indicated, which its adapter keeps for the test. */
#pragma once

#include <pinion/ndis.h>

#include "ndis/owner.h"

/* A copy of an indicated frame. */
struct ndis_frame {
    struct ndis_frame *prev, *next;
    struct pinion_frame facts;
    char bytes[];
};

/* A list that the miniport has indicated, and has not yet been given back. */
struct ndis_held_list {
    struct ndis_adapter *adapter;
    struct ndis_buffer_list *list;
    struct ndis_owner_id owner;
    const struct stack *indicated_at;
    const void *first_byte, *last_byte; /* of its first frame, as its MDLs have them */
    bool is_kept;                       /* for the test; the others go back as soon as they can */
    /* Reports that `what` happened to the list, which is then never returned. */
    void (*lose)(struct ndis_held_list *held, const struct stack *where, const char *what);
    struct ndis_held_list *prev, *next;
};

struct ndis_status {
    struct ndis_status *prev, *next;
    NDIS_STATUS code;
    ULONG size;
    char bytes[];
};

/*
 * Generic tables: ordered sets whose elements the caller allocates. An element is its links and
 * then a copy of the caller's data, and each routine returns that copy, or NULL. The caller locks.
 */
#pragma once

#include <wdk/types.h>

PINION_BEGIN_DECLS

typedef enum _RTL_GENERIC_COMPARE_RESULTS {
    GenericLessThan,
    GenericGreaterThan,
    GenericEqual
} RTL_GENERIC_COMPARE_RESULTS;

/* What comes before the data: these links in an AVL table; else splay links and a LIST_ENTRY. */
typedef struct _RTL_BALANCED_LINKS {
    PVOID Opaque[4];
} RTL_BALANCED_LINKS, *PRTL_BALANCED_LINKS;

typedef struct _RTL_SPLAY_LINKS {
    PVOID Opaque[3];
} RTL_SPLAY_LINKS, *PRTL_SPLAY_LINKS;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of names. */
#define PINION_TABLE(KIND)                                                                         \
    typedef struct _RTL_##KIND##_TABLE {                                                           \
        PVOID Opaque[8];                                                                           \
        PVOID TableContext;                                                                        \
    } RTL_##KIND##_TABLE, *PRTL_##KIND##_TABLE;                                                    \
                                                                                                   \
    typedef RTL_GENERIC_COMPARE_RESULTS RTL_##KIND##_COMPARE_ROUTINE(                              \
        PRTL_##KIND##_TABLE Table, PVOID FirstStruct, PVOID SecondStruct);                         \
    typedef PVOID RTL_##KIND##_ALLOCATE_ROUTINE(PRTL_##KIND##_TABLE Table, CLONG ByteSize);        \
    typedef VOID RTL_##KIND##_FREE_ROUTINE(PRTL_##KIND##_TABLE Table, PVOID Buffer);               \
    typedef RTL_##KIND##_COMPARE_ROUTINE *PRTL_##KIND##_COMPARE_ROUTINE;                           \
    typedef RTL_##KIND##_ALLOCATE_ROUTINE *PRTL_##KIND##_ALLOCATE_ROUTINE;                         \
    typedef RTL_##KIND##_FREE_ROUTINE *PRTL_##KIND##_FREE_ROUTINE;
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
PINION_TABLE(AVL)
PINION_TABLE(GENERIC)
/* clang-format on */

VOID RtlInitializeGenericTableAvl(PRTL_AVL_TABLE Table, PRTL_AVL_COMPARE_ROUTINE CompareRoutine,
                                  PRTL_AVL_ALLOCATE_ROUTINE AllocateRoutine,
                                  PRTL_AVL_FREE_ROUTINE FreeRoutine, PVOID TableContext);

/* If an equal element is there already, it is returned instead. NewElement may be NULL. */
PVOID RtlInsertElementGenericTableAvl(PRTL_AVL_TABLE Table, PVOID Buffer, CLONG BufferSize,
                                      PBOOLEAN NewElement);
BOOLEAN RtlDeleteElementGenericTableAvl(PRTL_AVL_TABLE Table, PVOID Buffer);
PVOID RtlLookupElementGenericTableAvl(PRTL_AVL_TABLE Table, PVOID Buffer);
ULONG RtlNumberGenericTableElementsAvl(PRTL_AVL_TABLE Table);
BOOLEAN RtlIsGenericTableEmptyAvl(PRTL_AVL_TABLE Table);

/* In sorted order. The table keeps the place, so the element just returned may be deleted. */
PVOID RtlEnumerateGenericTableAvl(PRTL_AVL_TABLE Table, BOOLEAN Restart);

/* In sorted order. *RestartKey is NULL at first. */
PVOID RtlEnumerateGenericTableWithoutSplayingAvl(PRTL_AVL_TABLE Table, PVOID *RestartKey);

/* The I-th in sorted order. */
PVOID RtlGetElementGenericTableAvl(PRTL_AVL_TABLE Table, ULONG I);

/* The same for the other kind of table, except that I counts in the order of insertion. */
VOID RtlInitializeGenericTable(PRTL_GENERIC_TABLE Table,
                               PRTL_GENERIC_COMPARE_ROUTINE CompareRoutine,
                               PRTL_GENERIC_ALLOCATE_ROUTINE AllocateRoutine,
                               PRTL_GENERIC_FREE_ROUTINE FreeRoutine, PVOID TableContext);
PVOID RtlInsertElementGenericTable(PRTL_GENERIC_TABLE Table, PVOID Buffer, CLONG BufferSize,
                                   PBOOLEAN NewElement);
BOOLEAN RtlDeleteElementGenericTable(PRTL_GENERIC_TABLE Table, PVOID Buffer);
PVOID RtlLookupElementGenericTable(PRTL_GENERIC_TABLE Table, PVOID Buffer);
ULONG RtlNumberGenericTableElements(PRTL_GENERIC_TABLE Table);
BOOLEAN RtlIsGenericTableEmpty(PRTL_GENERIC_TABLE Table);
PVOID RtlEnumerateGenericTable(PRTL_GENERIC_TABLE Table, BOOLEAN Restart);
PVOID RtlEnumerateGenericTableWithoutSplaying(PRTL_GENERIC_TABLE Table, PVOID *RestartKey);
PVOID RtlGetElementGenericTable(PRTL_GENERIC_TABLE Table, ULONG I);

#ifdef RTL_USE_AVL_TABLES
#define _RTL_GENERIC_TABLE                      _RTL_AVL_TABLE
#define RTL_GENERIC_TABLE                       RTL_AVL_TABLE
#define PRTL_GENERIC_TABLE                      PRTL_AVL_TABLE
#define RTL_GENERIC_COMPARE_ROUTINE             RTL_AVL_COMPARE_ROUTINE
#define PRTL_GENERIC_COMPARE_ROUTINE            PRTL_AVL_COMPARE_ROUTINE
#define RTL_GENERIC_ALLOCATE_ROUTINE            RTL_AVL_ALLOCATE_ROUTINE
#define PRTL_GENERIC_ALLOCATE_ROUTINE           PRTL_AVL_ALLOCATE_ROUTINE
#define RTL_GENERIC_FREE_ROUTINE                RTL_AVL_FREE_ROUTINE
#define PRTL_GENERIC_FREE_ROUTINE               PRTL_AVL_FREE_ROUTINE
#define RtlInitializeGenericTable               RtlInitializeGenericTableAvl
#define RtlInsertElementGenericTable            RtlInsertElementGenericTableAvl
#define RtlDeleteElementGenericTable            RtlDeleteElementGenericTableAvl
#define RtlLookupElementGenericTable            RtlLookupElementGenericTableAvl
#define RtlNumberGenericTableElements           RtlNumberGenericTableElementsAvl
#define RtlIsGenericTableEmpty                  RtlIsGenericTableEmptyAvl
#define RtlEnumerateGenericTable                RtlEnumerateGenericTableAvl
#define RtlEnumerateGenericTableWithoutSplaying RtlEnumerateGenericTableWithoutSplayingAvl
#define RtlGetElementGenericTable               RtlGetElementGenericTableAvl
#endif

PINION_END_DECLS

/* Both kinds of generic table are one red-black tree. They differ in how much precedes the data. */
#include <bsd/sys/tree.h>
#include <string.h>

#include "ke/call.h"

struct node {
    RB_ENTRY(node) links;
    uint64_t serial; /* the order of insertion; an AVL table's node ends before it */
};

RB_HEAD(node_tree, node);

struct table {
    struct node_tree tree;
    struct node *enumerated;
    PRTL_AVL_COMPARE_ROUTINE compare;
    PRTL_AVL_ALLOCATE_ROUTINE allocate;
    PRTL_AVL_FREE_ROUTINE release;
    uint64_t insertions;
    ULONG count;
    ULONG header_size;
    const struct table *self; /* tells a table from memory that was never initialised */
    PVOID context;
};

C_ASSERT(offsetof(struct table, context) == offsetof(RTL_AVL_TABLE, TableContext));
C_ASSERT(offsetof(struct node, serial) == sizeof(RTL_BALANCED_LINKS));
C_ASSERT(sizeof(struct node) == sizeof(RTL_SPLAY_LINKS) + sizeof(LIST_ENTRY));

/* The comparison is the driver's, so find_link stands in for the routines that would use this. */
static int no_order(const struct node *a, const struct node *b)
{
    return a != b;
}

RB_GENERATE_INTERNAL(node_tree, node, links, no_order, __attribute__((unused)) static)

static struct table *table_of(void *Table)
{
    struct table *table = Table;

    if (!require_pointer(table, sizeof *table, "Table"))
        return NULL;
    if (table->self == table)
        return table;
    report(RULE_BAD_ARGUMENT, "the generic table was never initialised, or has been moved");
    return NULL;
}

static void *data_of(const struct table *table, struct node *node)
{
    return node ? (char *)node + table->header_size : NULL;
}

static struct node *node_after(struct table *table, struct node *node)
{
    return node ? RB_NEXT(node_tree, &table->tree, node) : RB_MIN(node_tree, &table->tree);
}

/* The link that holds the element equal to `key`, or would hold it; and that link's owner. */
static struct node **find_link(struct table *table, void *key, struct node **parent)
{
    DRIVER_CALLBACK("compare routine", table->compare);
    struct node **link = &RB_ROOT(&table->tree);

    for (*parent = NULL; *link;) {
        RTL_GENERIC_COMPARE_RESULTS order =
            table->compare((PRTL_AVL_TABLE)table, key, data_of(table, *link));

        if (order == GenericEqual)
            break;
        *parent = *link;
        link = order == GenericLessThan ? &RB_LEFT(*link, links) : &RB_RIGHT(*link, links);
    }
    return link;
}

static struct node *find_node(struct table *table, void *key)
{
    struct node *parent;

    return table ? *find_link(table, key, &parent) : NULL;
}

static struct node *allocate_node(struct table *table, CLONG data_size)
{
    DRIVER_CALLBACK("allocate routine", table->allocate);
    CLONG size;

    if (__builtin_add_overflow(data_size, table->header_size, &size))
        return NULL;
    return table->allocate((PRTL_AVL_TABLE)table, size);
}

VOID RtlInitializeGenericTableAvl(PRTL_AVL_TABLE Table, PRTL_AVL_COMPARE_ROUTINE CompareRoutine,
                                  PRTL_AVL_ALLOCATE_ROUTINE AllocateRoutine,
                                  PRTL_AVL_FREE_ROUTINE FreeRoutine, PVOID TableContext)
{
    KERNEL_CALL(HIGH_LEVEL);
    struct table *table = (struct table *)Table;

    if (!REQUIRE_POINTER(Table))
        return;
    if (!CompareRoutine || !AllocateRoutine || !FreeRoutine) {
        report(RULE_BAD_POINTER, "a generic table needs all three of its routines");
        return;
    }
    *table = (struct table){.compare = CompareRoutine,
                            .allocate = AllocateRoutine,
                            .release = FreeRoutine,
                            .header_size = sizeof(RTL_BALANCED_LINKS),
                            .self = table,
                            .context = TableContext};
}

VOID RtlInitializeGenericTable(PRTL_GENERIC_TABLE Table,
                               PRTL_GENERIC_COMPARE_ROUTINE CompareRoutine,
                               PRTL_GENERIC_ALLOCATE_ROUTINE AllocateRoutine,
                               PRTL_GENERIC_FREE_ROUTINE FreeRoutine, PVOID TableContext)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (!REQUIRE_POINTER(Table))
        return;
    RtlInitializeGenericTableAvl((PRTL_AVL_TABLE)Table, (PRTL_AVL_COMPARE_ROUTINE)CompareRoutine,
                                 (PRTL_AVL_ALLOCATE_ROUTINE)AllocateRoutine,
                                 (PRTL_AVL_FREE_ROUTINE)FreeRoutine, TableContext);
    ((struct table *)Table)->header_size = sizeof(struct node);
}

static void *insert(struct table *table, void *Buffer, CLONG size, PBOOLEAN is_new)
{
    struct node *parent;

    if (is_new)
        *is_new = FALSE;
    if (!table || !require_pointer(Buffer, size, "Buffer"))
        return NULL;

    struct node **link = find_link(table, Buffer, &parent);
    if (*link)
        return data_of(table, *link);

    struct node *node = allocate_node(table, size);
    if (!node)
        return NULL;
    RB_SET(node, parent, links);
    *link = node;
    node_tree_RB_INSERT_COLOR(&table->tree, node);
    if (table->header_size == sizeof *node)
        node->serial = table->insertions++;
    table->count++;
    if (is_new)
        *is_new = TRUE;
    return memmove(data_of(table, node), Buffer, size);
}

static bool erase(struct table *table, void *key)
{
    struct node *node = find_node(table, key);

    if (!node)
        return false;
    if (table->enumerated == node)
        table->enumerated = RB_PREV(node_tree, &table->tree, node);
    RB_REMOVE(node_tree, &table->tree, node);
    table->count--;

    DRIVER_CALLBACK("free routine", table->release);
    table->release((PRTL_AVL_TABLE)table, node);
    return true;
}

static void *look_up(struct table *table, void *key)
{
    return data_of(table, find_node(table, key));
}

static ULONG size_of(const struct table *table)
{
    return table ? table->count : 0;
}

static void *advance(struct table *table, void **RestartKey)
{
    if (!table || !REQUIRE_POINTER(RestartKey))
        return NULL;

    struct node *node = node_after(table, *RestartKey);
    if (node)
        *RestartKey = node;
    return data_of(table, node);
}

static void *enumerate(struct table *table, bool restart)
{
    if (!table)
        return NULL;
    if (restart)
        table->enumerated = NULL;
    return advance(table, (void **)&table->enumerated);
}

PVOID RtlGetElementGenericTableAvl(PRTL_AVL_TABLE Table, ULONG I)
{
    KERNEL_CALL(HIGH_LEVEL);
    struct table *table = table_of(Table);
    struct node *node = NULL;

    if (I >= size_of(table))
        return NULL;
    for (ULONG i = 0; i <= I; i++)
        node = node_after(table, node);
    return data_of(table, node);
}

static ULONG count_older(struct table *table, uint64_t serial)
{
    ULONG count = 0;

    for (struct node *node = NULL; (node = node_after(table, node));)
        count += node->serial < serial;
    return count;
}

/* Nothing links the elements by age, so this bisects for the serial that has I older ones. */
PVOID RtlGetElementGenericTable(PRTL_GENERIC_TABLE Table, ULONG I)
{
    KERNEL_CALL(HIGH_LEVEL);
    struct table *table = table_of(Table);

    if (I >= size_of(table))
        return NULL;

    uint64_t low = I;
    for (uint64_t high = I + table->insertions - table->count; low < high;) {
        uint64_t middle = low + (high - low + 1) / 2;

        if (count_older(table, middle) <= I)
            low = middle;
        else
            high = middle - 1;
    }

    struct node *node = node_after(table, NULL);
    while (node->serial != low)
        node = node_after(table, node);
    return data_of(table, node);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and part of a name. */
#define TABLE_ROUTINES(PTABLE, Suffix)                                                             \
    PVOID RtlInsertElementGenericTable##Suffix(PTABLE Table, PVOID Buffer, CLONG BufferSize,       \
                                               PBOOLEAN NewElement)                                \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        return insert(table_of(Table), Buffer, BufferSize, NewElement);                            \
    }                                                                                              \
    BOOLEAN RtlDeleteElementGenericTable##Suffix(PTABLE Table, PVOID Buffer)                       \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        return erase(table_of(Table), Buffer);                                                     \
    }                                                                                              \
    PVOID RtlLookupElementGenericTable##Suffix(PTABLE Table, PVOID Buffer)                         \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        return look_up(table_of(Table), Buffer);                                                   \
    }                                                                                              \
    ULONG RtlNumberGenericTableElements##Suffix(PTABLE Table)                                      \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        return size_of(table_of(Table));                                                           \
    }                                                                                              \
    BOOLEAN RtlIsGenericTableEmpty##Suffix(PTABLE Table)                                           \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        return !size_of(table_of(Table));                                                          \
    }                                                                                              \
    PVOID RtlEnumerateGenericTable##Suffix(PTABLE Table, BOOLEAN Restart)                          \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        return enumerate(table_of(Table), Restart);                                                \
    }                                                                                              \
    PVOID RtlEnumerateGenericTableWithoutSplaying##Suffix(PTABLE Table, PVOID *RestartKey)         \
    {                                                                                              \
        KERNEL_CALL(HIGH_LEVEL);                                                                   \
        return advance(table_of(Table), RestartKey);                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
TABLE_ROUTINES(PRTL_AVL_TABLE, Avl)
TABLE_ROUTINES(PRTL_GENERIC_TABLE, )

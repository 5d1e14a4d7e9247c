/* Child devices: asking a stack for its bus relations, and asking each new child what it is. */
#include <devpkey.h>
#include <stdio.h>
#include <utlist.h>

#include "io/pnp/property.h"
#include "io/pnp/request.h"
#include "rtl/chars.h"

/* The characters of a string, or of a list of them, before its last terminator. False if none. */
static bool measure(const struct pnp_answer *answer, bool is_list, struct rtl_chars *text)
{
    const WCHAR *start = answer->data;

    *text = (struct rtl_chars){start, 0, WIDE};
    for (size_t at = 0; at < answer->size / WIDE; at++) {
        text->count = at;
        if (!start[at] && (!is_list || !at || !start[at - 1]))
            return true;
    }
    if (start)
        report_answer(answer, is_list ? "does not end with two terminators" : "has no terminator");
    return false;
}

static bool require_legal_id(const struct pnp_answer *answer, struct rtl_chars id,
                             BUS_QUERY_ID_TYPE type)
{
    size_t length = 0;

    for (size_t at = 0; at < id.count; at++) {
        unsigned letter = char_at(id, at);

        /* Windows puts an underscore in place of a space. */
        if ((letter && letter < ' ') || letter > 0x7F || letter == ',' ||
            (letter == '\\' && type == BusQueryInstanceID)) {
            report_answer(answer, "has the character 0x%02X, which no such id may have", letter);
            return false;
        }
        length = letter ? length + 1 : 0;
        if (length >= PNP_MAX_ID) {
            report_answer(answer, "has an id of more than %d characters", PNP_MAX_ID - 1);
            return false;
        }
    }
    return true;
}

static struct pnp_answer ask_id(struct pnp_node *child, BUS_QUERY_ID_TYPE type,
                                struct rtl_chars *id)
{
    struct pnp_answer answer =
        pnp_ask(child, PNP_REQUEST(IRP_MN_QUERY_ID, .Parameters.QueryId = {type}));
    bool is_list = type == BusQueryHardwareIDs || type == BusQueryCompatibleIDs;

    if (!measure(&answer, is_list, id) || !require_legal_id(&answer, *id, type))
        id->count = 0;
    return answer;
}

static bool has_twin(const struct pnp_node *child)
{
    for (const struct pnp_node *other = NULL; (other = node_next(other));) {
        if (other != child && !other->is_missing &&
            strcasecmp(other->instance, child->instance) == 0)
            return true;
    }
    return false;
}

/* An instance id that is unique only on its bus gets the parent's number in front of it. */
static bool name_instance(struct pnp_node *child, bool is_unique)
{
    struct rtl_chars device_id, instance_id;
    SCOPED_ANSWER device = ask_id(child, BusQueryDeviceID, &device_id);
    SCOPED_ANSWER instance = ask_id(child, BusQueryInstanceID, &instance_id);
    char name[sizeof child->instance] = "";
    struct rtl_output output = {name, sizeof name - 1, NARROW};
    char parent[sizeof "\\4294967295&"] = "\\";

    if (!device_id.count || (!instance.data && instance.status == STATUS_INSUFFICIENT_RESOURCES)) {
        report_refusal("a child of %s gave no id, and is left alone", child->parent->instance);
        return false;
    }
    if (!is_unique)
        snprintf(parent, sizeof parent, "\\%u&", child->parent->number);
    output_chars(&output, device_id);
    output_chars(&output, chars_of(parent, NARROW, sizeof parent));
    output_chars(&output, instance_id);

    LOCKED(&io_lock);
    memcpy(child->instance, name, sizeof name);
    if (!has_twin(child))
        return true;
    report_answer(instance.data ? &instance : &device, "names a second device %s", name);
    return false;
}

static void learn_ids(struct pnp_node *child, BUS_QUERY_ID_TYPE type, const DEVPROPKEY *key)
{
    struct rtl_chars ids;
    SCOPED_ANSWER answer = ask_id(child, type, &ids);

    if (ids.count)
        property_set(child, key, DEVPROP_TYPE_STRING_LIST, answer.data, (ids.count + 1) * WIDE);
}

static void learn_text(struct pnp_node *child, DEVICE_TEXT_TYPE type, const DEVPROPKEY *key)
{
    enum {
        ENGLISH = 0x409
    };
    SCOPED_ANSWER answer =
        pnp_ask(child, PNP_REQUEST(IRP_MN_QUERY_DEVICE_TEXT,
                                   .Parameters.QueryDeviceText = {type, ENGLISH}));
    struct rtl_chars text;

    if (measure(&answer, false, &text))
        property_set(child, key, DEVPROP_TYPE_STRING, answer.data, (text.count + 1) * WIDE);
}

static void learn_bus(struct pnp_node *child)
{
    SCOPED_ANSWER answer = pnp_ask(child, PNP_REQUEST(IRP_MN_QUERY_BUS_INFORMATION));

    if (answer.size >= sizeof(PNP_BUS_INFORMATION))
        properties_set_bus(child, answer.data);
    else if (answer.data)
        report_answer(&answer, "has %zu bytes, too few for its structure", answer.size);
}

static void introduce(struct pnp_node *child)
{
    DEVICE_CAPABILITIES capabilities = pnp_query_capabilities(child);

    if (!name_instance(child, capabilities.UniqueID))
        return;
    learn_text(child, DeviceTextDescription, &DEVPKEY_Device_DeviceDesc);
    learn_text(child, DeviceTextLocationInformation, &DEVPKEY_Device_LocationInfo);
    learn_ids(child, BusQueryHardwareIDs, &DEVPKEY_Device_HardwareIds);
    learn_ids(child, BusQueryCompatibleIDs, &DEVPKEY_Device_CompatibleIds);
    learn_bus(child);
    if (capabilities.Address != MAXULONG)
        property_set(child, &DEVPKEY_Device_Address, DEVPROP_TYPE_UINT32, &capabilities.Address,
                     sizeof(ULONG));
    if (capabilities.UINumber != MAXULONG)
        property_set(child, &DEVPKEY_Device_UINumber, DEVPROP_TYPE_UINT32, &capabilities.UINumber,
                     sizeof(ULONG));
    pnp_send(child, PNP_REQUEST(IRP_MN_DEVICE_ENUMERATED));
    if (capabilities.RawDeviceOK)
        pnp_start(child);
}

static const char *objection_to(const struct io_device_object *pdo, const struct pnp_node *parent)
{
    if (!pdo)
        return "is no device object";
    if (!pdo->header->driver_references)
        return "has no reference from ObReferenceObject";
    if (pdo->deleted)
        return "has been deleted";
    if (pdo->lower || (pdo->node && pdo->node->parent != parent))
        return "is part of another device's stack";
    return NULL;
}

static void take_relation(const struct pnp_answer *answer, ULONG index, PDEVICE_OBJECT object)
{
    struct io_device_object *pdo = device_object_find(object);
    const char *objection = objection_to(pdo, answer->node);

    if (objection)
        report_answer(answer, "has an entry %u that %s", index, objection);
    else if (pdo->node || node_add_child(answer->node, pdo))
        pdo->node->is_reported = true;
    if (pdo && pdo->header->driver_references)
        ObDereferenceObject(object);
}

/* Marks the children that the stack reports, and adds the new ones. False if it did not answer. */
static bool take_relations(struct pnp_node *node)
{
    SCOPED_ANSWER answer =
        pnp_ask(node, PNP_REQUEST(IRP_MN_QUERY_DEVICE_RELATIONS,
                                  .Parameters.QueryDeviceRelations = {BusRelations}));
    const DEVICE_RELATIONS *relations = answer.data;
    size_t header = offsetof(DEVICE_RELATIONS, Objects);
    struct pnp_node *child;

    if (!relations)
        return false;
    if (answer.size < sizeof(ULONG) ||
        (relations->Count && answer.size < header + relations->Count * sizeof(PVOID))) {
        report_answer(&answer, "has %zu bytes, too few for the objects that it counts",
                      answer.size);
        return false;
    }
    DL_FOREACH (node->children, child)
        child->is_reported = false;
    for (ULONG i = 0; i < relations->Count; i++)
        take_relation(&answer, i, ((PDEVICE_OBJECT *)((char *)answer.data + header))[i]);
    return true;
}

void children_enumerate(struct pnp_node *node)
{
    struct pnp_node *child, *next;

    if (node->state != PNP_STARTED || !take_relations(node))
        return;
    DL_FOREACH_SAFE (node->children, child, next) {
        if (!child->is_reported && !child->is_missing) {
            child->is_missing = true;
            pnp_lose(child);
        }
    }
    DL_FOREACH_SAFE (node->children, child, next) {
        if (!child->is_known) {
            child->is_known = true;
            introduce(child);
        }
    }
}

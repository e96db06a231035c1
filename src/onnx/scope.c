#include "onnx/scope.h"

#include "onnx/declarations.h"
#include "onnx/sizes.h"
#include "onnx/subgraph.h"
#include "onnx/types.h"

tinfer_status reserve_values(walk *state, scope *within, size_t inputs)
{
    size_t count = inputs;

    for (size_t i = 0; i < within->node_count; i++)
        count += within->nodes[i]->n_output;
    ALLOCATE(within->values, within->memory, count);
    return spend(state, count + 1);
}

void close_scope(scope *closed)
{
    for (; closed->subgraphs; closed->subgraphs = closed->subgraphs->older)
        close_subgraph(closed->subgraphs);
    HASH_CLEAR(hh, closed->by_name);
    for (; closed->count; closed->count--)
        tinfer_value_free(closed->values[closed->count - 1].type);
}

graph_value *find_own_value(const scope *within, byte_string name)
{
    graph_value *found = NULL;

    if (name.len)
        HASH_FIND(hh, within->by_name, name.data, name.len, found);
    return found;
}

graph_value *find_value(const scope *within, byte_string name)
{
    graph_value *found = NULL;

    for (; within && !found; within = within->outer)
        found = find_own_value(within, name);
    return found;
}

tinfer_status add_value(walk *state, scope *within, byte_string name, graph_value **added)
{
    graph_value *value;
    unsigned hash;

    if (!name.len)
        return fail_walk(state, TINFER_INVALID, "an input has no name");
    HASH_VALUE(name.data, name.len, hash);
    HASH_FIND_BYHASHVALUE(hh, within->by_name, name.data, name.len, hash, value);
    if (value)
        return fail_walk(state, TINFER_INVALID, "the value {n} is defined more than once", name);
    *added = value = &within->values[within->count];
    *value = (graph_value){.owner = within};
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, within->by_name, name.data, name.len, hash, value);
    if (!value->hh.tbl)
        return out_of_memory(state);
    within->count++;
    return TINFER_OK;
}

/* So that the limit on steps bounds memory too. */
static size_t steps_to_keep(tinfer_value type)
{
    size_t steps = 0;

    if (type.tag == TINFER_TENSOR)
        return ((size_t)(type.as.tensor->rank + 1) / 2 +
                (type.as.tensor->contents ? type.as.tensor->contents->length : 0)) /
               4;
    for (uint32_t i = 0; holds_items(type) && i < type.length; i++)
        steps += 1 + steps_to_keep(type.as.items[i]);
    return steps;
}

/* Without strides, a tensor counts as contiguous for custom operators. */
tinfer_status set_type(walk *state, graph_value *value, tinfer_value type)
{
    tinfer_tensor plain;
    tinfer_value *copy;

    if (type.tag == TINFER_TENSOR) {
        plain = (tinfer_tensor){.dtype = type.as.tensor->dtype,
                                .rank = type.as.tensor->rank,
                                .sizes = type.as.tensor->sizes,
                                .contents = type.as.tensor->contents};
        type.as.tensor = &plain;
    }
    TRY(spend(state, steps_to_keep(type)));
    copy = tinfer_value_copy(type);
    if (!copy)
        return out_of_memory(state);
    tinfer_value_free(value->type);
    value->type = copy;
    value->has_symbols = has_symbols(*copy);
    return TINFER_OK;
}

tinfer_status look_up_type(walk *state, const scope *within, byte_string name,
                           const Wire__Node *reader, tinfer_value *type)
{
    graph_value *found = find_value(within, name);

    *type = tinfer_none();
    if (!name.len)
        return TINFER_OK;
    if (!found)
        return reader ? fail_walk(state, TINFER_INVALID, "{N} reads {n}, which nothing defines",
                                  reader, name)
                      : fail_walk(state, TINFER_INVALID, "nothing defines the output {n}", name);
    state->awaited = found;
    if (!found->type)
        return AWAITING;
    *type = *found->type;
    return found->has_symbols ? simplify_type(state, type) : TINFER_OK;
}

tinfer_status set_output(walk *state, scope *within, const Wire__Node *node, size_t index,
                         tinfer_value type)
{
    graph_value *value = find_own_value(within, node->output[index]);

    if (!value || producer_of(value) != node)
        return TINFER_OK;
    if (type.tag == TINFER_NONE)
        type = UNKNOWN_TYPE;
    if (value->declared)
        TRY(fill_from_declaration(state, value, &type));
    return set_type(state, value, type);
}

static Wire__Attribute *find_among(Wire__Attribute *const *attributes, size_t count,
                                   byte_string name)
{
    for (size_t i = 0; i < count; i++)
        if (same_bytes(attributes[i]->name, name))
            return attributes[i];
    return NULL;
}

Wire__Attribute *resolve_attribute(const frame *within, Wire__Attribute *attribute)
{
    Wire__Attribute *given;

    if (!attribute || !attribute->ref_attr_name.len)
        return attribute;
    if (!within->function)
        return NULL;
    given = resolve_attribute(
        within->caller,
        find_among(within->call->attribute, within->call->n_attribute, attribute->ref_attr_name));
    return given ? given
                 : find_among(within->function->attribute_proto,
                              within->function->n_attribute_proto, attribute->ref_attr_name);
}

Wire__Attribute *find_attribute(const frame *within, const Wire__Node *node, const char *name)
{
    Wire__Attribute *found = NULL;

    for (size_t i = node->n_attribute; i && !found; i--)
        if (spells(node->attribute[i - 1]->name, name))
            found = resolve_attribute(within, node->attribute[i - 1]);
    return found;
}

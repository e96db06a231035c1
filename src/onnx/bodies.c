#include "onnx/bodies.h"

enum { STEPS_FOR_A_NODE = 8 };

/* Nodes of one kind mostly get the same bytes, which are the key. */
typedef struct found_body {
    UT_hash_handle hh;
    Wire__Function *function;
} found_body;

/* Within a function, an attribute may refer to one of the call's. */
static tinfer_status resolve_node(walk *state, const scope *within, const Wire__Node *node,
                                  Wire__Node *resolved)
{
    Wire__Attribute *copies;

    *resolved = *node;
    resolved->n_attribute = 0;
    ALLOCATE(resolved->attribute, &state->scratch, node->n_attribute);
    ALLOCATE(copies, &state->scratch, node->n_attribute);
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Wire__Attribute *given = resolve_attribute(within->within, node->attribute[i]);

        if (!given)
            continue;
        copies[i] = *given;
        copies[i].name = node->attribute[i]->name;
        resolved->attribute[resolved->n_attribute++] = &copies[i];
    }
    return TINFER_OK;
}

static tinfer_status describe_node(walk *state, const scope *within, const Wire__Node *node,
                                   const tinfer_value *inputs, byte_string *described)
{
    Wire__Graph graph = WIRE__GRAPH__INIT;
    Wire__Node resolved, *nodes[] = {&resolved};
    Wire__ValueInfo *infos;

    TRY(resolve_node(state, within, node, &resolved));
    graph.node = nodes;
    graph.n_node = 1;
    ALLOCATE(graph.input, &state->scratch, node->n_input);
    ALLOCATE(infos, &state->scratch, node->n_input);
    for (size_t i = 0; i < node->n_input; i++) {
        infos[i] = (Wire__ValueInfo)WIRE__VALUE_INFO__INIT;
        infos[i].has_name = infos[i].has_type = true;
        infos[i].name = node->input[i];
        if (inputs[i].tag != TINFER_NONE)
            TRY(write_type(state, &state->scratch, inputs[i], WRITE_GAPS, &infos[i].type));
        graph.input[graph.n_input++] = &infos[i];
    }
    return pack(state, &state->scratch, &graph, described);
}

static tinfer_status keep_body(walk *state, const void *bytes, size_t size,
                               const Wire__Function **body)
{
    found_body *found;
    uint8_t *copy;

    HASH_FIND(hh, state->bodies, bytes, size, found);
    if (!found) {
        ALLOCATE(found, &state->memory, 1);
        ALLOCATE(copy, &state->memory, size);
        TRY(unpack(state, &state->memory, &wire__function__descriptor,
                   (byte_string){size, memcpy(copy, bytes, size)}, &found->function));
        HASH_ADD_KEYPTR(hh, state->bodies, copy, size, found);
    }
    *body = found->function;
    return found->hh.tbl ? TINFER_OK : out_of_memory(state);
}

tinfer_status ask_for_body(walk *state, const scope *within, const Wire__Node *node,
                           named_op *called, const tinfer_value *inputs,
                           const Wire__Function **body)
{
    tinfer_onnx_body_request request = {.domain = called->domain,
                                        .name = called->name,
                                        .opset = called->opset,
                                        .known_version =
                                            called->op ? tinfer_op_version(called->op) : 0};
    const void *bytes = NULL;
    byte_string described;
    tinfer_status status;
    size_t size = 0;

    *body = NULL;
    TRY(describe_node(state, within, node, inputs, &described));
    request.graph = described.data;
    request.graph_size = described.len;
    status = state->options.find_body(state->options.user, &request, &bytes, &size);
    called->may_have_body = status != TINFER_NO_RULE;
    if (status != TINFER_OK && status != TINFER_NO_RULE)
        return fail_walk(state, TINFER_FAILED, "{N}: its body could not be found", node);
    if (status == TINFER_NO_RULE || !size)
        return TINFER_OK;
    if (size > MAX_MODEL_BYTES)
        return fail_walk(state, TINFER_OVER_LIMIT, "{N}: its body is over the limit of 2 GiB",
                         node);
    TRY(keep_body(state, bytes, size, body));
    /* The model's own size does not pay for the bodies of its own nodes. */
    if (!within->within->function && !within->repeats)
        state->steps_left += STEPS_FOR_A_NODE * (int64_t)(*body)->n_node;
    return TINFER_OK;
}

void forget_bodies(walk *state)
{
    HASH_CLEAR(hh, state->bodies);
}

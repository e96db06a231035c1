#include "onnx/summary.h"

#include "onnx/sizes.h"
#include "onnx/types.h"

/* A value is lacking if it is not known, or is a shape with an element that is not. */
typedef struct tally {
    walk *state;
    const scope *top;
    bool *known;
    size_t *blamed; /* for each lacking value, from 1, the first one of the node at fault */
} tally;

static tinfer_status has_given_elements(walk *state, tinfer_value type, bool *has)
{
    tensor self = type.as.tensor;

    *has = true;
    if (type.tag != TINFER_TENSOR || self->rank > 1 ||
        (self->dtype != TINFER_I64 && self->dtype != TINFER_I32 && self->dtype != TINFER_B8))
        return TINFER_OK;

    tinfer_dim count = self->rank ? self->sizes[0] : 1;
    for (tinfer_dim i = 0; *has && count <= MAX_CONTENTS && i < count; i++)
        TRY(is_given_size(state, integer_at(self, (size_t)i), has));
    return TINFER_OK;
}

/* That of the first lacking value that the node or its subgraphs read, or 0. */
static size_t inherited_blame(const tally *counted, const Wire__Node *node)
{
    size_t blamed = 0;

    for (size_t i = 0; !blamed && i < node->n_input; i++) {
        const graph_value *input = find_own_value(counted->top, node->input[i]);

        blamed = input ? counted->blamed[input - counted->top->values] : 0;
    }
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Wire__Graph *inner = node->attribute[i]->g;

        for (size_t j = 0; inner && !blamed && j < inner->n_node; j++)
            blamed = inherited_blame(counted, inner->node[j]);
    }
    return blamed;
}

static tinfer_status blame_outputs(tally *counted, const Wire__Node *node)
{
    size_t inherited = inherited_blame(counted, node), blamed = inherited;

    for (size_t i = 0; i < node->n_output; i++) {
        const graph_value *value = find_own_value(counted->top, node->output[i]);
        size_t index = value ? (size_t)(value - counted->top->values) : 0;
        bool is_whole = true;

        if (!value)
            continue;
        if (counted->known[index] && inherited)
            TRY(has_given_elements(counted->state, *value->type, &is_whole));
        if (counted->known[index] && is_whole)
            continue;
        blamed = blamed ? blamed : index + 1;
        counted->blamed[index] = blamed;
    }
    return TINFER_OK;
}

static tinfer_status list_faults(const tally *counted, tinfer_onnx_summary *summary)
{
    walk *state = counted->state;
    const scope *top = counted->top;
    tinfer_onnx_fault *faults = NULL;
    size_t *hidden;

    ALLOCATE(hidden, &state->scratch, top->count);
    memset(hidden, 0, top->count * sizeof *hidden);
    for (size_t i = 0; i < top->count; i++)
        if (!counted->known[i])
            hidden[counted->blamed[i] - 1]++;
    for (size_t i = 0; i < top->count; i++) {
        const Wire__Node *node = producer_of(&top->values[i]);
        tinfer_onnx_fault fault = {string_value_of(node ? node->name : (byte_string){0}),
                                   string_value_of(node ? node->op_type : (byte_string){0}), i,
                                   hidden[i]};

        if (hidden[i])
            APPEND(faults, summary->fault_count, fault);
    }
    summary->faults = faults;
    return TINFER_OK;
}

tinfer_status summarize(walk *state, const scope *top, tinfer_onnx_summary *summary)
{
    tally counted = {.state = state, .top = top};

    arena_reset(&state->scratch);
    ALLOCATE(counted.known, &state->memory, top->count);
    ALLOCATE(counted.blamed, &state->scratch, top->count);
    *summary = (tinfer_onnx_summary){.known = counted.known};
    for (size_t i = 0; i < top->count; i++) {
        TRY(is_known_type(state, *top->values[i].type, &counted.known[i]));
        summary->known_count += counted.known[i];
        counted.blamed[i] = counted.known[i] || top->values[i].producer ? 0 : i + 1;
    }
    if (summary->known_count == top->count)
        return TINFER_OK;
    for (size_t i = 0; i < top->node_count; i++)
        TRY(blame_outputs(&counted, top->nodes[top->order[i]]));
    return list_faults(&counted, summary);
}

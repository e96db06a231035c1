/* Widening, in one go, the carried inputs of a body that depend on others. Any widening is sound,
 * since a last run of the body checks the result. */
#include "onnx/repetition.h"

/* A use of a value: by a node, or past the count of those, as the next of a carried input. */
typedef struct use {
    struct use *next;
    size_t user;
} use;

typedef struct spreading {
    repetition *repeated;
    const scope *body;
    use **uses;      /* of each value */
    size_t *sources; /* for each value, from 1, the input whose change has reached it */
    size_t *queue, queued;
    bool *has_run; /* for each node */
} spreading;

static tinfer_status add_use(spreading *spread, byte_string name, size_t user)
{
    walk *state = spread->repeated->at->state;
    const graph_value *value = find_own_value(spread->body, name);
    use *added, **first;

    if (!value)
        return TINFER_OK;
    ALLOCATE(added, &state->scratch, 1);
    first = &spread->uses[value - spread->body->values];
    *added = (use){*first, user};
    *first = added;
    return TINFER_OK;
}

/* A node uses what its own subgraphs do. */
static tinfer_status add_node_uses(spreading *spread, const Wire__Node *node, size_t user)
{
    for (size_t i = 0; i < node->n_input; i++)
        TRY(add_use(spread, node->input[i], user));
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Wire__Graph *inner = node->attribute[i]->g;

        for (size_t j = 0; inner && j < inner->n_node; j++)
            TRY(add_node_uses(spread, inner->node[j], user));
        for (size_t j = 0; inner && j < inner->n_output; j++)
            TRY(add_use(spread, inner->output[j]->name, user));
    }
    return TINFER_OK;
}

static tinfer_status list_uses(spreading *spread)
{
    walk *state = spread->repeated->at->state;
    const scope *body = spread->body;

    ALLOCATE(spread->uses, &state->scratch, body->count);
    ALLOCATE(spread->sources, &state->scratch, body->count);
    ALLOCATE(spread->queue, &state->scratch, body->count);
    ALLOCATE(spread->has_run, &state->scratch, body->node_count);
    memset(spread->uses, 0, body->count * sizeof(use *));
    memset(spread->sources, 0, body->count * sizeof(size_t));
    memset(spread->has_run, 0, body->node_count * sizeof(bool));
    for (size_t i = 0; i < body->node_count; i++)
        TRY(add_node_uses(spread, body->nodes[i], i));
    for (size_t i = 0; i < spread->repeated->carried_count && i < body->graph->n_output; i++)
        TRY(add_use(spread, body->graph->output[i]->name, body->node_count + i));
    return TINFER_OK;
}

static void reach(spreading *spread, size_t value, size_t source)
{
    if (spread->sources[value])
        return;
    spread->sources[value] = source + 1;
    spread->queue[spread->queued++] = value;
}

static void reach_outputs(spreading *spread, size_t index, size_t source)
{
    const Wire__Node *node = spread->body->nodes[index];

    for (size_t i = 0; !spread->has_run[index] && i < node->n_output; i++) {
        const graph_value *value = find_own_value(spread->body, node->output[i]);

        if (value)
            reach(spread, (size_t)(value - spread->body->values), source);
    }
    spread->has_run[index] = true;
}

static tinfer_status widen_input(repetition *repeated, tinfer_value *inputs, size_t index,
                                 tinfer_value source, bool boldly)
{
    walk *state = repeated->at->state;
    tinfer_value *type = &inputs[index];
    tinfer_tensor *open;
    tinfer_dim *sizes;
    bool is_like =
        are_alike(*type, source) && (type->tag != TINFER_TENSOR || source.as.tensor->rank < 0 ||
                                     source.as.tensor->rank == type->as.tensor->rank);

    if (!is_like && !(boldly && type->tag == TINFER_TENSOR))
        return TINFER_OK;
    TRY(input_at(repeated, index, TINFER_DIM_UNKNOWN, type));
    if (!is_like) {
        TRY(copy_tensor(state, type->as.tensor, 0, &open, &sizes));
        for (int i = 0; i < open->rank; i++)
            sizes[i] = TINFER_DIM_UNKNOWN;
        source = tinfer_tensor_value(open);
    }
    TRY(widen_type(state, type, source));
    inputs[repeated->count + index] = *type;
    return TINFER_OK;
}

/* The body's inputs are its first values. */
tinfer_status spread_widening(repetition *repeated, tinfer_value *inputs, const bool *changed,
                              bool boldly)
{
    spreading spread = {.repeated = repeated, .body = &repeated->body->values};
    size_t nodes = spread.body->node_count, input_count = spread.body->graph->n_input;

    TRY(list_uses(&spread));
    for (size_t i = 0, index = repeated->first_carried; i < repeated->carried_count; i++, index++)
        if (changed[i] && index < input_count)
            reach(&spread, index, index);
    for (size_t done = 0; done < spread.queued; done++) {
        size_t value = spread.queue[done], source = spread.sources[value] - 1;

        for (const use *next = spread.uses[value]; next; next = next->next) {
            size_t index = repeated->first_carried + next->user - nodes;

            if (next->user < nodes) {
                reach_outputs(&spread, next->user, source);
            } else if (index < input_count && !spread.sources[index]) {
                TRY(widen_input(repeated, inputs, index, inputs[source], boldly));
                reach(&spread, index, source);
            }
        }
    }
    return TINFER_OK;
}

#include "onnx/graph.h"

#include "onnx/declarations.h"
#include "onnx/node.h"
#include "onnx/sizes.h"
#include "onnx/tensors.h"
#include "onnx/types.h"

enum { UNVISITED, WAITING, DONE };

static bool is_constant(const Wire__Node *node)
{
    return !node || spells(node->op_type, "Constant");
}

/* ONNX Runtime makes an initializer of each Constant, and of those with one name takes the last. */
static tinfer_status add_node_output(walk *state, scope *within, size_t index, byte_string name)
{
    graph_value *value = is_constant(within->nodes[index]) ? find_own_value(within, name) : NULL;

    if (!value || !is_constant(producer_of(value)))
        TRY(add_value(state, within, name, &value));
    if (value->is_input)
        return TINFER_OK;
    tinfer_value_free(value->type);
    value->type = NULL;
    value->producer = index + 1;
    return TINFER_OK;
}

static tinfer_status add_node_outputs(walk *state, scope *within)
{
    for (size_t i = 0; i < within->node_count; i++)
        for (size_t j = 0; j < within->nodes[i]->n_output; j++)
            if (within->nodes[i]->output[j].len)
                TRY(add_node_output(state, within, i, within->nodes[i]->output[j]));
    return TINFER_OK;
}

/* ONNX wants the nodes sorted, but not every tool sorts them. A node that reads a later one's
 * output waits on a stack for it. */
static tinfer_status run_nodes(walk *state, scope *within)
{
    Wire__Node *const *nodes = within->nodes;
    size_t *stack, count = within->node_count, height = 0, done = 0;
    uint8_t *progress;

    ALLOCATE(stack, within->memory, count);
    ALLOCATE(within->order, within->memory, count);
    ALLOCATE(progress, within->memory, count);
    memset(progress, UNVISITED, count);
    for (size_t next = 0; next < count;) {
        size_t current = height ? stack[height - 1] : next;
        tinfer_status status =
            progress[current] == DONE ? TINFER_OK : infer_node(state, within, nodes[current]);

        if (status == TINFER_OK) {
            if (progress[current] != DONE)
                within->order[done++] = current;
            progress[current] = DONE;
            next += !height;
            height -= height != 0;
            continue;
        }
        if (status != AWAITING || state->awaited->owner != within)
            return status;
        progress[current] = WAITING;
        if (progress[state->awaited->producer - 1] == WAITING)
            return fail_walk(state, TINFER_INVALID,
                             "the graph has a cycle: {N} depends on itself through {n}",
                             nodes[current], name_of_value(state->awaited));
        stack[height++] = state->awaited->producer - 1;
    }
    return TINFER_OK;
}

static tinfer_status infer_nodes(walk *state, scope *within)
{
    tinfer_status status;

    if (state->depth > MAX_GRAPH_DEPTH)
        return refuse_nesting(state);
    state->depth++;
    status = run_nodes(state, within);
    state->depth--;
    return status;
}

tinfer_status open_graph(walk *state, scope *within, Wire__Graph *graph)
{
    within->graph = graph;
    within->nodes = graph->node;
    within->node_count = graph->n_node;
    return reserve_values(state, within,
                          graph->n_input + graph->n_initializer + graph->n_sparse_initializer);
}

static tinfer_status add_initializer(walk *state, scope *within, byte_string name,
                                     tinfer_value type, bool may_be_overridden)
{
    graph_value *value = find_own_value(within, name);
    tinfer_value joint;
    tinfer_tensor *open;
    tinfer_dim *sizes;
    bool agrees;

    if (!name.len)
        return TINFER_OK;
    if (!value)
        TRY(add_value(state, within, name, &value));
    if (!value->is_input)
        return set_type(state, value, type);
    joint = *value->type;
    TRY(refine_type(state, &joint, type, &agrees));
    if (!agrees && !within->outer)
        TRY(add_note(state, TINFER_INVALID, "the input {n} is {t}, but its initializer is {t}",
                     name, *value->type, type));
    if (!may_be_overridden)
        return set_type(state, value, type);
    value->has_default = true;
    if (value->type->tag != TINFER_TENSOR || value->type->as.tensor->dtype)
        return TINFER_OK;
    TRY(copy_tensor(state, value->type->as.tensor, 0, &open, &sizes));
    open->dtype = type.as.tensor->dtype;
    return set_type(state, value, tinfer_tensor_value(open));
}

tinfer_status add_initializers(walk *state, scope *within, bool may_be_overridden)
{
    const Wire__Graph *graph = within->graph;
    tinfer_value type;

    for (size_t i = 0; i < graph->n_initializer; i++) {
        arena_reset(&state->scratch);
        TRY(read_tensor(state, graph->initializer[i], &type));
        TRY(add_initializer(state, within, graph->initializer[i]->name, type, may_be_overridden));
    }
    for (size_t i = 0; i < graph->n_sparse_initializer; i++) {
        TRY(read_sparse_tensor(state, graph->sparse_initializer[i], &type));
        TRY(add_initializer(state, within, graph->sparse_initializer[i]->values->name, type,
                            may_be_overridden));
    }
    return TINFER_OK;
}

/* What later nodes need settles the sizes of earlier ones. An input keeps its own names. */
static tinfer_status simplify_values(walk *state, scope *within)
{
    for (graph_value *value = within->values; value < within->values + within->count; value++) {
        tinfer_value type;

        if (!value->has_symbols || !value->producer)
            continue;
        arena_reset(&state->scratch);
        type = *value->type;
        TRY(simplify_type(state, &type));
        if (type.as.items != value->type->as.items)
            TRY(set_type(state, value, type));
    }
    return TINFER_OK;
}

tinfer_status infer_graph(walk *state, scope *within, size_t first_assumption)
{
    tinfer_value unwanted;

    TRY(add_node_outputs(state, within));
    TRY(find_declarations(state, within));
    TRY(infer_nodes(state, within));
    for (size_t i = 0; i < within->graph->n_output; i++)
        TRY(look_up_type(state, within, within->graph->output[i]->name, NULL, &unwanted));
    TRY(tinfer_assumptions_restate(state->context, first_assumption, state->error));
    TRY(simplify_values(state, within));
    return review_declarations(state, within);
}

static tinfer_status run_function(walk *state, scope *body, scope *caller,
                                  const tinfer_value *inputs)
{
    const Wire__Function *function = body->within->function;
    const Wire__Node *call = body->within->call;

    TRY(reserve_values(state, body, function->n_input));
    for (size_t i = 0; i < function->n_input; i++) {
        graph_value *value;

        TRY(add_value(state, body, function->input[i], &value));
        value->is_input = true;
        TRY(set_type(state, value, i < call->n_input ? inputs[i] : tinfer_none()));
    }
    TRY(add_node_outputs(state, body));
    TRY(infer_nodes(state, body));
    for (size_t i = 0; i < call->n_output && i < function->n_output; i++) {
        tinfer_value type;

        /* A body that depends on its call leaves out what that does not ask for. */
        if (!call->output[i].len)
            continue;
        TRY(look_up_type(state, body, function->output[i], NULL, &type));
        TRY(set_output(state, caller, call, i, type));
    }
    return TINFER_OK;
}

tinfer_status infer_function(walk *state, scope *caller, const Wire__Node *call,
                             const Wire__Function *function, const tinfer_value *inputs)
{
    frame called = {function->opset_import, function->n_opset_import, function, call,
                    caller->within};
    arena memory = {0};
    scope body = {.within = &called,
                  .memory = &memory,
                  .nodes = function->node,
                  .node_count = function->n_node,
                  .repeats = caller->repeats};
    tinfer_status status;

    for (const frame *active = caller->within; active; active = active->caller)
        if (active->function == function)
            return fail_walk(state, TINFER_INVALID, "the functions have a cycle: {n} calls itself",
                             function->name);
    status = run_function(state, &body, caller, inputs);
    close_scope(&body);
    arena_free(&memory);
    return status;
}

#include "onnx/graph.h"

#include "onnx/node.h"
#include "onnx/tensors.h"
#include "onnx/types.h"

enum { UNVISITED, WAITING, DONE };

static tinfer_status add_node_outputs(walk *state, scope *within, Wire__Node *const *nodes,
                                      size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < nodes[i]->n_output; j++) {
            graph_value *value;

            if (!nodes[i]->output[j].len)
                continue;
            TRY(add_value(state, within, nodes[i]->output[j], &value));
            value->producer = i + 1;
        }
    }
    return TINFER_OK;
}

/* ONNX wants the nodes sorted, but not every tool sorts them. A node that reads a later one's
 * output waits on a stack for it. */
static tinfer_status run_nodes(walk *state, scope *within, Wire__Node *const *nodes, size_t count)
{
    size_t *stack, height = 0;
    uint8_t *progress;

    ALLOCATE(stack, within->memory, count);
    ALLOCATE(progress, within->memory, count);
    memset(progress, UNVISITED, count);
    for (size_t next = 0; next < count;) {
        size_t current = height ? stack[height - 1] : next;
        tinfer_status status =
            progress[current] == DONE ? TINFER_OK : infer_node(state, within, nodes[current]);

        if (status == TINFER_OK) {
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

static tinfer_status infer_nodes(walk *state, scope *within, Wire__Node *const *nodes, size_t count)
{
    tinfer_status status;

    if (state->depth > MAX_GRAPH_DEPTH)
        return fail_walk(state, TINFER_OVER_LIMIT,
                         "the nesting of subgraphs and functions is over the limit of {d} levels",
                         (size_t)MAX_GRAPH_DEPTH);
    state->depth++;
    status = run_nodes(state, within, nodes, count);
    state->depth--;
    return status;
}

static bool has_open_sizes(tinfer_value type)
{
    for (int i = 0; type.tag == TINFER_TENSOR && i < type.as.tensor->rank; i++)
        if (!is_number(type.as.tensor->sizes[i]))
            return true;
    return false;
}

/* An initializer that is also an input stands for it, unless the input may have other sizes. */
static tinfer_status add_initializer(walk *state, scope *within, byte_string name,
                                     tinfer_value type)
{
    graph_value *value = find_own_value(within, name);

    if (!value)
        TRY(add_value(state, within, name, &value));
    return value->type && has_open_sizes(*value->type) ? TINFER_OK : set_type(state, value, type);
}

/* A Loop's body may take the iteration's number as a vector of one, as ONNX Runtime allows. */
static tinfer_status fit_iteration(walk *state, byte_string declared, tinfer_value *type)
{
    static const tinfer_dim one = 1;
    tinfer_tensor *vector;
    tinfer_value wanted;

    TRY(read_type(state, declared, false, &wanted));
    if (type->tag != TINFER_TENSOR || type->as.tensor->rank || wanted.tag != TINFER_TENSOR ||
        wanted.as.tensor->rank != 1)
        return TINFER_OK;
    ALLOCATE(vector, &state->scratch, 1);
    *vector = *type->as.tensor;
    vector->rank = 1;
    vector->sizes = &one;
    *type = tinfer_tensor_value(vector);
    return TINFER_OK;
}

/* Given types are copied first, since they may lie in the scratch memory. */
static tinfer_status add_inputs(walk *state, scope *within, const Wire__Graph *graph,
                                const tinfer_value *inputs, size_t input_count)
{
    graph_value *value;
    tinfer_value type;

    for (size_t i = 0; i < graph->n_input; i++) {
        TRY(add_value(state, within, graph->input[i]->name, &value));
        if (i < input_count && inputs[i].tag != TINFER_NONE && !is_unknown_type(inputs[i]))
            type = inputs[i];
        else
            TRY(read_type(state, graph->input[i]->type, !inputs, &type));
        if (!i && input_count)
            TRY(fit_iteration(state, graph->input[i]->type, &type));
        TRY(set_type(state, value, type));
    }
    for (size_t i = 0; i < graph->n_initializer; i++) {
        arena_reset(&state->scratch);
        TRY(read_tensor(state, graph->initializer[i], &type));
        TRY(add_initializer(state, within, graph->initializer[i]->name, type));
    }
    for (size_t i = 0; i < graph->n_sparse_initializer; i++) {
        TRY(read_sparse_tensor(state, graph->sparse_initializer[i], &type));
        TRY(add_initializer(state, within, graph->sparse_initializer[i]->values->name, type));
    }
    return TINFER_OK;
}

/* Reading a type makes its names into symbols, so that no fresh symbol takes one of them. */
static tinfer_status note_declarations(walk *state, scope *within, Wire__ValueInfo *const *infos,
                                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        graph_value *value = find_own_value(within, infos[i]->name);
        tinfer_value unwanted;

        arena_reset(&state->scratch);
        TRY(read_type(state, infos[i]->type, false, &unwanted));
        if (value && (!value->declared || infos[i]->type.len))
            value->declared = infos[i];
    }
    return TINFER_OK;
}

tinfer_status infer_graph(walk *state, scope *within, Wire__Graph *graph,
                          const tinfer_value *inputs, size_t input_count)
{
    tinfer_value unwanted;

    TRY(reserve_values(state, within,
                       graph->n_input + graph->n_initializer + graph->n_sparse_initializer,
                       graph->node, graph->n_node));
    TRY(add_inputs(state, within, graph, inputs, input_count));
    for (size_t i = 0; !inputs && i < state->binding_count; i++)
        if (!state->bindings_used[i])
            return fail_walk(state, TINFER_INVALID, "no input of the model has a size named {n}",
                             bytes_of(state->bindings[i].name));
    TRY(add_node_outputs(state, within, graph->node, graph->n_node));
    TRY(note_declarations(state, within, graph->value_info, graph->n_value_info));
    TRY(note_declarations(state, within, graph->output, graph->n_output));
    TRY(infer_nodes(state, within, graph->node, graph->n_node));
    for (size_t i = 0; i < graph->n_output; i++)
        TRY(look_up_type(state, within, graph->output[i]->name, NULL, &unwanted));
    return TINFER_OK;
}

static tinfer_status run_function(walk *state, scope *body, scope *caller,
                                  const tinfer_value *inputs)
{
    const Wire__Function *function = body->within->function;
    const Wire__Node *call = body->within->call;

    TRY(reserve_values(state, body, function->n_input, function->node, function->n_node));
    for (size_t i = 0; i < function->n_input; i++) {
        graph_value *value;

        TRY(add_value(state, body, function->input[i], &value));
        TRY(set_type(state, value, i < call->n_input ? inputs[i] : tinfer_none()));
    }
    TRY(add_node_outputs(state, body, function->node, function->n_node));
    TRY(infer_nodes(state, body, function->node, function->n_node));
    for (size_t i = 0; i < call->n_output && i < function->n_output; i++) {
        tinfer_value type;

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
    scope body = {.within = &called, .memory = &memory};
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

static tinfer_status annotate(walk *state, const scope *within, Wire__ValueInfo *const *infos,
                              size_t count, bool numbers_only)
{
    for (size_t i = 0; i < count; i++) {
        const graph_value *value = NULL;

        for (const scope *next = within; next && !value; next = next->outer)
            value = find_own_value(next, infos[i]->name);
        if (!value || !value->type || value->type->tag == TINFER_NONE)
            continue;
        arena_reset(&state->scratch);
        TRY(write_type(state, within->memory, *value->type, numbers_only, &infos[i]->type));
        infos[i]->has_type |= infos[i]->type.len != 0;
    }
    return TINFER_OK;
}

tinfer_status annotate_graph(walk *state, const scope *within, Wire__Graph *graph)
{
    Wire__ValueInfo **infos, *added;
    size_t count = graph->n_value_info;

    if (within->outer || state->binding_count)
        TRY(annotate(state, within, graph->input, graph->n_input, !within->outer));
    TRY(annotate(state, within, graph->output, graph->n_output, false));
    TRY(annotate(state, within, graph->value_info, count, false));
    ALLOCATE(infos, within->memory, count + within->count);
    ALLOCATE(added, within->memory, within->count);
    for (size_t i = 0; i < count; i++)
        infos[i] = graph->value_info[i];
    for (const graph_value *value = within->values; value < within->values + within->count;
         value++) {
        if (!value->producer || value->declared)
            continue;
        *added = (Wire__ValueInfo)WIRE__VALUE_INFO__INIT;
        added->has_name = added->has_type = true;
        added->name = name_of_value(value);
        arena_reset(&state->scratch);
        TRY(write_type(state, within->memory, *value->type, false, &added->type));
        if (added->type.len)
            infos[count++] = added++;
    }
    graph->value_info = infos;
    graph->n_value_info = count;
    return TINFER_OK;
}

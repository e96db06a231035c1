#include "onnx/subgraph.h"

#include "onnx/graph.h"
#include "onnx/types.h"

tinfer_status open_subgraph(walk *state, scope *outer, const Wire__Attribute *attribute,
                            subgraph **opened)
{
    subgraph *made;

    ALLOCATE(made, outer->memory, 1);
    *made = (subgraph){.older = outer->subgraphs, .outer = outer, .graph = attribute->g};
    *opened = outer->subgraphs = made;
    if (made->graph)
        return TINFER_OK;
    return unpack(state, outer->memory, &wire__graph__descriptor, (byte_string){0}, &made->graph);
}

/* ONNX Runtime passes a Loop's number and condition as scalars or as vectors of one, whichever the
 * body declares. */
static tinfer_status fit_scalar(walk *state, byte_string declared, tinfer_value *type)
{
    static const tinfer_dim one = 1;
    tinfer_tensor *fitted;
    tinfer_value wanted;

    TRY(read_type(state, declared, AS_DECLARED, &wanted));
    if (type->tag != TINFER_TENSOR || wanted.tag != TINFER_TENSOR || wanted.as.tensor->rank < 0 ||
        wanted.as.tensor->rank > 1)
        return TINFER_OK;
    ALLOCATE(fitted, &state->scratch, 1);
    *fitted = *type->as.tensor;
    fitted->rank = wanted.as.tensor->rank;
    fitted->sizes = &one;
    *type = tinfer_tensor_value(fitted);
    return TINFER_OK;
}

/* Given types are copied first, since they may lie in the scratch memory. Of one that is not known,
 * the declared sizes may be those of the first iteration alone. */
static tinfer_status add_inputs(walk *state, subgraph *pass, const tinfer_value *inputs,
                                size_t input_count)
{
    for (size_t i = 0; i < pass->graph->n_input; i++) {
        const Wire__ValueInfo *info = pass->graph->input[i];
        tinfer_value type = i < input_count && inputs[i].tag ? inputs[i] : UNKNOWN_TYPE;
        graph_value *value;

        TRY(add_value(state, &pass->values, info->name, &value));
        value->is_input = true;
        if (is_unknown_type(type) && !(state->options.flags & TINFER_ONNX_IGNORE_DECLARED)) {
            TRY(read_type(state, info->type, AS_DECLARED, &type));
            for (int j = 0; type.tag == TINFER_TENSOR && j < type.as.tensor->rank; j++)
                ((tinfer_dim *)type.as.tensor->sizes)[j] = TINFER_DIM_UNKNOWN;
        }
        if (pass->is_loop && i < 2)
            TRY(fit_scalar(state, info->type, &type));
        TRY(set_type(state, value, type));
    }
    return add_initializers(state, &pass->values, input_count >= pass->graph->n_input);
}

tinfer_status run_subgraph(walk *state, subgraph *pass, const tinfer_value *inputs,
                           size_t input_count)
{
    size_t conflicts = state->conflict_count;

    close_subgraph(pass);
    pass->values = (scope){.outer = pass->outer,
                           .within = pass->outer->within,
                           .memory = &pass->memory,
                           .repeats = pass->repeats || pass->outer->repeats};
    TRY(open_graph(state, &pass->values, pass->graph));
    TRY(add_inputs(state, pass, inputs, input_count));
    TRY(infer_graph(state, &pass->values, tinfer_assumption_count(state->context)));
    ALLOCATE(pass->outputs, &pass->memory, pass->graph->n_output);
    for (size_t i = 0; i < pass->graph->n_output; i++) {
        const graph_value *value = find_value(&pass->values, pass->graph->output[i]->name);

        pass->outputs[i] = value ? *value->type : tinfer_none();
    }
    pass->has_conflict = state->conflict_count > conflicts;
    return TINFER_OK;
}

tinfer_value subgraph_output(const subgraph *pass, size_t index)
{
    return index < pass->graph->n_output && pass->outputs[index].tag != TINFER_NONE
               ? pass->outputs[index]
               : UNKNOWN_TYPE;
}

void close_subgraph(subgraph *pass)
{
    close_scope(&pass->values);
    arena_free(&pass->memory);
    pass->is_final = false;
}

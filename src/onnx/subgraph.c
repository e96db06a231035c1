#include "onnx/subgraph.h"

#include "onnx/graph.h"
#include "onnx/types.h"

enum { BYTES_PER_STEP = 256 };

tinfer_status run_subgraph(walk *state, scope *outer, Wire__Attribute *attribute,
                           const tinfer_value *inputs, size_t input_count, subgraph *pass)
{
    size_t conflicts = state->conflict_count;

    close_subgraph(pass);
    pass->attribute = attribute;
    pass->values = (scope){.outer = outer, .within = outer->within, .memory = &pass->memory};
    TRY(spend(state, attribute->g.len / BYTES_PER_STEP));
    TRY(unpack(state, &pass->memory, &wire__graph__descriptor, attribute->g, &pass->graph));
    TRY(infer_graph(state, &pass->values, pass->graph, inputs ? inputs : &(tinfer_value){0},
                    input_count));
    ALLOCATE(pass->outputs, &pass->memory, pass->graph->n_output);
    for (size_t i = 0; i < pass->graph->n_output; i++)
        TRY(look_up_type(state, &pass->values, pass->graph->output[i]->name, NULL,
                         &pass->outputs[i]));
    pass->has_conflict = state->conflict_count > conflicts;
    return TINFER_OK;
}

tinfer_value subgraph_output(const subgraph *pass, size_t index)
{
    return index < pass->graph->n_output && pass->outputs[index].tag != TINFER_NONE
               ? pass->outputs[index]
               : UNKNOWN_TYPE;
}

/* A function's body serves many calls, so it takes the types of none. */
tinfer_status annotate_subgraph(walk *state, subgraph *pass)
{
    if (pass->values.within->function || pass->has_conflict)
        return TINFER_OK;
    TRY(annotate_graph(state, &pass->values, pass->graph));
    return pack(state, pass->values.outer->memory, pass->graph, &pass->attribute->g);
}

void close_subgraph(subgraph *pass)
{
    close_scope(&pass->values);
    arena_free(&pass->memory);
}

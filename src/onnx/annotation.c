#include "onnx/annotation.h"

#include "onnx/declarations.h"
#include "onnx/subgraph.h"
#include "onnx/types.h"

static tinfer_status annotate(walk *state, const graph_value *value, writing mode,
                              Wire__ValueInfo *info)
{
    if (!value || !value->type || value->type->tag == TINFER_NONE)
        return TINFER_OK;
    arena_reset(&state->scratch);
    TRY(write_type(state, &state->memory, *value->type, mode, &info->type));
    info->has_type |= info->type.len != 0;
    return TINFER_OK;
}

static tinfer_status annotate_each(walk *state, const scope *within, Wire__ValueInfo *const *infos,
                                   size_t count)
{
    for (size_t i = 0; i < count; i++)
        TRY(annotate(state, find_value(within, infos[i]->name),
                     ignores_declared(state) ? WRITE_ANEW : WRITE_GAPS, infos[i]));
    return TINFER_OK;
}

static tinfer_status annotate_model_inputs(walk *state, const scope *within)
{
    for (size_t i = 0; i < within->graph->n_input; i++) {
        const graph_value *value = &within->values[i];

        if (value->is_retyped || state->options.binding_count)
            TRY(annotate(state, value, value->is_retyped ? WRITE_ANEW : WRITE_NUMBERS,
                         within->graph->input[i]));
    }
    return TINFER_OK;
}

static tinfer_status add_value_info(walk *state, const scope *within)
{
    Wire__Graph *graph = within->graph;
    size_t count = ignores_declared(state) ? 0 : graph->n_value_info;
    Wire__ValueInfo **infos, *added;

    TRY(annotate_each(state, within, graph->value_info, count));
    ALLOCATE(infos, &state->memory, count + within->count);
    ALLOCATE(added, &state->memory, within->count);
    for (size_t i = 0; i < count; i++)
        infos[i] = graph->value_info[i];
    for (graph_value *value = within->values; value < within->values + within->count; value++) {
        if (!value->producer || value->declared)
            continue;
        *added = (Wire__ValueInfo)WIRE__VALUE_INFO__INIT;
        added->has_name = true;
        added->name = name_of_value(value);
        TRY(annotate(state, value, WRITE_GAPS, added));
        if (added->type.len)
            infos[count++] = added++;
    }
    graph->value_info = infos;
    graph->n_value_info = count;
    return TINFER_OK;
}

/* A graph gets its value_info last, so that an attempt after a failure adds none twice. */
tinfer_status annotate_graph(walk *state, const scope *within)
{
    const Wire__Graph *graph = within->graph;

    for (subgraph *inner = within->subgraphs; inner; inner = inner->older) {
        if (inner->is_final)
            TRY(annotate_graph(state, &inner->values));
        inner->is_final = false;
    }
    for (size_t i = 0; i < within->stale_count; i++)
        TRY(annotate(state, within->stale[i].value, WRITE_ANEW, within->stale[i].info));
    TRY(within->outer ? annotate_each(state, within, graph->input, graph->n_input)
                      : annotate_model_inputs(state, within));
    TRY(annotate_each(state, within, graph->output, graph->n_output));
    return add_value_info(state, within);
}

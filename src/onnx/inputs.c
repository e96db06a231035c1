#include "onnx/inputs.h"

#include "onnx/labels.h"
#include "onnx/sizes.h"

tinfer_status check_bindings(walk *state)
{
    const tinfer_binding *bindings = state->options.bindings;

    ALLOCATE(state->bindings_used, &state->memory, state->options.binding_count);
    for (size_t i = 0; i < state->options.binding_count; i++) {
        byte_string name = bytes_of(bindings[i].name);

        if (bindings[i].value < 0)
            return fail_walk(state, TINFER_INVALID, "the size {n} cannot be negative", name);
        for (size_t j = 0; j < i; j++)
            if (spells(name, bindings[j].name))
                return fail_walk(state, TINFER_INVALID, "the size {n} is bound more than once",
                                 name);
        state->bindings_used[i] = false;
    }
    return TINFER_OK;
}

static tinfer_status prepare_text(walk *state, const char *text, bool must_be_given, line *bound)
{
    TRY(bind_names(state, text, must_be_given, bound));
    if (bound->length || !*text)
        return TINFER_OK;
    return fail_walk(state, TINFER_OVER_LIMIT, "{n} is over the limit of {d} bytes", bytes_of(text),
                     sizeof bound->text - 2);
}

/* Puts what failed before the reason. */
static tinfer_status refuse_text(walk *state, const char *what, const char *text,
                                 const tinfer_error *failure)
{
    char reason[sizeof failure->text];

    tinfer_error_format(state->context, failure, reason, sizeof reason);
    return fail_walk(state, failure->status, "the {s} {n}: {s}", what, bytes_of(text), reason);
}

static bool is_type(tinfer_value type)
{
    for (uint32_t i = 0; is_itemized_sequence(type) && i < type.length; i++)
        if (type.as.items[i].tag != TINFER_TENSOR)
            return false;
    if (is_optional(type) || is_map(type) || is_uniform_sequence(type))
        return is_type(inner_type(type)) &&
               (!is_map(type) || type.as.items[1].tag == TINFER_DTYPE) &&
               (!is_uniform_sequence(type) || type.as.items[2].tag == TINFER_SYMINT ||
                type.as.items[2].tag == TINFER_INT);
    return is_itemized_sequence(type) ||
           (type.tag == TINFER_TENSOR && tinfer_dtype_to_onnx(type.as.tensor->dtype) > 0);
}

static tinfer_status retype(walk *state, scope *within, tinfer_onnx_input_type given)
{
    graph_value *value = find_own_value(within, bytes_of(given.name));
    tinfer_value *type = NULL;
    tinfer_error failure;
    tinfer_status status;
    line bound;

    if (!value || value->is_retyped)
        return fail_walk(state, TINFER_INVALID,
                         value ? "the input {n} is given more than one type"
                               : "the model has no input named {n}",
                         bytes_of(given.name));
    TRY(prepare_text(state, given.type, false, &bound));
    if (tinfer_value_parse(state->context, bound.text, bound.length, &type, &failure) != TINFER_OK)
        return refuse_text(state, "type", given.type, &failure);
    value->is_retyped = true;
    status = is_type(*type) ? set_type(state, value, *type)
                            : fail_walk(state, TINFER_INVALID,
                                        "{n} is no type of ONNX's, such as f32[batch,3]",
                                        bytes_of(given.type));
    tinfer_value_free(type);
    return status;
}

/* A second walk gives them the same symbols. */
static tinfer_status name_sizes(walk *state, graph_value *value)
{
    tensor input = value->type->as.tensor;

    for (int i = 0; value->type->tag == TINFER_TENSOR && i < input->rank; i++) {
        tinfer_dim *size = (tinfer_dim *)&input->sizes[i];

        if (*size != TINFER_DIM_UNKNOWN)
            continue;
        if (state->nameless_used == state->nameless_count) {
            TRY(tinfer_dim_symbol(state->context, NULL, 0, INT64_MAX, size, state->error));
            APPEND(state->nameless, state->nameless_count, *size);
        }
        *size = state->nameless[state->nameless_used++];
        value->has_symbols = true;
    }
    return TINFER_OK;
}

static tinfer_status assume(walk *state, const char *assumption)
{
    tinfer_error failure;
    line bound;

    TRY(prepare_text(state, assumption, true, &bound));
    if (tinfer_assume(state->context, bound.text, bound.length, &failure) != TINFER_OK)
        return refuse_text(state, "assumption", assumption, &failure);
    return TINFER_OK;
}

/* All names are read before any is made up, so that none is taken twice. */
tinfer_status add_model_inputs(walk *state, scope *within)
{
    const tinfer_onnx_options *options = &state->options;
    const Wire__Graph *graph = within->graph;
    graph_value *value;
    tinfer_value type;

    for (size_t i = 0; i < graph->n_input; i++) {
        TRY(add_value(state, within, graph->input[i]->name, &value));
        value->is_input = true;
    }
    for (size_t i = 0; i < options->input_count; i++)
        TRY(retype(state, within, options->inputs[i]));
    for (size_t i = 0; i < graph->n_input; i++) {
        if (within->values[i].is_retyped)
            continue;
        arena_reset(&state->scratch);
        TRY(read_type(state, graph->input[i]->type, AS_INPUT, &type));
        TRY(set_type(state, &within->values[i], type));
    }
    state->nameless_used = 0;
    for (size_t i = 0; i < graph->n_input; i++) {
        TRY(name_sizes(state, &within->values[i]));
        TRY(give_symbols(state, *within->values[i].type));
    }
    for (size_t i = 0; i < options->binding_count; i++)
        if (!state->bindings_used[i])
            return refuse_unknown_name(state, bytes_of(options->bindings[i].name));
    for (size_t i = 0; i < options->assumption_count; i++)
        TRY(assume(state, options->assumptions[i]));
    return TINFER_OK;
}

#include "onnx/repetition.h"

#include "onnx/sizes.h"

/* Nearly every body settles within the first of these. */
enum { PATIENT_RUNS = 4, GENTLE_RUNS = 8 };

tinfer_status keep_inputs(repetition *repeated, const tinfer_value *inputs)
{
    tinfer_value *copy = tinfer_value_copy(tinfer_list(inputs, 2 * repeated->count));

    tinfer_value_free(repeated->inputs);
    repeated->inputs = copy;
    return copy ? TINFER_OK : out_of_memory(repeated->at->state);
}

tinfer_status input_at(const repetition *repeated, size_t index, tinfer_dim iteration,
                       tinfer_value *type)
{
    const tinfer_value *pair = repeated->inputs->as.items + index;

    *type = *pair;
    return blend_types(repeated->at->state, type, pair[repeated->count], iteration);
}

tinfer_status run_body(repetition *repeated, tinfer_dim iteration, tinfer_value **inputs)
{
    walk *state = repeated->at->state;
    size_t assumed = tinfer_assumption_count(state->context), count = repeated->count;

    ALLOCATE(*inputs, &state->scratch, count);
    for (size_t i = 0; i < count; i++)
        TRY(input_at(repeated, i, iteration, &(*inputs)[i]));
    TRY(run_subgraph(state, repeated->body, *inputs, count));
    tinfer_assumptions_keep(state->context, assumed);
    ALLOCATE(*inputs, &state->scratch, 2 * count);
    memcpy(*inputs, repeated->inputs->as.items, 2 * count * sizeof **inputs);
    return TINFER_OK;
}

tinfer_status start_with(repetition *repeated, const tinfer_value *inputs, size_t count)
{
    walk *state = repeated->at->state;
    tinfer_value *twice;

    ALLOCATE(twice, &state->scratch, 2 * count);
    for (size_t i = 0; i < 2 * count; i++)
        twice[i] = inputs[i % count];
    repeated->count = count;
    return keep_inputs(repeated, twice);
}

tinfer_status settle(repetition *repeated)
{
    walk *state = repeated->at->state;

    for (int runs = 1;; runs++) {
        tinfer_value *inputs;
        bool is_settled = true, *changed;

        TRY(run_body(repeated, repeated->iteration, &inputs));
        ALLOCATE(changed, &state->scratch, repeated->carried_count);
        for (size_t i = 0; i < repeated->carried_count; i++) {
            size_t index = repeated->first_carried + i;
            tinfer_value given = subgraph_output(repeated->body, i), expected, joint;

            TRY(input_at(repeated, index, repeated->next_iteration, &expected));
            TRY(simplify_type(state, &expected));
            joint = expected;
            TRY(widen_type(state, &joint, given));
            changed[i] = !tinfer_value_equal(joint, expected);
            if (!changed[i])
                continue;
            is_settled = false;
            TRY(input_at(repeated, index, TINFER_DIM_UNKNOWN, &inputs[index]));
            TRY(widen_type(state, &inputs[index], given));
            inputs[repeated->count + index] = inputs[index];
        }
        repeated->body->is_final = is_settled && !repeated->body->has_conflict;
        if (is_settled)
            return TINFER_OK;
        if (runs >= PATIENT_RUNS)
            TRY(spread_widening(repeated, inputs, changed, runs >= GENTLE_RUNS));
        TRY(keep_inputs(repeated, inputs));
        if (repeated->body->has_conflict)
            return TINFER_OK;
    }
}

tinfer_status insert_dim(walk *state, tinfer_value *type, int64_t axis, tinfer_dim size)
{
    tinfer_tensor *stacked;
    tinfer_dim *sizes;
    int rank;

    TRY(copy_tensor(state, type->tag == TINFER_TENSOR ? type->as.tensor : &unknown_tensor, 1,
                    &stacked, &sizes));
    *type = tinfer_tensor_value(stacked);
    rank = stacked->rank + 1;
    stacked->rank = axis >= -rank && axis < rank && rank <= MAX_RANK ? rank : TINFER_RANK_UNKNOWN;
    if (stacked->rank < 0)
        return TINFER_OK;
    axis += axis < 0 ? rank : 0;
    memmove(sizes + axis + 1, sizes + axis, (size_t)(rank - 1 - axis) * sizeof *sizes);
    sizes[axis] = size;
    return TINFER_OK;
}

tinfer_status remove_dim(walk *state, tinfer_value *type, int64_t axis, tinfer_dim *size)
{
    tinfer_tensor *slice;
    tinfer_dim *sizes;
    int rank;

    TRY(copy_tensor(state, type->tag == TINFER_TENSOR ? type->as.tensor : &unknown_tensor, 0,
                    &slice, &sizes));
    *type = tinfer_tensor_value(slice);
    rank = slice->rank;
    slice->rank = axis >= -rank && axis < rank ? rank - 1 : TINFER_RANK_UNKNOWN;
    if (slice->rank < 0)
        return TINFER_OK;
    axis += axis < 0 ? rank : 0;
    if (*size == TINFER_DIM_UNKNOWN || is_number(sizes[axis]))
        *size = sizes[axis];
    memmove(sizes + axis, sizes + axis + 1, (size_t)(rank - 1 - axis) * sizeof *sizes);
    return TINFER_OK;
}

tinfer_status repeat(const control_node *at, tinfer_status run(repetition *))
{
    repetition repeated = {.at = at};
    tinfer_status status;

    TRY(open_subgraph(at->state, at->within, attribute_of(at, "body"), &repeated.body));
    repeated.body->repeats = true;
    status = run(&repeated);
    if (status != TINFER_OK || !repeated.body->is_final)
        close_subgraph(repeated.body);
    tinfer_value_free(repeated.inputs);
    return status;
}

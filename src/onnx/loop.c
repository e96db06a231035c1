/* Loop, whose sizes may grow with each iteration. */
#include "onnx/repetition.h"

static tinfer_status count_trips(walk *state, tinfer_dim limit, bool runs_to_limit,
                                 tinfer_dim *trips)
{
    int64_t least, most;

    TRY(tinfer_dim_compute(state->context, TINFER_DIM_GREATER, limit, 0, trips, state->error));
    if (runs_to_limit && *trips != TINFER_DIM_UNKNOWN)
        return TINFER_OK;
    tinfer_dim_bounds(state->context, *trips, &least, &most);
    return tinfer_dim_symbol(state->context, NULL, 0, most, trips, state->error);
}

/* Any iteration that runs. Under the minimum, the rules can tell that it is below the limit. */
static tinfer_status name_iteration(repetition *repeated, tinfer_dim limit)
{
    tinfer_context *context = repeated->at->state->context;
    tinfer_error *error = repeated->at->state->error;
    tinfer_dim *iteration = &repeated->iteration, last;

    TRY(tinfer_dim_compute(context, TINFER_DIM_GREATER, limit, 1, &last, error));
    TRY(tinfer_dim_compute(context, TINFER_DIM_SUBTRACT, last, 1, &last, error));
    TRY(tinfer_dim_symbol(context, NULL, 0, last >= 0 ? last : INT64_MAX, iteration, error));
    if (last != TINFER_DIM_UNKNOWN)
        TRY(tinfer_dim_compute(context, TINFER_DIM_LESSER, *iteration, last, iteration, error));
    return tinfer_dim_compute(context, TINFER_DIM_ADD, *iteration, 1, &repeated->next_iteration,
                              error);
}

/* Guesses that every iteration adds what the first one does to the sizes, lengths and counters. */
static tinfer_status settle_loop(repetition *repeated)
{
    static const tinfer_value zero = {TINFER_INT, 0, {0}}, one = {TINFER_INT, 0, {1}};
    static const tinfer_tensor first = {.dtype = TINFER_I64, .contents = &zero};
    static const tinfer_tensor second = {.dtype = TINFER_I64, .contents = &one};
    static const tinfer_tensor always = {.dtype = TINFER_B8, .contents = &one};
    const control_node *at = repeated->at;
    walk *state = at->state;
    size_t given = at->node->n_input, count = given > 2 ? given : 2;
    tinfer_value *inputs;

    ALLOCATE(inputs, &state->scratch, count);
    for (size_t i = 0; i < count; i++)
        inputs[i] = i < given && at->inputs[i].tag ? at->inputs[i] : tinfer_tensor_value(&always);
    inputs[0] = tinfer_tensor_value(&first);
    repeated->body->is_loop = true;
    repeated->first_carried = 1;
    repeated->carried_count = count - 1;
    TRY(start_with(repeated, inputs, count));
    TRY(run_body(repeated, 0, &inputs));
    inputs[count] = tinfer_tensor_value(&second);
    for (size_t i = 1; i < count; i++)
        inputs[count + i] = subgraph_output(repeated->body, i - 1);
    TRY(keep_inputs(repeated, inputs));
    return repeated->body->has_conflict ? TINFER_OK : settle(repeated);
}

/* The body runs only under a positive limit. */
static tinfer_status settle_if_it_runs(repetition *repeated, tinfer_dim limit)
{
    walk *state = repeated->at->state;
    size_t assumed = tinfer_assumption_count(state->context);
    tinfer_status status =
        tinfer_assumption_add(state->context, (tinfer_assumption){1, limit, TINFER_AT_MOST}, NULL);

    status = status == TINFER_NO_MEMORY ? out_of_memory(state) : name_iteration(repeated, limit);
    if (status == TINFER_OK)
        status = settle_loop(repeated);
    tinfer_assumptions_keep(state->context, assumed);
    return status;
}

/* `*type` is what the body gives. It tells what the inputs of one more iteration would not. */
static tinfer_status carry_out(const repetition *repeated, size_t index, tinfer_dim trips,
                               tinfer_value *type)
{
    walk *state = repeated->at->state;
    const tinfer_value *pair = repeated->inputs->as.items + index;
    bool is_plain = !is_optional(*type), agrees;
    tinfer_value last = *type;
    int64_t least, most;

    tinfer_dim_bounds(state->context, trips, &least, &most);
    if (least < 1)
        TRY(widen_type(state, &last, *pair));
    *type = last;
    if (!repeated->body->has_conflict && !tinfer_value_equal(*pair, pair[repeated->count])) {
        TRY(input_at(repeated, index, trips, type));
        TRY(refine_type(state, type, last, &agrees));
    }
    *type = is_plain && is_optional(*type) ? inner_type(*type) : *type;
    return TINFER_OK;
}

/* After no iteration, ONNX Runtime has 0 for each size that the body does not fix. */
static tinfer_status stack_up(walk *state, tinfer_dim trips, tinfer_value *type)
{
    tinfer_dim has_run, *sizes;

    TRY(insert_dim(state, type, 0, trips));
    TRY(tinfer_dim_compute(state->context, TINFER_DIM_LESSER, trips, 1, &has_run, state->error));
    sizes = (tinfer_dim *)type->as.tensor->sizes;
    for (int i = 1; i < type->as.tensor->rank; i++)
        if (!is_number(sizes[i]))
            TRY(tinfer_dim_compute(state->context, TINFER_DIM_MULTIPLY, sizes[i], has_run,
                                   &sizes[i], state->error));
    return TINFER_OK;
}

/* The body takes the iteration's number, the condition and what is carried; it gives the last two,
 * and then what is to be stacked. */
static tinfer_status run_loop(repetition *repeated)
{
    const control_node *at = repeated->at;
    walk *state = at->state;
    size_t given = at->node->n_input;
    tinfer_dim limit = given ? scalar_in(at->inputs[0]) : TINFER_DIM_UNKNOWN, trips;
    bool runs_to_limit = given < 2 || !at->inputs[1].tag || scalar_in(at->inputs[1]) == 1;

    TRY(settle_if_it_runs(repeated, limit));
    runs_to_limit &= scalar_in(subgraph_output(repeated->body, 0)) == 1;
    TRY(count_trips(state, limit, runs_to_limit, &trips));
    for (size_t i = 0; i < at->node->n_output; i++) {
        tinfer_value type = subgraph_output(repeated->body, i + 1);

        TRY(i < repeated->carried_count - 1 ? carry_out(repeated, i + 2, trips, &type)
                                            : stack_up(state, trips, &type));
        TRY(set_output(state, at->within, at->node, i, type));
    }
    return TINFER_OK;
}

tinfer_status infer_loop(const control_node *at)
{
    return repeat(at, run_loop);
}

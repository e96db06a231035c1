#include "onnx/control.h"

#include "onnx/node.h"
#include "onnx/subgraph.h"
#include "onnx/types.h"

/* Of a tensor that is to have one element; or unknown. */
static tinfer_dim scalar_in(tinfer_value type)
{
    return type.tag == TINFER_TENSOR ? integer_at(type.as.tensor, 0) : TINFER_DIM_UNKNOWN;
}

static Wire__Attribute *attribute_of(const control_node *at, const char *name)
{
    return find_attribute(at->within->within, at->node, name);
}

/* A branch with a conflict is taken never to run, and its notes become warnings. */
static void excuse_conflicts(walk *state, size_t first_note, size_t conflicts_before)
{
    for (size_t i = first_note; i < state->note_count; i++)
        state->notes[i].status = TINFER_NO_RULE;
    state->conflict_count = conflicts_before;
}

/* What a branch that may not run assumes does not hold outside it, and the condition may be just
 * what rules it out: then only what the branches have in common is kept. */
static tinfer_status run_branches(const control_node *at, subgraph branches[2])
{
    static const char *const names[] = {"else_branch", "then_branch"};
    walk *state = at->state;
    tinfer_dim condition = scalar_in(at->inputs[0]);
    size_t assumed = tinfer_assumption_count(state->context), notes = state->note_count;
    size_t conflicts = state->conflict_count;
    int first = is_number(condition) && condition, last = !is_number(condition) || condition;

    for (int i = first; i <= last; i++) {
        TRY(run_subgraph(state, at->within, attribute_of(at, names[i]), NULL, 0, &branches[i]));
        if (branches[i].graph->n_output != at->node->n_output)
            return add_note(state, TINFER_INVALID, "{N} has {d} outputs, but its {s} has {d}",
                            at->node, at->node->n_output, names[i], branches[i].graph->n_output);
        TRY(annotate_subgraph(state, &branches[i]));
        if (first != last && tinfer_assumption_count(state->context) > assumed) {
            tinfer_assumptions_keep(state->context, assumed);
            condition = TINFER_DIM_UNKNOWN;
        }
    }
    if (first != last && branches[0].has_conflict != branches[1].has_conflict) {
        first = last = branches[0].has_conflict;
        excuse_conflicts(state, notes, conflicts);
    }
    for (size_t i = 0; i < at->node->n_output; i++) {
        tinfer_value type = subgraph_output(&branches[first], i);
        tinfer_value other = subgraph_output(&branches[last], i);

        if (type.tag == TINFER_TENSOR && other.tag == TINFER_TENSOR && type.as.tensor->dtype &&
            other.as.tensor->dtype && type.as.tensor->dtype != other.as.tensor->dtype)
            return add_note(state, TINFER_INVALID, "{N}: its branches give {t} and {t}", at->node,
                            other, type);
        TRY(blend_types(state, &type, other, condition));
        TRY(set_output(state, at->within, at->node, i, type));
    }
    return TINFER_OK;
}

static tinfer_status infer_if(const control_node *at)
{
    subgraph branches[2] = {0};
    tinfer_status status = run_branches(at, branches);

    close_subgraph(&branches[0]);
    close_subgraph(&branches[1]);
    return status;
}

/* The body of a Loop or a Scan. Some of its inputs are carried over from its first outputs. */
typedef struct repetition {
    const control_node *at;
    subgraph body;
    /* An owned list: the inputs of the first iteration, then those of the second. Each later one is
     * as far from the one before. */
    tinfer_value *inputs;
    size_t count, first_carried, carried_count;
    tinfer_dim iteration, next_iteration;
} repetition;

static tinfer_status keep_inputs(repetition *repeated, const tinfer_value *inputs)
{
    tinfer_value *copy = tinfer_value_copy(tinfer_list(inputs, 2 * repeated->count));

    tinfer_value_free(repeated->inputs);
    repeated->inputs = copy;
    return copy ? TINFER_OK : out_of_memory(repeated->at->state);
}

static tinfer_status input_at(const repetition *repeated, size_t index, tinfer_dim iteration,
                              tinfer_value *type)
{
    const tinfer_value *pair = repeated->inputs->as.items + index;

    *type = *pair;
    return blend_types(repeated->at->state, type, pair[repeated->count], iteration);
}

/* Leaves a copy of the list of inputs, for the caller to change. */
static tinfer_status run_body(repetition *repeated, tinfer_dim iteration, tinfer_value **inputs)
{
    walk *state = repeated->at->state;
    size_t assumed = tinfer_assumption_count(state->context), count = repeated->count;

    ALLOCATE(*inputs, &state->scratch, count);
    for (size_t i = 0; i < count; i++)
        TRY(input_at(repeated, i, iteration, &(*inputs)[i]));
    TRY(run_subgraph(state, repeated->at->within, attribute_of(repeated->at, "body"), *inputs,
                     count, &repeated->body));
    tinfer_assumptions_keep(state->context, assumed);
    ALLOCATE(*inputs, &state->scratch, 2 * count);
    memcpy(*inputs, repeated->inputs->as.items, 2 * count * sizeof **inputs);
    return TINFER_OK;
}

/* Takes every iteration to have the same inputs. */
static tinfer_status start_with(repetition *repeated, const tinfer_value *inputs, size_t count)
{
    walk *state = repeated->at->state;
    tinfer_value *twice;

    ALLOCATE(twice, &state->scratch, 2 * count);
    for (size_t i = 0; i < 2 * count; i++)
        twice[i] = inputs[i % count];
    repeated->count = count;
    return keep_inputs(repeated, twice);
}

/* Runs the body until what it gives fits the inputs of the next iteration, which proves them by
 * induction. An input that it does not fit is widened, as it can be only a few times. */
static tinfer_status settle(repetition *repeated)
{
    walk *state = repeated->at->state;

    for (;;) {
        tinfer_value *inputs;
        bool is_settled = true;

        TRY(run_body(repeated, repeated->iteration, &inputs));
        for (size_t i = 0; i < repeated->carried_count; i++) {
            size_t index = repeated->first_carried + i;
            tinfer_value given = subgraph_output(&repeated->body, i), expected, joint;

            TRY(input_at(repeated, index, repeated->next_iteration, &expected));
            joint = expected;
            TRY(widen_type(state, &joint, given));
            if (tinfer_value_equal(joint, expected))
                continue;
            is_settled = false;
            TRY(input_at(repeated, index, TINFER_DIM_UNKNOWN, &inputs[index]));
            TRY(widen_type(state, &inputs[index], given));
            inputs[repeated->count + index] = inputs[index];
        }
        if (is_settled)
            return annotate_subgraph(state, &repeated->body);
        TRY(keep_inputs(repeated, inputs));
        if (repeated->body.has_conflict)
            return TINFER_OK;
    }
}

/* Puts a dim into a tensor's type. Where the axis does not suit it, the rank becomes unknown. */
static tinfer_status insert_dim(walk *state, tinfer_value *type, int64_t axis, tinfer_dim size)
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

/* Takes one out, in the same way. `*size` takes its size, if that tells more. */
static tinfer_status remove_dim(walk *state, tinfer_value *type, int64_t axis, tinfer_dim *size)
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
    repeated->first_carried = 1;
    repeated->carried_count = count - 1;
    TRY(start_with(repeated, inputs, count));
    TRY(run_body(repeated, 0, &inputs));
    inputs[count] = tinfer_tensor_value(&second);
    for (size_t i = 1; i < count; i++)
        inputs[count + i] = subgraph_output(&repeated->body, i - 1);
    TRY(keep_inputs(repeated, inputs));
    return repeated->body.has_conflict ? TINFER_OK : settle(repeated);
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
    if (!repeated->body.has_conflict && !tinfer_value_equal(*pair, pair[repeated->count])) {
        TRY(input_at(repeated, index, trips, type));
        TRY(refine_type(state, type, last, &agrees));
    }
    *type = is_plain && is_optional(*type) ? inner_type(*type) : *type;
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

    TRY(name_iteration(repeated, limit));
    TRY(settle_loop(repeated));
    runs_to_limit &= scalar_in(subgraph_output(&repeated->body, 0)) == 1;
    TRY(count_trips(state, limit, runs_to_limit, &trips));
    for (size_t i = 0; i < at->node->n_output; i++) {
        tinfer_value type = subgraph_output(&repeated->body, i + 1);

        TRY(i < repeated->carried_count - 1 ? carry_out(repeated, i + 2, trips, &type)
                                            : insert_dim(state, &type, 0, trips));
        TRY(set_output(state, at->within, at->node, i, type));
    }
    return TINFER_OK;
}

static int64_t listed_axis(const Wire__Attribute *axes, size_t index)
{
    return axes && index < axes->n_ints ? axes->ints[index] : 0;
}

/* Version 8 has the lengths for its first input, and a batch dim before all others. */
static tinfer_status run_scan(repetition *repeated)
{
    const control_node *at = repeated->at;
    walk *state = at->state;
    bool is_batched = at->version == 8;
    size_t count = at->node->n_input - is_batched;
    int64_t scanned = attribute_of(at, "num_scan_inputs")->i;
    tinfer_dim batch = TINFER_DIM_UNKNOWN, length = TINFER_DIM_UNKNOWN;
    tinfer_value *inputs;

    if (scanned < 1 || (size_t)scanned > count)
        return note_conflict(state, at->node, at->inputs, "num_scan_inputs does not suit it");
    repeated->carried_count = count - (size_t)scanned;
    ALLOCATE(inputs, &state->scratch, count);
    for (size_t i = 0; i < count; i++) {
        inputs[i] = at->inputs[is_batched + i];
        if (is_batched)
            TRY(remove_dim(state, &inputs[i], 0, &batch));
        if (i >= repeated->carried_count)
            TRY(remove_dim(
                state, &inputs[i],
                listed_axis(attribute_of(at, "scan_input_axes"), i - repeated->carried_count),
                &length));
    }
    TRY(start_with(repeated, inputs, count));
    TRY(settle(repeated));
    for (size_t i = 0; i < at->node->n_output; i++) {
        tinfer_value type = i < repeated->carried_count ? repeated->inputs->as.items[i]
                                                        : subgraph_output(&repeated->body, i);

        if (i >= repeated->carried_count)
            TRY(insert_dim(
                state, &type,
                listed_axis(attribute_of(at, "scan_output_axes"), i - repeated->carried_count),
                length));
        if (is_batched)
            TRY(insert_dim(state, &type, 0, batch));
        TRY(set_output(state, at->within, at->node, i, type));
    }
    return TINFER_OK;
}

static tinfer_status run_map(repetition *repeated)
{
    const control_node *at = repeated->at;
    walk *state = at->state;
    tinfer_dim length = sequence_length(at->inputs[0]);
    tinfer_value *inputs;

    ALLOCATE(inputs, &state->scratch, at->node->n_input);
    for (size_t i = 0; i < at->node->n_input; i++) {
        inputs[i] = at->inputs[i];
        if (is_any_sequence(inputs[i]))
            TRY(item_type(state, inputs[i], &inputs[i]));
    }
    TRY(start_with(repeated, inputs, at->node->n_input));
    TRY(settle(repeated));
    for (size_t i = 0; i < at->node->n_output; i++) {
        tinfer_value item = subgraph_output(&repeated->body, i);

        TRY(set_output(state, at->within, at->node, i,
                       SEQUENCE_OF(item.tag == TINFER_TENSOR ? item : UNKNOWN_TYPE, length)));
    }
    return TINFER_OK;
}

static tinfer_status repeat(const control_node *at, tinfer_status run(repetition *))
{
    repetition repeated = {.at = at};
    tinfer_status status = run(&repeated);

    close_subgraph(&repeated.body);
    tinfer_value_free(repeated.inputs);
    return status;
}

static tinfer_status infer_loop(const control_node *at)
{
    return repeat(at, run_loop);
}

static tinfer_status infer_scan(const control_node *at)
{
    return repeat(at, run_scan);
}

static tinfer_status infer_map(const control_node *at)
{
    return repeat(at, run_map);
}

control_rule *find_control_rule(const char *name)
{
    return !strcmp(name, "If")            ? infer_if
           : !strcmp(name, "Loop")        ? infer_loop
           : !strcmp(name, "Scan")        ? infer_scan
           : !strcmp(name, "SequenceMap") ? infer_map
                                          : NULL;
}

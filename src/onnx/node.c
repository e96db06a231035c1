/* Turning a node into a call of the engine. */
#include "onnx/node.h"

#include "onnx/bodies.h"
#include "onnx/graph.h"
#include "onnx/lookup.h"
#include "onnx/offsets.h"
#include "onnx/tensors.h"
#include "onnx/types.h"

/* Of AttributeProto.AttributeType. */
enum { A_FLOAT = 1, A_INT = 2, A_STRING = 3, A_FLOATS = 6, A_INTS = 7, A_STRINGS = 8 };

enum { SHOWN_INPUTS = 8, FIRST_RESULT_BYTES = 1 << 14 };

tinfer_status note_conflict(walk *state, const Wire__Node *node, const tinfer_value *inputs,
                            const char *reason)
{
    line listed = {0};

    for (size_t i = 0; i < node->n_input && i < SHOWN_INPUTS; i++)
        write_line(state, &listed, i ? ", {t}" : "; its inputs are {t}", inputs[i]);
    return add_note(state, TINFER_INVALID, "{N}: {s}{s}{s}", node, reason, listed.text,
                    node->n_input > SHOWN_INPUTS ? ", ..." : "");
}

static tinfer_status read_list(walk *state, const Wire__Attribute *given, tinfer_value *value)
{
    size_t count = given->n_floats ? given->n_floats : given->n_strings;
    tinfer_value *items;

    ALLOCATE(items, &state->scratch, count);
    for (size_t i = 0; i < count; i++)
        items[i] =
            given->n_floats ? tinfer_double(given->floats[i]) : string_value_of(given->strings[i]);
    *value = tinfer_list(items, count);
    return TINFER_OK;
}

/* The oldest models leave the type out, and proto3 writers leave out a value of 0. A graph, which
 * only control.c looks into, arrives as a string. */
static tinfer_status read_attribute(walk *state, const Wire__Attribute *given, tinfer_value *value)
{
    TRY(spend(state, (given->n_ints + given->n_floats + given->n_strings) / 16));
    if (given->t)
        return read_tensor(state, given->t, value);
    if (given->sparse_tensor)
        return read_sparse_tensor(state, given->sparse_tensor, value);
    if (given->has_tp)
        return read_type(state, given->tp, AS_DECLARED, value);
    if (given->n_floats || given->n_strings || given->type == A_FLOATS || given->type == A_STRINGS)
        return read_list(state, given, value);
    if (given->n_ints || given->type == A_INTS)
        *value = tinfer_int_list(given->ints, given->n_ints);
    else if (given->type ? given->type == A_INT : given->has_i)
        *value = tinfer_int(given->i);
    else if (given->type ? given->type == A_FLOAT : given->has_f)
        *value = tinfer_double(given->f);
    else if (given->type == A_STRING || given->has_s || given->g)
        *value = string_value_of(given->s);
    return TINFER_OK;
}

/* The inputs go to the tensor parameters in order. Gives how many found a place. */
static size_t place_inputs(const named_op *called, const tinfer_value *inputs, size_t count,
                           tinfer_value *args)
{
    size_t placed = 0;

    for (size_t i = 0; i < called->parameter_count; i++) {
        const tinfer_parameter *wanted = &called->parameters[i];

        if (!(wanted->flags & TINFER_PARAMETER_TENSOR) || placed == count) {
            args[i] = wanted->default_value ? *wanted->default_value : tinfer_none();
        } else if (wanted->flags & TINFER_PARAMETER_LIST) {
            args[i] = tinfer_list(inputs + placed, count - placed);
            placed = count;
        } else {
            args[i] = inputs[placed++];
        }
    }
    return placed;
}

/* An attribute that the schema lacks is passed over, as ONNX's own inference does. */
static tinfer_status place_attributes(walk *state, const scope *within, const Wire__Node *node,
                                      const named_op *called, tinfer_value *args)
{
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Wire__Attribute *given = resolve_attribute(within->within, node->attribute[i]);

        for (size_t j = 0; given && j < called->parameter_count; j++) {
            if (!(called->parameters[j].flags & TINFER_PARAMETER_TENSOR) &&
                spells(node->attribute[i]->name, called->parameters[j].name)) {
                TRY(read_attribute(state, given, &args[j]));
                break;
            }
        }
    }
    return TINFER_OK;
}

/* ONNX Runtime adds inputs and attributes to its operators without a new version. */
static bool is_from_later_runtime(const Wire__Node *node, const named_op *called,
                                  bool has_more_inputs)
{
    if (strcmp(called->domain, "com.microsoft") != 0)
        return false;
    for (size_t i = 0; i < node->n_attribute; i++) {
        byte_string name = node->attribute[i]->name;
        bool is_known = name.len > 1 && !memcmp(name.data, "__", 2);

        for (size_t j = 0; !is_known && j < called->parameter_count; j++)
            is_known = spells(name, called->parameters[j].name);
        if (!is_known)
            return true;
    }
    return has_more_inputs;
}

static tinfer_status ask_engine(walk *state, const tinfer_op *op, const tinfer_value *args,
                                size_t count)
{
    tinfer_status status = TINFER_BUFFER_TOO_SMALL;

    if (state->result_memory)
        status = tinfer_infer(state->context, op, args, count, &state->result);
    while (status == TINFER_BUFFER_TOO_SMALL) {
        size_t bytes = FIRST_RESULT_BYTES + state->result.needed;
        void *memory = realloc(state->result_memory, bytes);

        if (!memory)
            return TINFER_NO_MEMORY;
        state->result_memory = memory;
        tinfer_result_init(&state->result, memory, bytes);
        status = tinfer_infer(state->context, op, args, count, &state->result);
    }
    return status;
}

static tinfer_status take_outputs(walk *state, scope *within, const Wire__Node *node, bool is_onnx)
{
    for (size_t i = 0; i < node->n_output && i < state->result.count; i++) {
        const tinfer_output *output = &state->result.outputs[i];

        if (output->kind < TINFER_OUTPUT_UNDEFINED)
            TRY(set_output(state, within, node, i, tinfer_tensor_value(&output->tensor)));
        else if (is_onnx)
            TRY(set_output(state, within, node, i, *output->value));
    }
    return TINFER_OK;
}

static bool are_typed_tensors(const tinfer_value *inputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (inputs[i].tag == TINFER_TENSOR && !inputs[i].as.tensor->dtype)
            return false;
    return true;
}

/* A custom operator has a rule for ATen, which may choose between valid cases. Its own outputs rest
 * on that, but no other node is to build on it. */
static tinfer_status set_choices_aside(walk *state, const Wire__Node *node, size_t first)
{
    for (size_t i = first; i < tinfer_assumption_count(state->context); i++) {
        line spelled;

        tinfer_assumption_format(state->context, tinfer_assumption_get(state->context, i),
                                 spelled.text, sizeof spelled.text);
        TRY(add_premise(state, "{s}, for {N}", spelled.text, node));
    }
    tinfer_assumptions_keep(state->context, first);
    return TINFER_OK;
}

/* The engine checks the inputs and attributes of a control operator too, and then declines. */
static tinfer_status call_op(walk *state, scope *within, const Wire__Node *node,
                             const named_op *called, const tinfer_value *inputs)
{
    bool is_onnx = tinfer_op_version(called->op), is_shifted = false, has_more_inputs;
    size_t count = node->n_input, assumed = tinfer_assumption_count(state->context);
    tinfer_value *args;
    tinfer_status status;
    char reason[512];

    ALLOCATE(args, &state->scratch, called->parameter_count + 1);
    while (count && inputs[count - 1].tag == TINFER_NONE)
        count--;
    has_more_inputs = place_inputs(called, inputs, count, args) < count;
    if (is_onnx && is_from_later_runtime(node, called, has_more_inputs))
        return note_unknown_op(state, node,
                               "it has an input or an attribute of a later ONNX Runtime");
    if (has_more_inputs)
        return note_conflict(state, node, inputs, "it has more inputs than its operator takes");
    if (!is_onnx && !are_typed_tensors(inputs, node->n_input))
        return TINFER_OK;
    TRY(place_attributes(state, within, node, called, args));
    args[called->parameter_count] = tinfer_int((int64_t)node->n_output);
    if (is_onnx && spells(node->op_type, "Range"))
        TRY(measure_range_from_start(state, within, node, args, &is_shifted));
    status = ask_engine(state, called->op, args, called->parameter_count + is_onnx);
    if (!is_onnx)
        TRY(set_choices_aside(state, node, assumed));
    if (status == TINFER_OK && is_shifted)
        state->result.outputs[0].tensor.contents = NULL;
    if (status == TINFER_OK || status == TINFER_DATA_DEPENDENT)
        return take_outputs(state, within, node, is_onnx);
    if (status == TINFER_NO_RULE && called->control)
        return called->control(
            &(control_node){state, within, node, inputs, tinfer_op_version(called->op)});
    if (status == TINFER_NO_MEMORY)
        return out_of_memory(state);
    tinfer_error_format(state->context, &state->result.error, reason, sizeof reason);
    if (status == TINFER_INVALID || status == TINFER_NO_KERNEL)
        return note_conflict(state, node, inputs, reason);
    if (status != TINFER_NO_RULE)
        return fail_walk(state, status, "{N}: {s}", node, reason);
    TRY(note_unknown_op(state, node, reason));
    return take_outputs(state, within, node, false);
}

static tinfer_status apply_op(walk *state, scope *within, const Wire__Node *node,
                              const tinfer_value *inputs)
{
    const Wire__Function *body;
    named_op *called;

    TRY(find_op(state, within->within, node, &called));
    body = called->function;
    if (called->may_have_body)
        TRY(ask_for_body(state, within, node, called, inputs, &body));
    if (body)
        return infer_function(state, within, node, body, inputs);
    return called->op ? call_op(state, within, node, called, inputs)
                      : note_unknown_op(state, node, called->why_unknown);
}

tinfer_status infer_node(walk *state, scope *within, const Wire__Node *node)
{
    size_t assumed = tinfer_assumption_count(state->context);
    tinfer_value *inputs;

    TRY(spend(state, 1 + node->n_input + node->n_attribute));
    arena_reset(&state->scratch);
    ALLOCATE(inputs, &state->scratch, node->n_input);
    for (size_t i = 0; i < node->n_input; i++)
        TRY(look_up_type(state, within, node->input[i], node, &inputs[i]));
    TRY(apply_op(state, within, node, inputs));
    TRY(tinfer_assumptions_restate(state->context, assumed, state->error));
    for (size_t i = 0; i < node->n_output; i++) {
        const graph_value *value = find_own_value(within, node->output[i]);

        if (value && !value->type)
            TRY(set_output(state, within, node, i, UNKNOWN_TYPE));
    }
    return TINFER_OK;
}

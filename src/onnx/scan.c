/* Scan and SequenceMap, which run a body on each slice or item. */
#include "onnx/repetition.h"

#include "onnx/sizes.h"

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
                                                        : subgraph_output(repeated->body, i);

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

/* A size that depends on data may be another for each item. */
static tinfer_status common_to_all_items(walk *state, tinfer_value *item)
{
    tinfer_tensor *common;
    tinfer_dim *sizes;

    TRY(copy_tensor(state, item->tag == TINFER_TENSOR ? item->as.tensor : &unknown_tensor, 0,
                    &common, &sizes));
    *item = tinfer_tensor_value(common);
    for (int i = 0; i < common->rank; i++) {
        bool is_given;

        TRY(is_given_size(state, sizes[i], &is_given));
        sizes[i] = is_given ? sizes[i] : TINFER_DIM_UNKNOWN;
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
        tinfer_value item = subgraph_output(repeated->body, i);

        TRY(common_to_all_items(state, &item));
        TRY(set_output(state, at->within, at->node, i, SEQUENCE_OF(item, length)));
    }
    return TINFER_OK;
}

tinfer_status infer_scan(const control_node *at)
{
    return repeat(at, run_scan);
}

tinfer_status infer_map(const control_node *at)
{
    return repeat(at, run_map);
}

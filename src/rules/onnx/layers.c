/* Normalizations, recurrent layers, attention, losses and optimizers. */
#include "rules/onnx/onnx_rule.h"

/* Each further return is a statistic with the shape of the running mean. */
ONNX_RULE onnx_batch_norm(rule_call *call, loose_tensor input, loose_tensor mean)
{
    if (input->rank >= 2 && mean->rank == 1)
        TRY(require_same_size(call, input, 1, mean, 0));
    TRY(output_sizes_of(call, input));
    for (int i = 1; i < call->op->return_count; i++)
        TRY(output_sizes_of(call, mean));
    return TINFER_OK;
}

ONNX_RULE onnx_layer_norm(rule_call *call, loose_tensor input, loose_tensor scale, int64_t axis,
                          any_value stash_type)
{
    shape statistic;
    int dim;

    for (int i = 1; i < call->op->return_count; i++)
        TRY(choose_dtype(call, i, stash_type));
    if (input->rank < 0)
        return TINFER_OK;
    TRY(wrap_axis(call, axis, input->rank, &dim));
    TRY(require_stretchable(call, scale, sizes_of(input)));
    TRY(output_sizes_of(call, input));
    shape_set(&statistic, sizes_between(input, 0, dim));
    while (statistic.rank < input->rank)
        shape_push(&statistic, 1);
    for (int i = 1; i < call->op->return_count; i++)
        TRY(output_sizes(call, shape_sizes(&statistic)));
    return TINFER_OK;
}

/* The hidden states of all steps, then each last state. */
ONNX_RULE onnx_recurrent(rule_call *call, loose_tensor input, loose_tensor weight,
                         loose_tensor recurrence, tinfer_dim hidden, string_value direction,
                         bool batch_first)
{
    tinfer_dim steps = size_if_known(input, batch_first),
               batch = size_if_known(input, !batch_first);
    tinfer_dim directions = string_is(direction, "bidirectional") ? 2 : 1;

    if (input->rank >= 0) {
        TRY(require_rank(call, input, 3));
        TRY(require_size(call, input, 2, size_if_known(weight, 2)));
    }
    if (recurrence->rank == 3)
        TRY(merge_size(call, &hidden, recurrence, 2));
    TRY(output_sizes(call, batch_first ? DIMS(batch, steps, directions, hidden)
                                       : DIMS(steps, directions, batch, hidden)));
    for (int i = 1; i < call->op->return_count; i++)
        TRY(output_sizes(call, batch_first ? DIMS(batch, directions, hidden)
                                           : DIMS(directions, batch, hidden)));
    return TINFER_OK;
}

/* [batch, heads, length, width], or with the heads packed, [batch, length, heads * width]. */
typedef struct head_sizes {
    tinfer_dim batch, heads, length, width;
} head_sizes;

static tinfer_status read_heads(rule_call *call, tensor self, tinfer_dim heads, head_sizes *read)
{
    TRY(require_rank_between(call, self, 3, 4));
    if (self->rank == 4) {
        *read = (head_sizes){self->sizes[0], self->sizes[1], self->sizes[2], self->sizes[3]};
        return TINFER_OK;
    }
    REQUIRE(heads > 0, "expected the number of heads, since {a} has rank 3", ARG(self));
    *read =
        (head_sizes){self->sizes[0], heads, self->sizes[1], dim_div(call, self->sizes[2], heads)};
    return TINFER_OK;
}

/* Gives the first return, and the sizes of the query, the key and the value. */
static tinfer_status output_attended(rule_call *call, const tensor inputs[3],
                                     tinfer_dim query_heads, tinfer_dim key_heads,
                                     head_sizes read[3])
{
    for (int i = 0; i < 3; i++)
        TRY(read_heads(call, inputs[i], i ? key_heads : query_heads, &read[i]));
    REQUIRE(must_equal(call, read[0].width, read[1].width),
            "the query's heads have size {}, but the key's have {}", read[0].width, read[1].width);
    if (inputs[0]->rank == 4)
        return output_resized(call, inputs[0], 3, read[2].width);
    return output_resized(call, inputs[0], 2, dim_mul(call, read[0].heads, read[2].width));
}

ONNX_RULE onnx_attention(rule_call *call, tensor query, tensor key, tensor value,
                         optional_tensor past_key, tinfer_dim query_heads, tinfer_dim key_heads)
{
    head_sizes read[3];
    tinfer_dim length;

    TRY(output_attended(call, (const tensor[]){query, key, value}, query_heads, key_heads, read));
    if (call->op->return_count == 1)
        return TINFER_OK;
    length = dim_add(call, read[1].length, past_key ? size_if_known(past_key, 2) : 0);
    for (int i = 1; i < 3; i++)
        TRY(output_sizes(call, DIMS(read[i].batch, read[i].heads, length, read[i].width)));
    return output_sizes(call, DIMS(read[0].batch, read[0].heads, read[0].length, length));
}

ONNX_RULE onnx_linear_attention(rule_call *call, tensor query, tensor key, tensor value,
                                optional_tensor past_state, tinfer_dim query_heads,
                                tinfer_dim key_heads)
{
    head_sizes read[3];

    if (!past_state)
        call->dtypes[1] = call->dtypes[0];
    TRY(output_attended(call, (const tensor[]){query, key, value}, query_heads, key_heads, read));
    return output_sizes(call, DIMS(read[1].batch, read[1].heads, read[1].width, read[2].width));
}

/* A second return holds the logarithms of the probabilities. */
ONNX_RULE onnx_class_loss(rule_call *call, loose_tensor scores, loose_tensor labels,
                          string_value reduction)
{
    if (scores->rank >= 0 && labels->rank >= 0) {
        TRY(require_rank_at_least(call, scores, 2));
        TRY(require_rank(call, labels, scores->rank - 1));
        for (int i = 0; i < labels->rank; i++)
            TRY(require_same_size(call, scores, i ? i + 1 : 0, labels, i));
    }
    TRY(string_is(reduction, "none") ? output_sizes_of(call, labels) : output_sizes(call, NO_DIMS));
    return call->op->return_count > 1 ? output_sizes_of(call, scores) : TINFER_OK;
}

/* The inputs come in groups: the tensors, their gradients, then each kind of state. All but the
 * gradients are returned. */
ONNX_RULE onnx_optimizer(rule_call *call, tensor_list inputs, int64_t groups)
{
    REQUIRE(inputs.count % groups == 0, "expected a multiple of {} inputs, but got {}", groups,
            inputs.count);
    for (int i = 0; i < inputs.count; i++) {
        if (i / (inputs.count / groups) == 1)
            continue;
        TRY(output_sizes_of(call, tensor_at(inputs, i)));
        last_output(call)->tensor.dtype = tensor_at(inputs, i)->dtype;
    }
    return TINFER_OK;
}

/* The first inputs are the values of the tensors that `variables` names. */
ONNX_RULE onnx_gradient(rule_call *call, any_value inputs, any_value variables)
{
    REQUIRE(variables->length <= inputs->length, "xs names {} tensors, but there are {} inputs",
            variables->length, inputs->length);
    for (uint32_t i = 0; i < variables->length; i++) {
        loose_tensor variable = inputs->as.items[i].as.tensor;

        TRY(output_sizes_of(call, variable));
        last_output(call)->tensor.dtype = variable->dtype;
    }
    return TINFER_OK;
}

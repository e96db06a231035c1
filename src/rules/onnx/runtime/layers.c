/* Fused layers: embeddings, normalizations, activations and recurrences. */
#include "rules/onnx/runtime/runtime_rule.h"

/* `vector` has an element for each place along the last dim. */
static tinfer_status output_with_vector(rule_call *call, tensor input, optional_tensor vector)
{
    tinfer_dim last = size_if_known(input, -1);

    TRY(require_rank_at_least(call, input, 1));
    TRY(MATCH(call, vector, &last));
    return output_resized(call, input, input->rank - 1, last);
}

ONNX_RULE ort_biased_activation(rule_call *call, tensor input, optional_tensor bias)
{
    return output_with_vector(call, input, bias);
}

/* One half of the last dim gates the other. */
ONNX_RULE ort_split_gelu(rule_call *call, tensor input)
{
    TRY(require_rank(call, input, 3));
    return output_resized(call, input, 2, dim_div(call, input->sizes[2], 2));
}

/* The mask has a bit for each element. */
ONNX_RULE ort_bitmask_dropout(rule_call *call, tensor input)
{
    TRY(output_sizes_of(call, input));
    return output_sizes(call, DIMS(dim_ceil_div(call, element_count(call, input), 32)));
}

/* The result, its two statistics, and the sum that was normalized. */
ONNX_RULE ort_skip_layer_norm(rule_call *call, tensor input, loose_tensor scale)
{
    tensor result;

    TRY(require_rank_between(call, input, 2, 3));
    TRY(output_with_vector(call, input, scale));
    result = &last_output(call)->tensor;
    for (int i = 0; i < 2; i++)
        TRY(output_resized(call, result, result->rank - 1, 1));
    return output_sizes_of(call, result);
}

/* The result, the length of each row of the mask, and the sum that was normalized. */
ONNX_RULE ort_embed_layer_norm(rule_call *call, loose_tensor tokens, optional_tensor segments,
                               optional_tensor mask, loose_tensor words, loose_tensor scale)
{
    tinfer_dim batch = UNKNOWN, length = UNKNOWN, hidden = UNKNOWN;

    TRY(MATCH(call, tokens, &batch, &length));
    TRY(MATCH(call, segments, &batch, &length));
    TRY(MATCH(call, mask, &batch, &length));
    TRY(MATCH(call, words, NULL, &hidden));
    TRY(MATCH(call, scale, &hidden));
    TRY(output_sizes(call, DIMS(batch, length, hidden)));
    TRY(output_sizes(call, DIMS(batch)));
    return call->op->return_count > 2 ? output_sizes(call, DIMS(batch, length, hidden)) : TINFER_OK;
}

/* A row for each word, and a column for each filter. */
ONNX_RULE ort_word_convolution(rule_call *call, loose_tensor words, loose_tensor filters)
{
    return output_sizes(call, DIMS(size_if_known(words, 0), size_if_known(filters, 0)));
}

/* The tokens, their offsets, where each sequence starts, and the greatest length. */
ONNX_RULE ort_remove_padding(rule_call *call, loose_tensor input)
{
    tinfer_dim batch = UNKNOWN, length = UNKNOWN, hidden = UNKNOWN;

    TRY(MATCH(call, input, &batch, &length, &hidden));
    TRY(output_sizes(call, DIMS(fresh_size(call, 0, dim_mul(call, batch, length)), hidden)));
    TRY(output_sizes(call, DIMS(batch, length)));
    TRY(output_sizes(call, DIMS(dim_add(call, batch, 1))));
    return output_sizes(call, DIMS(1));
}

ONNX_RULE ort_restore_padding(rule_call *call, loose_tensor input, loose_tensor offsets)
{
    tinfer_dim batch = UNKNOWN, length = UNKNOWN, hidden = UNKNOWN;

    TRY(MATCH(call, input, NULL, &hidden));
    TRY(MATCH(call, offsets, &batch, &length));
    return output_sizes(call, DIMS(batch, length, hidden));
}

/* An LSTM whose weights are laid out in a way of its own. */
ONNX_RULE ort_lstm(rule_call *call, loose_tensor input, tinfer_dim hidden, string_value direction)
{
    const tinfer_tensor any_weights = {.rank = TINFER_RANK_UNKNOWN};

    return onnx_recurrent(call, input, &any_weights, &any_weights, hidden, direction, false);
}

/* The state holds the end of the last dim, which is the causal one. */
ONNX_RULE ort_causal_convolution(rule_call *call, tensor input, loose_tensor weight)
{
    TRY(require_rank_at_least(call, input, 3));
    TRY(output_sizes_of(call, input));
    return output_resized(call, input, input->rank - 1,
                          dim_sub(call, size_if_known(weight, -1), 1));
}

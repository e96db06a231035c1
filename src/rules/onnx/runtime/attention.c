/* Attention, with its caches of keys and values. A `hidden` size is that of all heads together,
 * and a `width` that of one. */
#include "rules/onnx/runtime/runtime_rule.h"

/* The weights hold the projections of the query, the key and the value side by side. */
static tinfer_status read_projection(rule_call *call, tinfer_dim input_size,
                                     optional_tensor weights, optional_tensor bias,
                                     int_list hidden_sizes, tinfer_dim *value_hidden)
{
    tinfer_dim columns = UNKNOWN;

    TRY(MATCH(call, weights, &input_size, &columns));
    TRY(MATCH(call, bias, &columns));
    if (!hidden_sizes.count) {
        *value_hidden = dim_div(call, columns, 3);
        return TINFER_OK;
    }
    TRY(require_length(call, hidden_sizes, "qkv_hidden_sizes", 3));
    *value_hidden = hidden_sizes.items[2];
    return TINFER_OK;
}

/* One cache holds the keys and the values. A shared one has its full length from the start. */
ONNX_RULE ort_attention(rule_call *call, loose_tensor input, optional_tensor weights,
                        optional_tensor bias, optional_tensor past, tinfer_dim heads,
                        int_list hidden_sizes, bool shares_cache)
{
    tinfer_dim batch = UNKNOWN, length = UNKNOWN, input_size = UNKNOWN, hidden, width;
    tinfer_dim cached = past ? UNKNOWN : 0, two = 2;

    TRY(require_at_least(call, heads, 1, "num_heads"));
    TRY(MATCH(call, input, &batch, &length, &input_size));
    TRY(read_projection(call, input_size, weights, bias, hidden_sizes, &hidden));
    width = dim_div(call, hidden, heads);
    TRY(MATCH(call, past, &two, &batch, &heads, &cached, &width));
    TRY(output_sizes(call, DIMS(batch, length, hidden)));
    if (call->op->return_count == 1)
        return TINFER_OK;
    if (!past || !shares_cache)
        cached = dim_add(call, cached, length);
    return output_sizes(call, DIMS(2, batch, heads, cached, width));
}

/* The tokens of the whole batch come in one row, with no padding. */
ONNX_RULE ort_packed_attention(rule_call *call, loose_tensor input, loose_tensor weights,
                               loose_tensor bias, int_list hidden_sizes)
{
    tinfer_dim tokens = UNKNOWN, input_size = UNKNOWN, hidden;

    TRY(MATCH(call, input, &tokens, &input_size));
    TRY(read_projection(call, input_size, weights, bias, hidden_sizes, &hidden));
    return output_sizes(call, DIMS(tokens, hidden));
}

typedef struct attention_sizes {
    tinfer_dim batch, heads, length, key_length, width, value_width, value_hidden;
} attention_sizes;

/* [batch, length, heads, 3, width], or with the last three dims in one. */
static tinfer_status read_packed_query(rule_call *call, loose_tensor query, attention_sizes *read)
{
    tinfer_dim three = 3, packed = UNKNOWN;

    if (query->rank == 3) {
        TRY(MATCH(call, query, &read->batch, &read->length, &packed));
        read->value_hidden = dim_div(call, packed, 3);
        read->width = dim_div(call, read->value_hidden, read->heads);
    } else {
        TRY(MATCH(call, query, &read->batch, &read->length, &read->heads, &three, &read->width));
        read->value_hidden = dim_mul(call, read->heads, read->width);
    }
    read->key_length = read->length;
    read->value_width = read->width;
    return TINFER_OK;
}

/* The key and the value are both laid out as the query, or both as a cache; or they are packed. */
static tinfer_status read_separate_query(rule_call *call, loose_tensor query, loose_tensor key,
                                         optional_tensor value, attention_sizes *read)
{
    tinfer_dim hidden = UNKNOWN, two = 2;

    TRY(MATCH(call, query, &read->batch, &read->length, &hidden));
    if (key->rank == 3)
        TRY(MATCH(call, key, &read->batch, &read->key_length, &hidden));
    read->width = dim_div(call, hidden, read->heads);
    if (!value) {
        TRY(MATCH(call, key, &read->batch, &read->key_length, &read->heads, &two, &read->width));
        read->value_hidden = hidden;
        read->value_width = read->width;
    } else if (key->rank == 4 || value->rank == 4) {
        TRY(MATCH(call, key, &read->batch, &read->heads, &read->key_length, &read->width));
        TRY(MATCH(call, value, &read->batch, &read->heads, &read->key_length, &read->value_width));
        read->value_hidden = dim_mul(call, read->heads, read->value_width);
    } else {
        TRY(MATCH(call, key, NULL, NULL, NULL));
        TRY(MATCH(call, value, &read->batch, &read->key_length, &read->value_hidden));
        read->value_width = dim_div(call, read->value_hidden, read->heads);
    }
    return TINFER_OK;
}

/* With `past_length`, the caches are shared buffers of which that much is filled. The last return
 * holds the scores. */
ONNX_RULE ort_multi_head_attention(rule_call *call, loose_tensor query, optional_tensor key,
                                   optional_tensor value, optional_tensor past_key,
                                   optional_tensor past_value, optional_int past_length,
                                   tinfer_dim heads)
{
    attention_sizes read = {UNKNOWN, heads, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    tinfer_dim cached = past_key ? UNKNOWN : 0, total;
    bool shares_cache = past_key && past_length.given;

    TRY(require_at_least(call, heads, 1, "num_heads"));
    TRY(key ? read_separate_query(call, query, key, value, &read)
            : read_packed_query(call, query, &read));
    TRY(MATCH(call, past_key, &read.batch, &heads, &cached, &read.width));
    TRY(MATCH(call, past_value, &read.batch, &heads, &cached, NULL));
    total = dim_add(call, shares_cache ? past_length.value : cached, read.key_length);
    cached = shares_cache ? cached : total;
    TRY(output_sizes(call, DIMS(read.batch, read.length, read.value_hidden)));
    TRY(output_sizes(call, DIMS(read.batch, heads, cached, read.width)));
    TRY(output_sizes(call, DIMS(read.batch, heads, cached, read.value_width)));
    return output_sizes(call, DIMS(read.batch, heads, read.length, total));
}

/* Without a value, the query is [tokens, heads, 3, width]. */
ONNX_RULE ort_packed_multi_head_attention(rule_call *call, loose_tensor query,
                                          optional_tensor value, tinfer_dim heads)
{
    tinfer_dim tokens = size_if_known(query, 0), width = UNKNOWN, three = 3;

    if (value)
        return output_sizes(call, DIMS(tokens, size_if_known(value, 1)));
    TRY(MATCH(call, query, &tokens, &heads, &three, &width));
    return output_sizes(call, DIMS(tokens, dim_mul(call, heads, width)));
}

/* Without a key, the query's last dim holds the heads of the key and the value too. */
static tinfer_status read_grouped_heads(rule_call *call, bool is_packed, tinfer_dim heads,
                                        tinfer_dim key_heads, tinfer_dim *hidden, tinfer_dim *width)
{
    TRY(require_at_least(call, heads, 1, "num_heads"));
    TRY(require_at_least(call, key_heads, 1, "kv_num_heads"));
    REQUIRE(heads % key_heads == 0, "expected num_heads to be a multiple of {}, but got {}",
            key_heads, heads);
    *width = dim_div(call, *hidden,
                     is_packed ? dim_add(call, heads, dim_mul(call, key_heads, 2)) : heads);
    if (is_packed)
        *hidden = dim_mul(call, *width, heads);
    return TINFER_OK;
}

/* A cache that is long enough for `total` is a shared buffer, and a shorter one grows. */
ONNX_RULE ort_group_query_attention(rule_call *call, loose_tensor query, optional_tensor key,
                                    optional_tensor past_key, optional_tensor past_value,
                                    tinfer_dim total, tinfer_dim heads, tinfer_dim key_heads,
                                    optional_int cache_bits)
{
    tinfer_dim batch = UNKNOWN, length = UNKNOWN, hidden = UNKNOWN, width;
    tinfer_dim cached = past_key ? UNKNOWN : 0;

    if (!past_key)
        call->dtypes[1] = call->dtypes[2] = call->dtypes[0];
    TRY(MATCH(call, query, &batch, &length, &hidden));
    TRY(MATCH(call, key, &batch, NULL, NULL));
    TRY(read_grouped_heads(call, !key, heads, key_heads, &hidden, &width));
    /* Two such elements share a byte, so only the past tells the cache's width. */
    if (cache_bits.value == 4)
        width = UNKNOWN;
    TRY(MATCH(call, past_key, &batch, &key_heads, &cached, &width));
    TRY(MATCH(call, past_value, &batch, &key_heads, &cached, &width));
    TRY(output_sizes(call, DIMS(batch, length, hidden)));
    for (int i = 0; i < 2; i++)
        TRY(output_sizes(call, DIMS(batch, key_heads, dim_max(call, cached, total), width)));
    return call->op->return_count > 3 ? output_sizes(call, DIMS(batch, heads, length, total))
                                      : TINFER_OK;
}

/* The caches are pools of blocks, which it updates in place. */
ONNX_RULE ort_paged_attention(rule_call *call, loose_tensor query, optional_tensor key,
                              loose_tensor key_cache, loose_tensor value_cache, tinfer_dim heads,
                              tinfer_dim key_heads)
{
    tinfer_dim tokens = UNKNOWN, hidden = UNKNOWN, width;

    TRY(MATCH(call, query, &tokens, &hidden));
    TRY(read_grouped_heads(call, !key, heads, key_heads, &hidden, &width));
    TRY(output_sizes(call, DIMS(tokens, hidden)));
    TRY(output_sizes_of(call, key_cache));
    return output_sizes_of(call, value_cache);
}

/* The batch comes second. Flags that are inputs choose what the new caches hold. */
ONNX_RULE ort_decoder_attention(rule_call *call, loose_tensor query, tinfer_dim heads)
{
    tinfer_dim length = UNKNOWN, batch = UNKNOWN, hidden = UNKNOWN, cached;

    TRY(require_at_least(call, heads, 1, "num_heads"));
    TRY(MATCH(call, query, &length, &batch, &hidden));
    TRY(output_sizes(call, DIMS(length, batch, hidden)));
    cached = fresh_size(call, 0, UNKNOWN);
    for (int i = 0; i < 2; i++)
        TRY(output_sizes(call, DIMS(batch, heads, cached, dim_div(call, hidden, heads))));
    return TINFER_OK;
}

/* Unlike ONNX's, it may have fewer heads in the query or the key than in the value. */
ONNX_RULE ort_linear_attention(rule_call *call, loose_tensor query, loose_tensor value,
                               optional_tensor past_state, tinfer_dim heads, tinfer_dim value_heads)
{
    tinfer_dim batch = UNKNOWN, length = UNKNOWN, hidden = UNKNOWN, value_width;

    if (!past_state)
        call->dtypes[1] = call->dtypes[0];
    TRY(require_at_least(call, heads, 1, "q_num_heads"));
    TRY(require_at_least(call, value_heads, 1, "kv_num_heads"));
    TRY(MATCH(call, query, &batch, &length, &hidden));
    value_width = dim_div(call, size_if_known(value, 2), value_heads);
    TRY(output_sizes(
        call, DIMS(batch, length, dim_mul(call, dim_max(call, heads, value_heads), value_width))));
    return output_sizes(call, DIMS(batch, value_heads, dim_div(call, hidden, heads), value_width));
}

ONNX_RULE ort_relative_position_bias(rule_call *call, loose_tensor table, tinfer_dim query_length,
                                     tinfer_dim key_length)
{
    return output_sizes(call, DIMS(1, size_if_known(table, 1), query_length, key_length));
}

/* Where the padding has been removed, the offsets tell the batch and the length. */
ONNX_RULE ort_gated_position_bias(rule_call *call, loose_tensor query, optional_tensor offsets,
                                  tinfer_dim heads)
{
    loose_tensor padded = offsets ? offsets : query;
    tinfer_dim length = size_if_known(padded, 1);

    return output_sizes(call, DIMS(size_if_known(padded, 0), heads, length, length));
}

/* The fused layers that nn.MultiheadAttention and nn.TransformerEncoderLayer use for inference. */
#include "rules/aten/linalg/matmul.h"
#include "rules/aten/nn/softmax.h"
#include "rules/aten/view/view.h"

static tinfer_status require_whole_heads(rule_call *call, tinfer_dim features, int64_t heads)
{
    TRY(require_at_least(call, heads, 1, "the number of heads"));
    REQUIRE(must_be_multiple(call, features, heads),
            "expected the {} features to be a multiple of the {} heads", features, heads);
    return TINFER_OK;
}

/* The three results are parts of one new storage. */
COLD_RULE transform_bias_rescale_qkv(rule_call *call, tensor joined, tensor bias, int64_t heads)
{
    tinfer_dim features;

    TRY(require_dim(call, joined, 2));
    TRY(require_rank(call, joined, 3));
    TRY(require_filled_from(call, joined, 0));
    REQUIRE(must_be_multiple(call, joined->sizes[2], 3),
            "expected size {} of {a} to be a multiple of 3", joined->sizes[2], ARG(joined));
    features = dim_div(call, joined->sizes[2], 3);
    TRY(require_whole_heads(call, features, heads));
    TRY(require_at_least(call, element_count(call, bias), joined->sizes[2],
                         "the size of qkv_bias"));
    LET(all, output_contiguous(call, DIMS(3, joined->sizes[0], heads, joined->sizes[1],
                                          dim_div(call, features, heads))));
    for (int i = 0; i < 3; i++)
        TRY(selected(call, all, 0, i));
    return TINFER_OK;
}

static tinfer_status check_self_attention(rule_call *call, tensor query, int64_t features,
                                          int64_t heads, tensor weight, tensor bias)
{
    TRY(require_rank(call, query, 3));
    TRY(require_size(call, query, 2, features));
    TRY(require_sizes(call, weight, DIMS(dim_mul(call, 3, features), features)));
    TRY(require_sizes(call, bias, sizes_between(weight, 0, 1)));
    if (is_surely_empty(query))
        TRY(unchecked(require_at_least(call, heads, 1, "the number of heads")));
    return require_whole_heads(call, features, heads);
}

static tinfer_status check_attention_mask(rule_call *call, tensor query, int64_t heads,
                                          optional_tensor mask, optional_int kind)
{
    if (!mask)
        return TINFER_OK;
    LET(weights,
        output_contiguous(call, DIMS(query->sizes[0], heads, query->sizes[1], query->sizes[1])));
    TRY(masked_softmax(call, weights, mask, NO_INT, kind));
    return take_output(call, &weights);
}

COLD_RULE native_multi_head_attention(rule_call *call, tensor query, tensor key, tensor value,
                                      int64_t features, int64_t heads, tensor weight, tensor bias,
                                      tensor projection, tensor projection_bias,
                                      optional_tensor mask, optional_int mask_kind,
                                      bool with_weights, bool averages)
{
    TRY(check_self_attention(call, query, features, heads, weight, bias));
    TRY(require_sizes(call, key, sizes_of(query)));
    TRY(require_sizes(call, value, sizes_of(query)));
    if (is_empty(call, query)) {
        TRY(output_like(call, query, NO_FORMAT));
        return output_undefined(call);
    }
    TRY(check_attention_mask(call, query, heads, mask, mask_kind));
    TRY(require_rank(call, projection, 2));
    TRY(unchecked(require_rank_between(call, projection_bias, 0, 1)));
    LET(attended, output_contiguous(call, sizes_of(query)));
    TRY(linear(call, attended, projection, projection_bias));
    if (!with_weights)
        return output_undefined(call);
    return output_contiguous(
        call, averages ? DIMS(query->sizes[0], query->sizes[1], query->sizes[1])
                       : DIMS(query->sizes[0], heads, query->sizes[1], query->sizes[1]));
}

COLD_RULE transformer_encoder_layer_fwd(rule_call *call, tensor source, int64_t features,
                                        int64_t heads, tensor weight, tensor bias,
                                        tensor projection, tensor projection_bias,
                                        tensor first_scale, tensor first_shift, tensor second_scale,
                                        tensor second_shift, tensor widening, tensor widening_bias,
                                        tensor narrowing, tensor narrowing_bias,
                                        optional_tensor mask, optional_int mask_kind)
{
    const tensor vectors[] = {first_scale, first_shift, second_scale, second_shift};
    tensor attended, attention_weights;

    if (is_surely_empty(source))
        return output_like(call, source, NO_FORMAT);
    TRY(native_multi_head_attention(call, source, source, source, features, heads, weight, bias,
                                    projection, projection_bias, mask, mask_kind, true, true));
    TRY(take_output(call, &attention_weights));
    TRY(take_output(call, &attended));
    TRY(require_sizes(call, attended, sizes_of(source)));
    for (int i = 0; i < 4; i++)
        TRY(require_sizes(call, vectors[i], DIMS(features)));
    TRY(require_rank(call, widening, 2));
    TRY(require_sizes(call, narrowing, DIMS(features, widening->sizes[0])));
    LET(rows, flattened(call, attended, 0, 1));
    LET(widened, linear(call, rows, widening, widening_bias));
    LET(result, linear(call, widened, narrowing, narrowing_bias));
    return output_contiguous(call, sizes_of(source));
}

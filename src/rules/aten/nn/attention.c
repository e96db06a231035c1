/* Attention of queries [...,L,E] to keys [...,S,E], which weighs values [...,S,V]. */
#include "rules/aten/linalg/matmul.h"
#include "rules/aten/view/view.h"
#include "rules/targets/kernels.h"

/* A query is mostly contiguous, or so with its heads and length swapped, and then its strides stay.
 */
static tinfer_status output_like_query(rule_call *call, tensor query)
{
    const tinfer_dim *sizes = query->sizes, *strides = query->strides;
    int inner = strides[HEADS] == sizes[FEATURES] ? HEADS : LENGTH, outer = HEADS + LENGTH - inner;
    draft result;

    if (call->symbols || strides[FEATURES] != 1 || strides[inner] != sizes[FEATURES] ||
        strides[outer] != sizes[inner] * strides[inner] ||
        strides[BATCH] != sizes[outer] * strides[outer])
        return output_like(call, query, NO_FORMAT);
    TRY(begin_draft_like(call, query, &result));
    for (int i = 0; i < HEADED_RANK; i++)
        result.strides[i] = strides[i];
    push_fresh(call, result,
               dim_mul(call, sizes[BATCH] * strides[BATCH], item_size(call->dtypes[0])));
    return TINFER_OK;
}

/* The flash kernel's own tensors have their length outside their heads. */
static tinfer_status output_by_position(rule_call *call, int_list sizes)
{
    static const dim_order order = {FEATURES, HEADS, LENGTH, BATCH},
                           no_features = {HEADS, LENGTH, BATCH};

    return output_in_order(call, sizes, sizes.count == HEADED_RANK ? order : no_features);
}

static tinfer_status check_flash(rule_call *call, tensor query, tensor key, tensor value,
                                 optional_tensor mask)
{
    TRY(require_rank(call, query, HEADED_RANK));
    TRY(require_rank(call, key, HEADED_RANK));
    TRY(require_rank(call, value, HEADED_RANK));
    TRY(require_same_size(call, query, FEATURES, key, FEATURES));
    TRY(require_same_size(call, query, FEATURES, value, FEATURES));
    if (!mask)
        return TINFER_OK;
    REQUIRE(mask->rank == 2 || mask->rank == HEADED_RANK,
            "expected {a} to have rank 2 or 4, but got {}", ARG(mask), mask->rank);
    return require_expandable(
        call, mask,
        DIMS(query->sizes[BATCH], query->sizes[HEADS], query->sizes[LENGTH], key->sizes[LENGTH]));
}

RULE flash_attention(rule_call *call, tensor query, tensor key, tensor value, optional_tensor mask,
                     double dropout)
{
    TRY(require_dim(call, query, LENGTH));
    REQUIRE(dropout == 0, "expected no dropout on CPU, but got {f}", REAL(dropout));
    TRY(check_flash(call, query, key, value, mask));
    TRY(output_like_query(call, query));
    return output_by_position(call, sizes_between(query, 0, FEATURES));
}

RULE flash_attention_backward(rule_call *call, tensor grad, tensor query, tensor key, tensor value,
                              tensor result, tensor normalizers, optional_tensor mask)
{
    const tensor transposed_ones[] = {grad, query, key, value, result, normalizers};

    for (int i = 0; i < 6; i++)
        TRY(require_dim(call, transposed_ones[i], LENGTH));
    TRY(require_dim(call, query, FEATURES));
    TRY(require_rank(call, grad, HEADED_RANK));
    TRY(require_rank(call, result, HEADED_RANK));
    TRY(check_flash(call, query, key, value, mask));
    TRY(ask_device(call, flash_attention_backward, query, key));
    TRY(output_by_position(call, sizes_of(query)));
    TRY(output_by_position(call, sizes_of(key)));
    return output_by_position(call, sizes_of(value));
}

static tinfer_status repeat_heads(rule_call *call, tensor query, tensor *shared)
{
    tinfer_dim heads = size_at(query, -3), own = size_at(*shared, -3);
    draft repeated;

    REQUIRE(must_be_filled(call, own) && must_be_multiple(call, heads, own),
            "expected the {} heads of {a} to divide the query's {}", own, ARG(*shared), heads);
    TRY(begin_draft_like(call, *shared, &repeated));
    repeated.sizes[repeated.rank - 3] = heads;
    TRY(finish_contiguous(call, repeated));
    return take_output(call, shared);
}

/* Gives the weights of the values too, unless `only_result`. */
static tinfer_status attend_by_products(rule_call *call, tensor query, tensor key, tensor value,
                                        optional_tensor mask, double dropout, bool causal,
                                        bool shares_heads, bool only_result)
{
    shape weights, result;

    REQUIRE(!(dropout > 1), "expected dropout_p to be at most 1, but got {f}", REAL(dropout));
    REQUIRE(!causal || !mask, "expected no attn_mask with is_causal");
    TRY(require_dim(call, query, -1));
    TRY(require_dim(call, key, shares_heads ? -3 : -2));
    if (shares_heads) {
        TRY(require_dim(call, query, -3));
        TRY(require_dim(call, value, -3));
        TRY(repeat_heads(call, query, &key));
        TRY(repeat_heads(call, query, &value));
    }
    LET(key_columns, transposed(call, key, -2, -1));
    TRY(matmul_sizes(call, query, key_columns, &weights));
    if (mask)
        TRY(require_expandable(call, mask, shape_sizes(&weights)));
    LET(weighing, output_contiguous(call, shape_sizes(&weights)));
    TRY(matmul_sizes(call, weighing, value, &result));
    TRY(output_contiguous(call, shape_sizes(&result)));
    return only_result ? TINFER_OK : output_same(call, weighing);
}

RULE attention_math(rule_call *call, tensor query, tensor key, tensor value, optional_tensor mask,
                    double dropout, bool causal, bool shares_heads)
{
    return attend_by_products(call, query, key, value, mask, dropout, causal, shares_heads, false);
}

RULE scaled_dot_product_attention(rule_call *call, tensor query, tensor key, tensor value,
                                  optional_tensor mask, double dropout, bool causal,
                                  bool shares_heads)
{
    draft zeros;
    attention_kernel kernel;

    TRY(require_rank_at_least(call, query, 2));
    TRY(require_rank_at_least(call, key, 2));
    TRY(require_rank_at_least(call, value, 2));
    if (UNLIKELY(dim_equal(call, size_at(query, -2), 0) || is_empty(call, value))) {
        TRY(begin_resized_draft(call, query, DIMS(size_at(value, -1)), &zeros));
        return finish_contiguous(call, zeros);
    }
    TRY(ask_device(call, attention,
                   &(attention_call){query, key, value, mask, dropout, shares_heads}, &kernel));
    if (kernel == FLASH_KERNEL) {
        REQUIRE(dropout == 0, "expected dropout_p to be 0 or more, but got {f}", REAL(dropout));
        return output_like_query(call, query);
    }
    return attend_by_products(call, query, key, value, mask, dropout, causal, shares_heads, true);
}

COLD_RULE fused_sdp_choice(rule_call *call, tensor query, tensor key, tensor value,
                           optional_tensor mask, double dropout, bool shares_heads)
{
    attention_kernel kernel;

    TRY(resolve_lazy(call, &query));
    TRY(resolve_lazy(call, &key));
    TRY(resolve_lazy(call, &value));
    TRY(ask_device(call, attention,
                   &(attention_call){query, key, value, mask, dropout, shares_heads}, &kernel));
    return output_value(call, tinfer_int(kernel));
}

#include "rules/linalg/matmul.h"

ALWAYS_INLINE tinfer_status require_bias_fits(rule_call *call, tensor bias, draft product)
{
    int added = product.rank - bias->rank;
    bool fits = added >= 0;

    for (int i = 0; fits && i < bias->rank; i++)
        fits = bias->sizes[i] == product.sizes[added + i];
    return LIKELY(fits) ? TINFER_OK
                        : require_expandable(call, bias, INTS(product.sizes, product.rank));
}

ALWAYS_INLINE tinfer_status product_of_rank(rule_call *call, tensor left, tensor right,
                                            optional_tensor bias, int rank)
{
    draft product;

    TRY(require_rank(call, left, rank));
    TRY(require_rank(call, right, rank));
    if (rank == 3)
        TRY(require_same_size(call, left, 0, right, 0));
    TRY(require_same_size(call, left, rank - 1, right, rank - 2));
    TRY(begin_draft(call, rank, &product));
    for (int i = 0; i < rank - 1; i++)
        product.sizes[i] = left->sizes[i];
    product.sizes[rank - 1] = right->sizes[rank - 1];
    if (bias)
        TRY(require_bias_fits(call, bias, product));
    return finish_contiguous(call, product);
}

SYMBOLIC_RULE matrix_product(rule_call *call, tensor left, tensor right, optional_tensor bias)
{
    return product_of_rank(call, left, right, bias, 2);
}

SYMBOLIC_RULE batched_product(rule_call *call, tensor left, tensor right, optional_tensor bias)
{
    return product_of_rank(call, left, right, bias, 3);
}

tinfer_status matmul_sizes(rule_call *call, tensor left, tensor right, shape *sizes)
{
    TRY(require_rank_at_least(call, left, 1));
    TRY(require_rank_at_least(call, right, 1));
    TRY(require_same_size(call, left, left->rank - 1, right,
                          right->rank > 1 ? right->rank - 2 : 0));
    shape_set(sizes, sizes_between(left, 0, left->rank - 2));
    TRY(broadcast_into(call, sizes, sizes_between(right, 0, right->rank - 2), right));
    if (left->rank > 1)
        shape_push(sizes, size_at(left, -2));
    if (right->rank > 1)
        shape_push(sizes, size_at(right, -1));
    return TINFER_OK;
}

SYMBOLIC_RULE general_product(rule_call *call, tensor left, tensor right)
{
    shape sizes;

    TRY(matmul_sizes(call, left, right, &sizes));
    return output_contiguous(call, shape_sizes(&sizes));
}

SYMBOLIC_RULE linear_layer(rule_call *call, tensor input, tensor weight, optional_tensor bias)
{
    shape sizes;

    TRY(require_rank_at_least(call, input, 1));
    TRY(require_rank_between(call, weight, 1, 2));
    TRY(require_same_size(call, input, input->rank - 1, weight, weight->rank - 1));
    shape_set(&sizes, sizes_between(input, 0, input->rank - 1));
    shape_append(&sizes, sizes_between(weight, 0, weight->rank - 1));
    if (bias)
        TRY(require_expandable(call, bias, shape_sizes(&sizes)));
    return output_contiguous(call, shape_sizes(&sizes));
}

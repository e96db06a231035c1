/* Tensors made from sizes, or in the image of another. */
#include "rules/aten/factory/factory.h"

HOT_RULE new_tensor(rule_call *call, int_list sizes, memory_format format)
{
    REQUIRE(format == NO_FORMAT || !out_argument(call), "memory_format cannot be given with out");
    return output_in_format(call, sizes, format);
}

RULE empty_strided(rule_call *call, int_list sizes, int_list strides)
{
    REQUIRE(sizes.count == strides.count, "expected {} strides, but got {}", sizes.count,
            strides.count);
    for (int i = 0; i < sizes.count; i++)
        if (UNLIKELY(!must_be_at_most(call, 0, strides.items[i])) &&
            (dim_equal(call, sizes.items[i], 1) || dim_equal(call, product_of(call, sizes), 0)))
            return decline(call,
                           "PyTorch keeps the negative stride {}, which addresses nothing, but no "
                           "descriptor can hold it",
                           strides.items[i]);
    return output_strided(call, sizes, strides.items);
}

COLD_RULE empty_permuted(rule_call *call, int_list sizes, int_list outermost_first)
{
    dim_set seen = 0;
    dim_order order;

    REQUIRE(sizes.count == outermost_first.count,
            "expected physical_layout to list {} dims, but got {}", sizes.count,
            outermost_first.count);
    if (sizes.count > MAX_RANK)
        return refuse_draft(call, sizes.count);
    for (int i = 0; i < sizes.count; i++) {
        int64_t dim = outermost_first.items[i];

        REQUIRE(dim >= 0 && dim < sizes.count, "expected a dim in [0, {}], but got {}",
                sizes.count - 1, dim);
        REQUIRE(!(seen & DIM_BIT(dim)), "dim {} is listed more than once", dim);
        seen |= DIM_BIT(dim);
        order[sizes.count - 1 - i] = (uint8_t)dim;
    }
    return output_in_order(call, sizes, order);
}

RULE new_matrix(rule_call *call, tinfer_dim rows, tinfer_dim columns)
{
    return output_contiguous(call, DIMS(rows, columns));
}

HOT_RULE tensor_like(rule_call *call, tensor self, memory_format format)
{
    return output_like(call, self, format);
}

RULE contiguous_like(rule_call *call, tensor self)
{
    return output_contiguous(call, sizes_of(self));
}

RULE contiguous_broadcast(rule_call *call, tensor self, tensor other)
{
    shape joint;

    shape_set(&joint, sizes_of(self));
    TRY(broadcast_into(call, &joint, sizes_of(other), other));
    return output_contiguous(call, shape_sizes(&joint));
}

RULE filled_from_tensor(rule_call *call, tensor self, tensor value)
{
    TRY(require_rank(call, value, 0));
    return output_like(call, self, NO_FORMAT);
}

COLD_RULE shape_as_tensor(rule_call *call, tensor self)
{
    return output_contiguous(call, DIMS(self->rank));
}

/* The batch dims of `self`, then the geometry of `other` on a storage as large as its own. */
COLD_RULE new_zeros_with_same_feature_meta(rule_call *call, tensor self, tensor other,
                                           int64_t batch_rank)
{
    tinfer_dim step =
        dim_div(call, storage_bytes_of(call, other), dim_max(call, item_size(other->dtype), 1));
    draft result;

    if (batch_rank < 0 || batch_rank > self->rank)
        return decline(call,
                       "what the kernel reads for {} batch dims, which {a} lacks, is not known",
                       batch_rank, ARG(self));
    TRY(begin_draft(call, (int)batch_rank + other->rank, &result));
    for (int i = 0; i < other->rank; i++) {
        result.sizes[batch_rank + i] = other->sizes[i];
        result.strides[batch_rank + i] = other->strides[i];
    }
    for (int i = (int)batch_rank - 1; i >= 0; i--) {
        result.sizes[i] = self->sizes[i];
        result.strides[i] = step;
        step = dim_mul(call, step, self->sizes[i]);
    }
    TRY(finish_strided(call, result));
    last_output(call)->tensor.offset = other->offset;
    last_output(call)->tensor.storage_bytes = dim_mul(call, step, item_size(call->dtypes[0]));
    return TINFER_OK;
}

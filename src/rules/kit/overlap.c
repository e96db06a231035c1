#include "rules/kit/overlap.h"

typedef enum overlap { OVERLAP_NONE, OVERLAP_PARTIAL, OVERLAP_FULL } overlap;

static overlap overlap_of(rule_call *call, tensor one, tensor other)
{
    if (!one->storage || one->storage != other->storage || !is_surely_dense(call, one) ||
        !is_surely_dense(call, other))
        return OVERLAP_NONE;

    tinfer_dim begin = dim_mul(call, one->offset, item_size(one->dtype));
    tinfer_dim other_begin = dim_mul(call, other->offset, item_size(other->dtype));
    tinfer_dim end = bytes_spanned(call, one), other_end = bytes_spanned(call, other);

    if (!dim_less(call, dim_max(call, begin, other_begin), dim_min(call, end, other_end)))
        return OVERLAP_NONE;
    return same_sizes(call, DIMS(begin, end), DIMS(other_begin, other_end)) &&
                   same_sizes(call, strides_of(one), strides_of(other))
               ? OVERLAP_FULL
               : OVERLAP_PARTIAL;
}

tinfer_status require_apart(rule_call *call, tensor written, tensor input)
{
    REQUIRE(overlap_of(call, written, input) != OVERLAP_PARTIAL,
            "cannot write to {a}: it overlaps {a} in part, so clone one of them first",
            ARG(written), ARG(input));
    return TINFER_OK;
}

tinfer_status require_disjoint_destination(rule_call *call, tensor input)
{
    any_value given = &call->args[call->op->first_destination];
    tensor result = &last_output(call)->tensor;
    tinfer_tensor written;

    if (given->tag != TINFER_TENSOR || !result->strides || !input->storage ||
        input->storage != given->as.tensor->storage)
        return TINFER_OK;
    written = *given->as.tensor;
    if (!same_sizes(call, sizes_of(&written), sizes_of(result))) {
        written.rank = result->rank;
        written.sizes = result->sizes;
        written.strides = result->strides;
    }
    REQUIRE(overlap_of(call, &written, input) == OVERLAP_NONE,
            "cannot write to {a}: it overlaps {a}, so clone one of them first",
            ARG(given->as.tensor), ARG(input));
    return TINFER_OK;
}

#include "rules/kit/overlap.h"

typedef enum overlap { OVERLAP_NONE, OVERLAP_PARTIAL, OVERLAP_FULL } overlap;

static overlap overlap_of(rule_call *call, tensor one, tensor other)
{
    if (call->symbols || !one->storage || one->storage != other->storage || is_empty(one) ||
        is_empty(other) || !is_dense(call, one) || !is_dense(call, other))
        return OVERLAP_NONE;

    int64_t begin = one->offset * item_size(one->dtype), end = bytes_spanned(call, one);
    int64_t other_begin = other->offset * item_size(other->dtype);
    int64_t other_end = bytes_spanned(call, other);

    if (begin == other_begin && end == other_end)
        return identical_dims(strides_of(one), strides_of(other)) ? OVERLAP_FULL : OVERLAP_PARTIAL;
    return begin < other_end && other_begin < end ? OVERLAP_PARTIAL : OVERLAP_NONE;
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

    if (given->tag != TINFER_TENSOR || !result->strides)
        return TINFER_OK;
    written = *given->as.tensor;
    if (!identical_dims(sizes_of(&written), sizes_of(result))) {
        written.rank = result->rank;
        written.sizes = result->sizes;
        written.strides = result->strides;
    }
    REQUIRE(overlap_of(call, &written, input) == OVERLAP_NONE,
            "cannot write to {a}: it overlaps {a}, so clone one of them first",
            ARG(given->as.tensor), ARG(input));
    return TINFER_OK;
}

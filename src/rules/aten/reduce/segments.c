/* Reductions over consecutive stretches of one dim. */
#include "rules/aten/reduce/reduce.h"

/* The segments of each row of `data` lie along the last dim of `lengths` or `offsets`. */
static tinfer_status require_segments(rule_call *call, tensor data, string_value reduce,
                                      optional_tensor segments, int64_t axis, int *along)
{
    TRY(wrap_dim(call, axis, data->rank, along));
    REQUIRE(segments, "expected lengths or offsets");
    return require_reduction_name(call, reduce);
}

COLD_RULE segment_reduce(rule_call *call, tensor data, string_value reduce, optional_tensor lengths,
                         optional_tensor indices, optional_tensor offsets, int64_t axis,
                         bool unsafe)
{
    optional_tensor segments = offsets ? offsets : lengths;
    shape sizes;
    int along;

    REQUIRE(!indices, "expected indices to be None");
    TRY(require_segments(call, data, reduce, segments, axis, &along));
    TRY(require_rank(call, segments, along + 1));
    TRY(require_rank_at_least(call, data, segments->rank));
    TRY(unchecked(require_same_leading_sizes(call, data, segments, along)));
    if (!offsets && !unsafe)
        TRY(require_filled_dims(call, lengths, EVERY_DIM));
    shape_set(&sizes, sizes_of(data));
    sizes.sizes[segments->rank - 1] = dim_sub(call, size_at(segments, -1), offsets != NULL);
    return output_contiguous(call, shape_sizes(&sizes));
}

/* The kernel takes its dim from the segments' rank, and compares no sizes. */
COLD_RULE segment_reduce_backward(rule_call *call, tensor output, tensor data, string_value reduce,
                                  optional_tensor lengths, optional_tensor offsets, int64_t axis)
{
    optional_tensor segments = offsets ? offsets : lengths;
    int along;

    TRY(require_segments(call, data, reduce, segments, axis, &along));
    TRY(require_dim(call, segments, -1));
    TRY(require_dim(call, output, segments->rank - 1));
    TRY(require_dim(call, data, segments->rank - 1));
    return output_contiguous(call, sizes_of(data));
}

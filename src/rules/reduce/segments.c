/* Reductions over consecutive stretches of one dim. */
#include "rules/reduce/reduce.h"

static tinfer_status require_segment_reduction(rule_call *call, string_value name)
{
    REQUIRE(string_is(name, "sum") || string_is(name, "prod") || string_is(name, "mean") ||
                string_is(name, "max") || string_is(name, "amax") || string_is(name, "min") ||
                string_is(name, "amin"),
            "expected reduce to be sum, prod, mean, amax or amin");
    return TINFER_OK;
}

RULE reduce_segments(rule_call *call, tensor data, string_value reduce, optional_tensor lengths,
                     optional_tensor indices, optional_tensor offsets, int64_t axis)
{
    optional_tensor segments = offsets ? offsets : lengths;
    shape sizes;
    int along;

    TRY(wrap_dim(call, axis, data->rank, &along));
    REQUIRE(!indices, "expected indices to be None");
    REQUIRE(segments, "expected lengths or offsets");
    TRY(require_segment_reduction(call, reduce));
    TRY(require_rank(call, segments, along + 1));
    TRY(require_rank_at_least(call, data, segments->rank));
    shape_set(&sizes, sizes_of(data));
    sizes.sizes[along] = segments->sizes[along] - (offsets != NULL);
    return output_contiguous(call, shape_sizes(&sizes));
}

RULE reduce_segments_backward(rule_call *call, tensor data, string_value reduce,
                              optional_tensor lengths, optional_tensor offsets)
{
    REQUIRE(lengths || offsets, "expected lengths or offsets");
    TRY(require_segment_reduction(call, reduce));
    return output_contiguous(call, sizes_of(data));
}

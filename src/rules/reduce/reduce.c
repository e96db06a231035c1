#include "rules/reduce/reduce.h"

HOT_RULE reduce_dims(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    dim_set reduced;

    TRY(reduced_dims(call, self, dims, &reduced));
    return output_reduced(call, self, reduced, keepdim);
}

SYMBOLIC_RULE reduce_listed_dims(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    if (dims.given && !dims.count)
        return output_contiguous(call, sizes_of(self));
    return reduce_dims(call, self, dims, keepdim);
}

ALWAYS_INLINE tinfer_status output_reduced_if_filled(rule_call *call, tensor self, int_list dims,
                                                     bool keepdim)
{
    dim_set reduced;

    TRY(reduced_dims(call, self, dims, &reduced));
    TRY(require_filled_dims(call, self, reduced));
    return output_reduced(call, self, reduced, keepdim);
}

SYMBOLIC_RULE reduce_filled_dims(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    return output_reduced_if_filled(call, self, dims, keepdim);
}

HOT_RULE reduce_filled_dims_twice(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    TRY(output_reduced_if_filled(call, self, dims, keepdim));
    return output_twin(call);
}

SYMBOLIC_RULE reduce_dims_twice(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    TRY(reduce_dims(call, self, dims, keepdim));
    return output_twin(call);
}

/* The kernel adds back the maxima, which an empty list of dims fails to squeeze. */
SYMBOLIC_RULE reduce_log_sum_exp(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    REQUIRE(dims.count || keepdim || !self->rank || is_empty(self),
            "expected at least one dim to reduce");
    return reduce_dims(call, self, dims, keepdim);
}

RULE reduce_to_hash(rule_call *call, tensor self, int_list dims, bool keepdim, int64_t mode)
{
    REQUIRE(mode == 0, "expected mode 0, but got {}", mode);
    return reduce_filled_dims(call, self, dims, keepdim);
}

RULE matrix_trace(rule_call *call, tensor self)
{
    TRY(require_rank(call, self, 2));
    return output_contiguous(call, NO_DIMS);
}

RULE matrix_trace_backward(rule_call *call, tensor grad, int_list sizes)
{
    REQUIRE(sizes.count == 2, "expected the 2 sizes of a matrix, but got {}", sizes.count);
    TRY(require_rank(call, grad, 0));
    return output_contiguous(call, sizes);
}

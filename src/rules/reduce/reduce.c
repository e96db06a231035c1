#include "rules/reduce/reduce.h"

SYMBOLIC_RULE reduce_dims(rule_call *call, tensor self, int_list dims, bool keepdim)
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

SYMBOLIC_RULE reduce_filled_dims_twice(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    TRY(output_reduced_if_filled(call, self, dims, keepdim));
    return output_twin(call);
}

SYMBOLIC_RULE scan_dim(rule_call *call, tensor self, int64_t dim)
{
    int along;

    TRY(wrap_dim(call, dim, self->rank, &along));
    return output_reduced(call, self, 0, true);
}

SYMBOLIC_RULE top_elements(rule_call *call, tensor self, tinfer_dim k, int64_t dim)
{
    draft values;
    int along;

    TRY(wrap_dim(call, dim, self->rank, &along));
    REQUIRE(must_be_at_most(call, 0, k) && must_be_at_most(call, k, size_along(self, along)),
            "expected k in [0, {}], but got {}", size_along(self, along), k);
    TRY(begin_draft(call, self->rank, &values));
    for (int i = 0; i < values.rank; i++)
        values.sizes[i] = i == along ? k : self->sizes[i];
    TRY(finish_contiguous(call, values));
    return output_twin(call);
}

/* Reductions over some of a tensor's dims. Their results are contiguous whatever the input is. */
#ifndef TINFER_RULES_ATEN_REDUCE_REDUCE_H
#define TINFER_RULES_ATEN_REDUCE_REDUCE_H

#include "rules/kit/rule.h"

/* `self` without `dims`, or with size 1 in them. Bits past its rank are ignored. */
tinfer_status output_reduced(rule_call *call, tensor self, dim_set dims, bool keepdim);

/* As most reductions read their list: None and [] both mean every dim. */
ALWAYS_INLINE tinfer_status reduced_dims(rule_call *call, tensor self, int_list dims,
                                         dim_set *reduced)
{
    *reduced = EVERY_DIM;
    if (LIKELY(dims.count == 1)) {
        int dim;

        TRY(wrap_dim(call, dims.items[0], self->rank, &dim));
        *reduced = DIM_BIT(dim);
        return TINFER_OK;
    }
    return dims.count ? wrap_dims(call, dims, self->rank, reduced) : TINFER_OK;
}

/* The `reduce` argument of scatter_reduce and segment_reduce. */
static inline tinfer_status require_reduction_name(rule_call *call, string_value name)
{
    REQUIRE(string_is(name, "sum") || string_is(name, "prod") || string_is(name, "mean") ||
                string_is(name, "amax") || string_is(name, "amin") || string_is(name, "max") ||
                string_is(name, "min"),
            "expected reduce to be \"sum\", \"prod\", \"mean\", \"amax\" or \"amin\"");
    return TINFER_OK;
}

/* sum, mean: None and [] reduce every dim. */
HOT_RULE reduce_dims(rule_call *call, tensor self, int_list dims, bool keepdim);

/* all, any: None reduces every dim, and [] none. */
RULE reduce_listed_dims(rule_call *call, tensor self, int_list dims, bool keepdim);

/* amax, argmax: as reduce_dims, but no reduced dim may be empty. */
HOT_RULE reduce_filled_dims(rule_call *call, tensor self, int_list dims, bool keepdim);

/* max.dim, aminmax: the same, twice. */
HOT_RULE reduce_filled_dims_twice(rule_call *call, tensor self, int_list dims, bool keepdim);

/* cumsum */
HOT_RULE scan_dim(rule_call *call, tensor self, int64_t dim);

/* topk: values and indices. */
HOT_RULE topk(rule_call *call, tensor self, tinfer_dim k, int64_t dim);

#endif

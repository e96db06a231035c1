/* The views and joins that other families compose. Each is the operator that its comment names,
 * with that operator's checks: a dim may be negative, and a size of a reshape may be -1. */
#ifndef TINFER_RULES_ATEN_VIEW_VIEW_H
#define TINFER_RULES_ATEN_VIEW_VIEW_H

#include "rules/kit/rule.h"

/* alias, conj, as_strided */
HOT_RULE aliased(rule_call *call, tensor self);
HOT_RULE conjugated(rule_call *call, tensor self);
RULE restrided(rule_call *call, tensor self, int_list sizes, int_list strides, optional_int offset);

/* view, reshape, flatten, unflatten, contiguous, ravel */
HOT_RULE viewed(rule_call *call, tensor self, int_list sizes);
HOT_RULE reshaped(rule_call *call, tensor self, int_list sizes);
RULE flattened(rule_call *call, tensor self, int64_t start_dim, int64_t end_dim);
RULE unflattened(rule_call *call, tensor self, int64_t dim, int_list sizes);
RULE made_contiguous(rule_call *call, tensor self, memory_format format);
RULE raveled(rule_call *call, tensor self);

/* transpose, t, permute, movedim, diagonal */
HOT_RULE transposed(rule_call *call, tensor self, int64_t dim0, int64_t dim1);
HOT_RULE matrix_transposed(rule_call *call, tensor self);
HOT_RULE permuted(rule_call *call, tensor self, int_list dims);
RULE movedim(rule_call *call, tensor self, int_list source, int_list destination);
HOT_RULE diagonal_of(rule_call *call, tensor self, int64_t offset, int64_t dim1, int64_t dim2);

/* expand, squeeze (NO_LIST for every dim), unsqueeze, atleast_1d and its like */
HOT_RULE expanded(rule_call *call, tensor self, int_list sizes);
HOT_RULE squeezed(rule_call *call, tensor self, int_list dims);
HOT_RULE unsqueezed(rule_call *call, tensor self, int64_t dim);
RULE atleast_nd(rule_call *call, tensor self, int64_t rank);

/* As operators broadcast their operands: one that has these sizes stays itself. */
static inline tinfer_status broadcast_to_sizes(rule_call *call, tensor self, int_list sizes)
{
    return same_sizes(call, sizes_of(self), sizes) ? output_same(call, self)
                                                   : expanded(call, self, sizes);
}

/* select, slice, narrow, unfold */
HOT_RULE selected(rule_call *call, tensor self, int64_t dim, tinfer_dim index);
HOT_RULE sliced(rule_call *call, tensor self, int64_t dim, optional_int start, optional_int end,
                tinfer_dim step);
HOT_RULE narrowed(rule_call *call, tensor self, int64_t dim, tinfer_dim start, tinfer_dim length);
RULE unfolded(rule_call *call, tensor self, int64_t dim, int64_t size, int64_t step);

/* chunk */
RULE split_in_chunks(rule_call *call, tensor self, int64_t chunks, int64_t dim);

/* cat, stack, roll */
HOT_RULE concatenated(rule_call *call, tensor_list tensors, int64_t dim);
RULE stacked(rule_call *call, tensor_list tensors, int64_t dim);
RULE rolled(rule_call *call, tensor self, int_list shifts, int_list dims);

/* Copies `wanted` to `sizes`, with its one -1 replaced so that they hold `elements`. */
tinfer_status infer_sizes(rule_call *call, int_list wanted, tinfer_dim elements, tinfer_dim *sizes);

/* A bound of a Python slice, counted from the start and clamped to [0, size]. */
static inline tinfer_dim slice_bound(rule_call *call, tinfer_dim bound, tinfer_dim size)
{
    if (bound == 0 || bound == INT64_MAX)
        return bound ? size : 0;
    return dim_less(call, bound, 0) ? dim_max(call, dim_add(call, bound, size), 0)
                                    : dim_min(call, bound, size);
}

/* The length of range(first, last, step), for a positive step and a `last` that is not negative. */
static inline tinfer_dim slice_length(rule_call *call, tinfer_dim first, tinfer_dim last,
                                      tinfer_dim step)
{
    tinfer_dim span = first == 0 ? last : dim_max(call, dim_sub(call, last, first), 0);

    return step == 1 || span == 0 ? span : dim_ceil_div(call, span, step);
}

#endif

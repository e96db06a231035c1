/* What the indexing families share. */
#ifndef TINFER_RULES_ATEN_INDEX_INDEX_H
#define TINFER_RULES_ATEN_INDEX_INDEX_H

#include "rules/aten/view/contents.h"
#include "rules/kit/overlap.h"

/* Whether an index is in range depends on contents, but none is in the range of an empty dim. */
static inline tinfer_status require_indexable(rule_call *call, tensor self, int dim, tensor index)
{
    REQUIRE(must_be_filled_for(call, size_along(self, dim), index),
            "every index is out of range for size 0 of {a} at dim {}", ARG(self), dim);
    return TINFER_OK;
}

/* The sizes of `self`, but `size` at a wrapped dim. That size may be unknown. */
ALWAYS_INLINE tinfer_status output_resized_along(rule_call *call, tensor self, int dim,
                                                 tinfer_dim size)
{
    draft result;

    TRY(begin_draft(call, self->rank, &result));
    for (int i = 0; i < self->rank; i++)
        result.sizes[i] = i == dim ? size : self->sizes[i];
    if (UNLIKELY(size == TINFER_DIM_UNKNOWN))
        return output_data_dependent(call, INTS(result.sizes, result.rank));
    return finish_contiguous(call, result);
}

/* For a kernel that copies `self` to its destination, and then writes `source` where `index` says.
 */
static inline tinfer_status require_safe_to_write(rule_call *call, tensor self, tensor index,
                                                  optional_tensor source)
{
    TRY(require_out_apart(call, 0, self));
    TRY(require_disjoint(call, index));
    return require_disjoint(call, source);
}

/* scatter; without a `source`, of one number. */
RULE scattered(rule_call *call, tensor self, int64_t dim, tensor index, optional_tensor source);

#endif

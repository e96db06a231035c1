/* An index for each element: gather, scatter, take and put. A scalar counts as a vector of one. */
#include "rules/aten/index/index.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/reduce/reduce.h"
#include "rules/aten/view/view.h"

static int rank_or_one(tensor self)
{
    return self->rank ? self->rank : 1;
}

/* `free_dim` is the dim that is indexed, or -1. */
ALWAYS_INLINE tinfer_status require_within(rule_call *call, tensor index, tensor whole,
                                           int free_dim)
{
    REQUIRE(rank_or_one(index) == rank_or_one(whole),
            "expected {a} to have the rank of {a}, {}, but got {}", ARG(index), ARG(whole),
            whole->rank, index->rank);
    for (int i = 0; i < index->rank; i++)
        REQUIRE(i == free_dim || must_be_at_most(call, index->sizes[i], size_along(whole, i)),
                "expected size {} of {a} at dim {} to be at most size {} of {a}", index->sizes[i],
                ARG(index), i, size_along(whole, i), ARG(whole));
    return require_indexable(call, whole, free_dim < 0 ? 0 : free_dim, index);
}

/* An empty index passes whatever its rank and sizes. */
ALWAYS_INLINE tinfer_status require_element_index(rule_call *call, tensor self, int64_t dim,
                                                  tensor index)
{
    int axis;

    TRY(wrap_dim(call, dim, self->rank, &axis));
    return is_surely_empty(index) ? TINFER_OK : require_within(call, index, self, axis);
}

HOT_RULE gathered(rule_call *call, tensor self, int64_t dim, tensor index)
{
    draft result;

    TRY(require_element_index(call, self, dim, index));
    TRY(begin_draft(call, index->rank, &result));
    TRY(finish_dense(call, result, index->sizes, NULL));
    TRY(require_disjoint(call, self));
    return require_out_apart(call, 0, index);
}

/* The kernel compares sizes before ranks, until one is too large or `source` has no more. */
static tinfer_status require_source(rule_call *call, tensor index, tensor source)
{
    bool fits = source->rank && source->rank < index->rank;

    for (int i = 0; fits && i < source->rank; i++)
        fits = !dim_less(call, source->sizes[i], index->sizes[i]);
    return raising(call, fits ? TINFER_INDEX_ERROR : TINFER_RUNTIME_ERROR,
                   require_within(call, index, source, -1));
}

RULE scattered(rule_call *call, tensor self, int64_t dim, tensor index, optional_tensor source)
{
    TRY(require_element_index(call, self, dim, index));
    if (source && !is_surely_empty(index))
        TRY(require_source(call, index, source));
    TRY(output_contiguous(call, sizes_of(self)));
    return require_safe_to_write(call, self, index, source);
}

RULE scattered_by_operator(rule_call *call, tensor self, int64_t dim, tensor index,
                           optional_tensor source, string_value reduce)
{
    REQUIRE(string_is(reduce, "add") || string_is(reduce, "multiply"),
            "expected reduce to be \"add\" or \"multiply\"");
    return scattered(call, self, dim, index, source);
}

RULE scatter_reduced(rule_call *call, tensor self, int64_t dim, tensor index, tensor source,
                     string_value reduce)
{
    TRY(require_reduction_name(call, reduce));
    return scattered(call, self, dim, index, source);
}

RULE gather_backward(rule_call *call, tensor gradient, tensor self, int64_t dim, tensor index,
                     bool sparse)
{
    if (sparse)
        return decline(call, "only strided results have rules, and this one is sparse");
    return scattered(call, self, dim, index, gradient);
}

static tinfer_status broadcast_beside(rule_call *call, tensor self, tensor other, int axis)
{
    shape sizes;

    shape_set(&sizes, sizes_of(other));
    sizes.sizes[axis] = self->sizes[axis];
    TRY(broadcast_into(call, &sizes, sizes_of(self), self));
    return expanded(call, self, shape_sizes(&sizes));
}

RULE take_along_dim(rule_call *call, tensor self, tensor indices, optional_int dim)
{
    int axis;

    if (!dim.given) {
        LET(elements, viewed(call, self, DIMS(-1)));
        LET(places, viewed(call, indices, DIMS(-1)));
        return gathered(call, elements, 0, places);
    }
    REQUIRE(indices->dtype == TINFER_I64, "expected {a} to be i64 along a dim, but got {t}",
            ARG(indices), indices->dtype);
    TRY(require_rank(call, indices, self->rank));
    TRY(wrap_real_dim(call, self, dim.value, &axis));
    LET(elements, broadcast_beside(call, self, indices, axis));
    LET(places, broadcast_beside(call, indices, self, axis));
    /* The kernel wraps negative indices into a new tensor. */
    LET(wrapped, output_contiguous(call, sizes_of(places)));
    return gathered(call, elements, axis, wrapped);
}

static tinfer_status require_flat_index(rule_call *call, tensor self, tensor index)
{
    REQUIRE_AS(INDEX_ERROR, must_be_filled_for(call, element_count(call, self), index),
               "every index is out of range for the empty {a}", ARG(self));
    return TINFER_OK;
}

/* A destination that is resized takes the layout of the index. */
RULE taken_flat(rule_call *call, tensor self, tensor index)
{
    TRY(require_flat_index(call, self, index));
    TRY(call->op->form == FORM_OUT ? unary(call, index) : output_contiguous(call, sizes_of(index)));
    TRY(require_disjoint(call, index));
    return require_disjoint(call, self);
}

RULE put_flat(rule_call *call, tensor self, tensor index, tensor source)
{
    tinfer_dim wanted = element_count(call, index), given = element_count(call, source);

    TRY(require_flat_index(call, self, index));
    REQUIRE_AS(INDEX_ERROR, must_equal(call, wanted, given),
               "expected {a} to have {} elements, one for each index, but got {}", ARG(source),
               wanted, given);
    TRY(output_like(call, self, NO_FORMAT));
    return call->op->form == FORM_IN_PLACE ? require_safe_to_write(call, self, index, source)
                                           : TINFER_OK;
}

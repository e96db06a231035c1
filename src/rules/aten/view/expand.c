/* Views that add, drop or stretch dims of size 1. */
#include "rules/aten/view/geometry.h"

static __attribute__((noinline)) tinfer_status expand_generally(rule_call *call, tensor self,
                                                                int_list sizes, tinfer_dim *filled)
{
    draft result = {filled, filled + sizes.count, sizes.count};

    for (int i = sizes.count - 1, own = self->rank - 1; i >= 0; i--, own--) {
        tinfer_dim size = sizes.items[i];

        if (own >= 0 && (size == -1 || size == self->sizes[own])) {
            copy_dim(result, i, self, own);
        } else if (own >= 0 && self->sizes[own] != 1) {
            REQUIRE(must_be_at_most(call, 0, size) && must_stretch_to(call, self->sizes[own], size),
                    "cannot expand size {} of {a} at dim {} to {}", self->sizes[own], ARG(self),
                    own, size);
            if (known_one(call, self->sizes[own]) && !known_one(call, size))
                set_dim(result, i, size, 0);
            else
                set_dim(result, i, is_number(size) ? size : self->sizes[own], self->strides[own]);
        } else if (size == 1 && self->rank) {
            set_dim(result, i, 1, dim_mul(call, result.sizes[i + 1], result.strides[i + 1]));
        } else {
            REQUIRE(must_be_at_most(call, 0, size), "cannot expand dim {} to the size {}", i, size);
            set_dim(result, i, size, 0);
        }
    }
    check_element_count(call, result);
    return finish_view(call, result, self, self->offset);
}

/* The common case: positive sizes, and no new dim of size 1. */
ALWAYS_INLINE bool expand_plainly(tensor self, int_list sizes, draft result)
{
    ptrdiff_t i = sizes.count;
    tinfer_dim elements = 1;

    for (ptrdiff_t own = self->rank; own--;) {
        tinfer_dim size = sizes.items[--i], stride = self->strides[own];

        if (size != self->sizes[own]) {
            if (UNLIKELY(self->sizes[own] != 1))
                return false;
            stride = 0;
        }
        if (UNLIKELY(size <= 0 || __builtin_mul_overflow(elements, size, &elements)))
            return false;
        set_dim(result, i, size, stride);
    }
    while (i--) {
        if (sizes.items[i] <= 1 || __builtin_mul_overflow(elements, sizes.items[i], &elements))
            return false;
        set_dim(result, i, sizes.items[i], 0);
    }
    return true;
}

HOT_RULE expanded(rule_call *call, tensor self, int_list sizes)
{
    draft result;

    REQUIRE(sizes.count >= self->rank, "expected at least {} sizes, the rank of {a}, but got {}",
            self->rank, ARG(self), sizes.count);
    TRY(begin_draft(call, sizes.count, &result));
    if (LIKELY(expand_plainly(self, sizes, result)))
        return finish_view(call, result, self, self->offset);
    return expand_generally(call, self, sizes, result.sizes);
}

RULE expand_as(rule_call *call, tensor self, tensor other)
{
    return expanded(call, self, sizes_of(other));
}

HOT_RULE squeezed(rule_call *call, tensor self, int_list dims)
{
    dim_set asked = EVERY_DIM;
    draft result;

    if (dims.given)
        TRY(wrap_dims(call, dims, self->rank, &asked));
    TRY(begin_draft(call, self->rank, &result));
    result.rank = 0;
    for (int i = 0; i < self->rank; i++)
        if (!(asked & DIM_BIT(i)) || !dim_equal(call, self->sizes[i], 1))
            copy_dim(result, result.rank++, self, i);
    return finish_view(call, result, self, self->offset);
}

HOT_RULE unsqueezed(rule_call *call, tensor self, int64_t dim)
{
    draft result;
    int axis;

    TRY(wrap_dim(call, dim, self->rank + 1, &axis));
    TRY(begin_draft(call, self->rank + 1, &result));
    FOR_ANY_ORDER(i, self->rank, copy_dim(result, i + (i >= axis), self, i));
    set_dim(result, axis, 1,
            axis < self->rank ? dim_mul(call, self->sizes[axis], self->strides[axis]) : 1);
    return finish_view(call, result, self, self->offset);
}

RULE broadcast_tensors(rule_call *call, tensor_list tensors)
{
    shape sizes;

    TRY(require_output_count(call, tensors.count));
    sizes.rank = 0;
    for (int i = 0; i < tensors.count; i++)
        TRY(broadcast_into(call, &sizes, sizes_of(tensor_at(tensors, i)), tensor_at(tensors, i)));
    for (int i = 0; i < tensors.count; i++)
        TRY(broadcast_to_sizes(call, tensor_at(tensors, i), shape_sizes(&sizes)));
    return TINFER_OK;
}

/* The inverse of expand. */
RULE sum_to_size(rule_call *call, tensor self, int_list sizes)
{
    int dropped = self->rank - sizes.count;

    TRY(require_rank_at_least(call, self, sizes.count));
    for (int i = 0; i < sizes.count; i++)
        REQUIRE(must_stretch_to(call, sizes.items[i], self->sizes[dropped + i]),
                "expected {a} to have size {} at dim {}, but got {}", ARG(self), sizes.items[i],
                dropped + i, self->sizes[dropped + i]);
    if (self->rank && same_sizes(call, sizes_of(self), sizes)) {
        TRY(decline_other_dtype(call, 0, self->dtype));
        return output_same(call, self);
    }
    return output_contiguous(call, sizes);
}

/* As NumPy, which adds the first dim in front and the third one behind. */
RULE atleast_nd(rule_call *call, tensor self, int64_t rank)
{
    if (self->rank >= rank)
        return output_same(call, self);
    while (self->rank + 1 < rank) {
        TRY(unsqueezed(call, self, self->rank == 2 ? -1 : 0));
        TRY(take_output(call, &self));
    }
    return unsqueezed(call, self, self->rank == 2 ? -1 : 0);
}

RULE atleast_nd_each(rule_call *call, tensor_list tensors, int64_t rank)
{
    TRY(require_output_count(call, tensors.count));
    for (int i = 0; i < tensors.count; i++)
        TRY(atleast_nd(call, tensor_at(tensors, i), rank));
    return TINFER_OK;
}

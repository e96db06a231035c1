/* Views that read the same memory in another way: conjugated, negated, or as another dtype. */
#include "rules/aten/view/geometry.h"

HOT_RULE aliased(rule_call *call, tensor self)
{
    draft result;

    TRY(draft_from(call, self, 0, &result));
    return finish_view(call, result, self, self->offset);
}

RULE unpack_dual(rule_call *call, tensor dual)
{
    TRY(aliased(call, dual));
    return output_undefined(call);
}

HOT_RULE conjugated(rule_call *call, tensor self)
{
    if (!is_complex(self->dtype))
        return output_same(call, self);
    TRY(aliased(call, self));
    last_output(call)->tensor.flags ^= TINFER_TENSOR_CONJUGATE;
    return TINFER_OK;
}

RULE neg_view(rule_call *call, tensor self)
{
    TRY(aliased(call, self));
    last_output(call)->tensor.flags ^= TINFER_TENSOR_NEGATIVE;
    return TINFER_OK;
}

/* The first `rank` dims and the offset, counted in elements that are `ratio` times as small. */
static tinfer_status finish_finer(rule_call *call, draft result, tensor self, int rank,
                                  int64_t ratio)
{
    for (int i = 0; i < rank; i++)
        result.strides[i] = dim_mul(call, result.strides[i], ratio);
    check_element_count(call, result);
    return finish_view(call, result, self, dim_mul(call, self->offset, ratio));
}

static tinfer_status finish_coarser(rule_call *call, draft result, tensor self, int64_t ratio,
                                    bool size_one_is_free)
{
    REQUIRE(must_be_multiple(call, self->offset, ratio),
            "expected the offset of {a} to be a multiple of {}, but got {}", ARG(self), ratio,
            self->offset);
    for (int i = 0; i < self->rank - 1; i++) {
        REQUIRE((size_one_is_free && self->sizes[i] == 1) ||
                    must_be_multiple(call, self->strides[i], ratio),
                "expected the stride of {a} at dim {} to be a multiple of {}, but got {}",
                ARG(self), i, ratio, self->strides[i]);
        result.strides[i] = dim_div(call, self->strides[i], ratio);
    }
    return finish_view(call, result, self, dim_div(call, self->offset, ratio));
}

static tinfer_status require_unit_last_stride(rule_call *call, tensor self)
{
    TRY(require_rank_at_least(call, self, 1));
    REQUIRE(must_equal(call, self->strides[self->rank - 1], 1),
            "expected {a} to have stride 1 at its last dim, but got {}", ARG(self),
            self->strides[self->rank - 1]);
    return TINFER_OK;
}

RULE viewed_as_dtype(rule_call *call, tensor self, tinfer_dtype dtype)
{
    int64_t old_size = item_size(self->dtype), new_size = item_size(dtype), ratio;
    int last = self->rank - 1;
    draft result;

    TRY(resolve_for_copy(call, &self));
    REQUIRE(!(self->flags & LAZY_FLAGS),
            "cannot view {a} as another dtype while it is lazily conjugated or negated", ARG(self));
    if (old_size == new_size)
        return aliased(call, self);
    TRY(require_unit_last_stride(call, self));
    TRY(draft_from(call, self, 0, &result));
    if (old_size > new_size) {
        ratio = dim_div(call, old_size, new_size);
        result.sizes[last] = dim_mul(call, self->sizes[last], ratio);
        return finish_finer(call, result, self, last, ratio);
    }
    ratio = dim_div(call, new_size, old_size);
    REQUIRE(must_be_multiple(call, self->sizes[last], ratio),
            "expected the last size of {a} to be a multiple of {} to view it as {t}, but got {}",
            ARG(self), ratio, dtype, self->sizes[last]);
    result.sizes[last] = dim_div(call, self->sizes[last], ratio);
    return finish_coarser(call, result, self, ratio, false);
}

RULE view_as_real(rule_call *call, tensor self)
{
    draft result;

    TRY(resolve_for_copy(call, &self));
    REQUIRE(!(self->flags & TINFER_TENSOR_CONJUGATE),
            "cannot view {a} as real while it is lazily conjugated", ARG(self));
    TRY(draft_from(call, self, 1, &result));
    set_dim(result, self->rank, 2, 1);
    return finish_finer(call, result, self, self->rank, 2);
}

RULE view_as_complex(rule_call *call, tensor self)
{
    draft result;

    TRY(require_unit_last_stride(call, self));
    TRY(require_size(call, self, self->rank - 1, 2));
    TRY(draft_from(call, self, 0, &result));
    result.rank--;
    return finish_coarser(call, result, self, 2, true);
}

HOT_RULE complex_part(rule_call *call, tensor self, bool imaginary)
{
    tinfer_tensor *part;
    draft result;

    if (!is_complex(self->dtype))
        return output_same(call, self);
    TRY(draft_from(call, self, 0, &result));
    TRY(finish_finer(call, result, self, self->rank, 2));
    part = &last_output(call)->tensor;
    part->offset = dim_add(call, part->offset, imaginary);
    if (part->flags & TINFER_TENSOR_CONJUGATE)
        part->flags ^= TINFER_TENSOR_CONJUGATE | (imaginary ? TINFER_TENSOR_NEGATIVE : 0);
    return TINFER_OK;
}

/* Operators that return no tensor: they give the value itself where metadata fixes it. */
#include "rules/kit/rule.h"
#include "types/result_type.h"

static tinfer_status output_dim(rule_call *call, tinfer_dim dim)
{
    return output_value(call, is_number(dim) ? tinfer_int(dim) : tinfer_symint(dim));
}

static tinfer_status output_bool(rule_call *call, bool truth)
{
    return output_value(call, tinfer_bool(truth));
}

static tinfer_status output_dim_among(rule_call *call, tensor self, const tinfer_dim *dims,
                                      int64_t dim)
{
    int wrapped;

    TRY(wrap_real_dim(call, self, dim, &wrapped));
    return output_dim(call, dims[wrapped]);
}

RULE size_value(rule_call *call, tensor self, int64_t dim)
{
    return output_dim_among(call, self, self->sizes, dim);
}

RULE stride_value(rule_call *call, tensor self, int64_t dim)
{
    return output_dim_among(call, self, self->strides, dim);
}

RULE storage_offset(rule_call *call, tensor self)
{
    return output_dim(call, self->offset);
}

RULE rank_value(rule_call *call, tensor self)
{
    return output_dim(call, self->rank);
}

RULE numel(rule_call *call, tensor self)
{
    return output_dim(call, element_count(call, self));
}

RULE get_device(rule_call *call, tensor self)
{
    return output_dim(call, self->device.index_plus_one - 1);
}

RULE constant_value(rule_call *call, any_value value)
{
    return output_value(call, *value);
}

/* Values that hang on contents, on autograd's state, or on how PyTorch was built. */
RULE unknown_values(rule_call *call)
{
    for (int i = 0; i < call->op->return_count; i++)
        TRY(output_unknown_value(call));
    return TINFER_OK;
}

RULE only_element(rule_call *call, tensor self)
{
    TRY(require_one_element(call, self));
    return unknown_values(call);
}

RULE first_element(rule_call *call, tensor self)
{
    REQUIRE(must_have_elements(call, self), "expected {a} to have an element", ARG(self));
    return unknown_values(call);
}

COLD_RULE equal_value(rule_call *call, tensor self, tensor other)
{
    bool same = same_sizes(call, sizes_of(self), sizes_of(other));

    return same && !is_surely_empty(self) ? output_unknown_value(call) : output_bool(call, same);
}

COLD_RULE is_same_size(rule_call *call, tensor self, tensor other)
{
    return output_bool(call, same_sizes(call, sizes_of(self), sizes_of(other)));
}

COLD_RULE is_set_to(rule_call *call, tensor self, tensor other)
{
    bool same_storage = self == other || (self->storage && self->storage == other->storage);

    return output_bool(call, same_storage && dim_equal(call, self->offset, other->offset) &&
                                 same_sizes(call, sizes_of(self), sizes_of(other)) &&
                                 same_sizes(call, strides_of(self), strides_of(other)));
}

COLD_RULE has_same_storage_numel(rule_call *call, tensor self, tensor other)
{
    return output_bool(
        call, dim_equal(call, dim_div(call, storage_bytes_of(call, self), item_size(self->dtype)),
                        dim_div(call, storage_bytes_of(call, other), item_size(other->dtype))));
}

RULE is_contiguous_value(rule_call *call, tensor self, memory_format format)
{
    return output_bool(call, is_contiguous_in(call, self, format));
}

/* The result is an at::MemOverlap. */
COLD_RULE debug_has_internal_overlap(rule_call *call, tensor self)
{
    enum { NO_OVERLAP, OVERLAPS, TOO_HARD };
    bool has_gaps = false;

    LET(dense, output_like(call, self, NO_FORMAT));
    for (int i = 0; i < self->rank; i++)
        has_gaps = has_gaps || breaks_run(call, self, i, dense->strides[i]);
    if (is_expanded(call, self))
        return output_dim(call, OVERLAPS);
    return output_dim(call, has_gaps && !is_empty(call, self) ? TOO_HARD : NO_OVERLAP);
}

RULE is_conj(rule_call *call, tensor self)
{
    return output_bool(call, self->flags & TINFER_TENSOR_CONJUGATE);
}

RULE is_neg(rule_call *call, tensor self)
{
    return output_bool(call, self->flags & TINFER_TENSOR_NEGATIVE);
}

RULE is_floating_point(rule_call *call, tensor self)
{
    return output_bool(call, is_floating(self->dtype));
}

RULE is_complex_value(rule_call *call, tensor self)
{
    return output_bool(call, is_complex(self->dtype));
}

RULE is_signed(rule_call *call, tensor self)
{
    return output_bool(call, tinfer_dtype_is(self->dtype, TINFER_CLASS_SIGNED));
}

COLD_RULE can_cast_value(rule_call *call, tinfer_dtype from, tinfer_dtype to)
{
    return output_bool(call, can_cast(from, to));
}

static tinfer_status output_promoted(rule_call *call, tinfer_dtype promoted)
{
    REQUIRE(promoted, "these dtypes cannot be promoted to a common one");
    return output_value(call, tinfer_dtype_value(promoted));
}

COLD_RULE promote_types_value(rule_call *call, tinfer_dtype left, tinfer_dtype right)
{
    return output_promoted(call, promote_types(left, right));
}

RULE result_type_value(rule_call *call, any_value left, any_value right)
{
    return output_promoted(
        call, tinfer_result_type((const tinfer_value[]){*left, *right}, 2, call->default_dtype));
}

/* Views of a part of a tensor. */
#include "rules/aten/view/contents.h"
#include "rules/aten/view/geometry.h"

HOT_RULE selected(rule_call *call, tensor self, int64_t dim, tinfer_dim index)
{
    tinfer_dim size, place;
    draft result;
    int axis;

    TRY(wrap_real_dim(call, self, dim, &axis));
    size = self->sizes[axis];
    place = dim_less(call, index, 0) ? dim_add(call, index, size) : index;
    REQUIRE_AS(
        INDEX_ERROR,
        must_be_at_most(call, 0, place) && must_be_at_most(call, place, dim_sub(call, size, 1)),
        "index {} is out of range for size {} of {a} at dim {}", index, size, ARG(self), axis);
    TRY(begin_draft(call, self->rank - 1, &result));
    for (int i = 0; i < result.rank; i++)
        copy_dim(result, i, self, i + (i >= axis));
    return finish_view(call, result, self, offset_at(call, self, axis, place));
}

HOT_RULE sliced(rule_call *call, tensor self, int64_t dim, optional_int start, optional_int end,
                tinfer_dim step)
{
    tinfer_dim first, last;
    draft result;
    int axis;

    TRY(wrap_real_dim(call, self, dim, &axis));
    REQUIRE(must_be_at_most(call, 1, step), "expected a positive step, but got {}", step);
    first = slice_bound(call, start.given ? start.value : 0, self->sizes[axis]);
    last = slice_bound(call, end.given ? end.value : INT64_MAX, self->sizes[axis]);
    TRY(draft_from(call, self, 0, &result));
    result.sizes[axis] = slice_length(call, first, last, step);
    if (step != 1)
        result.strides[axis] = dim_mul(call, self->strides[axis], step);
    return finish_view(call, result, self, offset_at(call, self, axis, first));
}

HOT_RULE narrowed(rule_call *call, tensor self, int64_t dim, tinfer_dim start, tinfer_dim length)
{
    tinfer_dim size, first;
    draft result;
    int axis;

    REQUIRE(must_be_at_most(call, 0, length), "expected a length of 0 or more, but got {}", length);
    TRY(wrap_dim_of_nonscalar(call, self, dim, &axis));
    size = self->sizes[axis];
    first = dim_less(call, start, 0) ? dim_add(call, start, size) : start;
    REQUIRE_AS(
        INDEX_ERROR,
        must_be_at_most(call, 0, first) && (!is_number(first) || !is_number(size) || first <= size),
        "start {} is out of range for size {} of {a} at dim {}", start, size, ARG(self), axis);
    REQUIRE(must_be_at_most(call, first, dim_sub(call, size, length)),
            "start {} and length {} do not fit in size {} of {a} at dim {}", start, length, size,
            ARG(self), axis);
    TRY(draft_from(call, self, 0, &result));
    result.sizes[axis] = length;
    return finish_view(call, result, self, offset_at(call, self, axis, first));
}

RULE narrow_copy(rule_call *call, tensor self, int64_t dim, tinfer_dim start, tinfer_dim length)
{
    /* Unlike in narrow, this is no IndexError. */
    REQUIRE(dim < self->rank, "expected a dim below {}, but got {}", self->rank, dim);
    LET(part, narrowed(call, self, dim, start, length));
    return output_contiguous(call, sizes_of(part));
}

HOT_RULE diagonal_of(rule_call *call, tensor self, int64_t offset, int64_t dim1, int64_t dim2)
{
    tinfer_dim skipped, length;
    int rows, columns, shifted, other;
    draft result;

    TRY(wrap_dim(call, dim1, self->rank, &rows));
    TRY(wrap_dim(call, dim2, self->rank, &columns));
    REQUIRE(rows != columns, "expected two different dims, but both are {}", rows);
    shifted = offset < 0 ? rows : columns;
    other = offset < 0 ? columns : rows;
    skipped = offset < TINFER_DIM_MIN ? -TINFER_DIM_MIN : offset < 0 ? -offset : offset;
    length =
        dim_min(call, self->sizes[other], slice_length(call, skipped, self->sizes[shifted], 1));
    TRY(begin_draft(call, self->rank - 1, &result));
    for (int i = 0, kept = 0; i < self->rank; i++)
        if (i != rows && i != columns)
            copy_dim(result, kept++, self, i);
    set_dim(result, result.rank - 1, length,
            dim_add(call, self->strides[rows], self->strides[columns]));
    return finish_view(call, result, self,
                       offset_at(call, self, shifted, length == 0 ? 0 : skipped));
}

RULE unfolded(rule_call *call, tensor self, int64_t dim, int64_t size, int64_t step)
{
    tinfer_dim whole, stride;
    draft result;
    int axis;

    TRY(wrap_dim(call, dim, self->rank, &axis));
    whole = size_along(self, axis);
    stride = self->rank ? self->strides[axis] : 1;
    REQUIRE(size >= 0 && must_be_at_most(call, size, whole),
            "expected a window size in [0, {}], but got {}", whole, size);
    REQUIRE(step > 0, "expected a positive step, but got {}", step);
    TRY(draft_from(call, self, 1, &result));
    set_dim(result, self->rank, size, stride);
    if (self->rank)
        set_dim(result, axis, dim_add(call, dim_div(call, dim_sub(call, whole, size), step), 1),
                dim_mul(call, stride, step));
    check_element_count(call, result);
    return finish_view(call, result, self, self->offset);
}

COLD_RULE narrowed_from_tensor(rule_call *call, tensor self, int64_t dim, tensor start,
                               tinfer_dim length)
{
    tinfer_dim first;
    int_list known;

    TRY(require_rank(call, start, 0));
    TRY(known_integers(call, start, &known));
    if (known.given)
        return narrowed(call, self, dim, known.items[0], length);
    LET(leading, narrowed(call, self, dim, 0, length));
    first = dim_from_contents(call, 0, dim_sub(call, size_at(self, (int)dim), length));
    if (first != TINFER_DIM_UNKNOWN)
        return narrowed(call, self, dim, first, length);
    TRY(output_same(call, leading));
    forget_offset(call);
    return TINFER_OK;
}

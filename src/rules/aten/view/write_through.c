/* A new tensor, part of which is written through a view: the *_scatter operators, and the backward
 * operators of views. */
#include "rules/aten/factory/factory.h"
#include "rules/aten/view/view.h"
#include "rules/targets/kernels.h"

/* `viewing` is the status of the family that gave the view to write to. */
static tinfer_status scatter_through(rule_call *call, tensor base, tensor source,
                                     tinfer_status viewing)
{
    LET(part, viewing);
    TRY(require_sizes(call, source, sizes_of(part)));
    REQUIRE(!is_expanded(call, part), "cannot write to a view whose elements overlap");
    return output_same(call, base);
}

RULE select_scattered(rule_call *call, tensor self, tensor source, int64_t dim, tinfer_dim index)
{
    LET(base, output_clone_with_gaps(call, self));
    return scatter_through(call, base, source, selected(call, base, dim, index));
}

RULE slice_scattered(rule_call *call, tensor self, tensor source, int64_t dim, optional_int start,
                     optional_int end, tinfer_dim step)
{
    LET(base, output_clone_with_gaps(call, self));
    return scatter_through(call, base, source, sliced(call, base, dim, start, end, step));
}

RULE diagonal_scattered(rule_call *call, tensor self, tensor source, int64_t offset, int64_t dim1,
                        int64_t dim2)
{
    LET(base, output_clone_with_gaps(call, self));
    return scatter_through(call, base, source, diagonal_of(call, base, offset, dim1, dim2));
}

RULE as_strided_scatter(rule_call *call, tensor self, tensor source, int_list sizes,
                        int_list strides, optional_int offset)
{
    LET(base, output_clone_with_gaps(call, self));
    TRY(scatter_through(call, base, source, restrided(call, base, sizes, strides, offset)));
    for (int i = 0; call->symbols && i < strides.count; i++)
        REQUIRE(is_number(strides.items[i]) || !dim_equal(call, strides.items[i], 0) ||
                    !dim_less(call, 1, sizes.items[i]) || is_empty(call, source),
                "cannot write to a view whose elements overlap");
    return TINFER_OK;
}

static tinfer_status gradient_through(rule_call *call, tensor zeros, tensor gradient,
                                      tinfer_status viewing)
{
    LET(part, viewing);
    TRY(require_expandable(call, gradient, sizes_of(part)));
    return output_same(call, zeros);
}

HOT_RULE select_backward(rule_call *call, tensor gradient, int_list sizes, int64_t dim,
                         tinfer_dim index)
{
    LET(zeros, output_contiguous(call, sizes));
    return gradient_through(call, zeros, gradient, selected(call, zeros, dim, index));
}

HOT_RULE slice_backward(rule_call *call, tensor gradient, int_list sizes, int64_t dim,
                        optional_int start, optional_int end, tinfer_dim step)
{
    LET(zeros, output_contiguous(call, sizes));
    return gradient_through(call, zeros, gradient, sliced(call, zeros, dim, start, end, step));
}

RULE diagonal_backward(rule_call *call, tensor gradient, int_list sizes, int64_t offset,
                       int64_t dim1, int64_t dim2)
{
    LET(zeros, output_contiguous(call, sizes));
    return gradient_through(call, zeros, gradient, diagonal_of(call, zeros, offset, dim1, dim2));
}

/* The kernel for overlapping windows sums over the window and its place, and broadcasts the rest.
 */
COLD_RULE unfold_backward(rule_call *call, tensor gradient, int_list sizes, int64_t dim,
                          int64_t size, int64_t step)
{
    shape reached, read;
    int axis;

    REQUIRE_AS(VALUE_ERROR, step > 0, "expected a positive step, but got {}", step);
    LET(zeros, output_contiguous(call, sizes));
    if (step >= size)
        return gradient_through(call, zeros, gradient, unfolded(call, zeros, dim, size, step));
    TRY(wrap_dim(call, dim, zeros->rank, &axis));
    if (gradient->rank)
        TRY(require_dim(call, gradient, axis));
    shape_set(&reached, zeros->rank ? sizes : DIMS(1));
    reached.sizes[axis] = dim_min(
        call, reached.sizes[axis],
        dim_add(call, dim_mul(call, dim_sub(call, size_along(gradient, axis), 1), step), size));
    shape_set(&read, sizes_between(gradient, 0, gradient->rank - 1));
    read.sizes[axis] = 1;
    LET(windows,
        restrided(call, gradient, shape_sizes(&read), INTS(gradient->strides, read.rank), NO_INT));
    TRY(require_expandable(call, windows, shape_sizes(&reached)));
    TRY(require_kernel(call, SUM_KERNEL, gradient->dtype));
    return output_same(call, zeros);
}

/* A vector of indices that picks whole slices along one dim. */
#include "rules/aten/index/index.h"
#include "rules/aten/view/view.h"

ALWAYS_INLINE tinfer_status require_slice_index(rule_call *call, tensor self, int64_t dim,
                                                tensor index, int *axis)
{
    TRY(wrap_dim(call, dim, self->rank, axis));
    return raising(call, TINFER_INDEX_ERROR, require_rank_between(call, index, 0, 1));
}

RULE index_select(rule_call *call, tensor self, int64_t dim, tensor index)
{
    int axis;

    TRY(require_slice_index(call, self, dim, index, &axis));
    TRY(raising(call, self->rank == 1 ? TINFER_INDEX_ERROR : TINFER_RUNTIME_ERROR,
                require_indexable(call, self, axis, index)));
    REQUIRE(self->rank || must_equal(call, size_along(index, 0), 1),
            "expected one index into a scalar, but got {}", size_along(index, 0));
    TRY(output_resized_along(call, self, axis, size_along(index, 0)));
    TRY(require_disjoint(call, self));
    return require_disjoint(call, index);
}

static tinfer_status require_slice_count(rule_call *call, int axis, tensor index, tensor source)
{
    REQUIRE(must_equal(call, size_along(source, axis), size_along(index, 0)),
            "expected {a} to have size {} at dim {}, one for each index, but got {}", ARG(source),
            size_along(index, 0), axis, size_along(source, axis));
    return TINFER_OK;
}

/* That `source` is made of slices of `self`. */
static tinfer_status require_slices(rule_call *call, tensor self, int axis, tensor source)
{
    for (int i = 0; i < source->rank; i++)
        if (i != axis)
            TRY(require_same_size(call, self, i, source, i));
    return TINFER_OK;
}

RULE index_add(rule_call *call, tensor self, int64_t dim, tensor index, tensor source)
{
    int axis;

    TRY(require_slice_index(call, self, dim, index, &axis));
    /* The kernel's message about the count reads a size that a scalar lacks. */
    if (!source->rank && !axis)
        TRY_AS(INDEX_ERROR, require_slice_count(call, axis, index, source));
    TRY(require_rank(call, source, self->rank));
    TRY(require_slice_count(call, axis, index, source));
    TRY(require_slices(call, self, axis, source));
    /* Past rank 1 the kernel returns early from an empty tensor, whatever the indices. */
    if (self->rank == 1)
        TRY_AS(INDEX_ERROR, require_indexable(call, self, axis, index));
    TRY(output_contiguous(call, sizes_of(self)));
    return require_safe_to_write(call, self, index, source);
}

RULE index_reduce(rule_call *call, tensor self, int64_t dim, tensor index, tensor source,
                  string_value reduce)
{
    int axis;

    REQUIRE(string_is(reduce, "prod") || string_is(reduce, "mean") || string_is(reduce, "amax") ||
                string_is(reduce, "amin"),
            "expected reduce to be \"prod\", \"mean\", \"amax\" or \"amin\"");
    TRY(wrap_dim(call, dim, self->rank, &axis));
    TRY_AS(INDEX_ERROR, require_indexable(call, self, axis, index));
    return index_add(call, self, axis, index, source);
}

/* A kernel that checks each index as it moves an element checks none for slices without any. */
static tinfer_status require_indexable_if_moved(rule_call *call, tensor self, int axis,
                                                tensor index)
{
    for (int i = 0; i < self->rank; i++)
        if (i != axis && self->sizes[i] == 0)
            return TINFER_OK;
    return require_indexable(call, self, axis, index);
}

RULE index_copy(rule_call *call, tensor self, int64_t dim, tensor index, tensor source)
{
    int axis;

    TRY(require_slice_index(call, self, dim, index, &axis));
    if (self->rank > 1 || source->rank > 1)
        TRY_AS(INDEX_ERROR, require_rank(call, source, self->rank));
    TRY_AS(INDEX_ERROR, require_slice_count(call, axis, index, source));
    TRY(require_slices(call, self, axis, source));
    TRY_AS(INDEX_ERROR, require_indexable_if_moved(call, self, axis, index));
    TRY(output_contiguous(call, sizes_of(self)));
    return require_safe_to_write(call, self, index, source);
}

RULE index_fill(rule_call *call, tensor self, int64_t dim, tensor index, optional_tensor value)
{
    int axis;

    if (value)
        TRY(require_rank(call, value, 0));
    TRY(wrap_dim(call, dim, self->rank, &axis));
    TRY(require_rank_between(call, index, 0, 1));
    TRY(require_indexable_if_moved(call, self, axis, index));
    TRY(output_like(call, self, NO_FORMAT));
    return call->op->form == FORM_IN_PLACE ? require_disjoint(call, index) : TINFER_OK;
}

RULE index_select_backward(rule_call *call, tensor gradient, int_list sizes, int64_t dim,
                           tensor index)
{
    LET(zeros, output_contiguous(call, sizes));
    return index_add(call, zeros, dim, index, gradient);
}

/* repeat_interleave takes no dim to mean the flattened tensor. */
static tinfer_status interleaved_dim(rule_call *call, tensor *self, optional_int dim, int *axis)
{
    if (!dim.given) {
        TRY(output_contiguous(call, DIMS(element_count(call, *self))));
        TRY(take_output(call, self));
    }
    return wrap_real_dim(call, *self, dim.value, axis);
}

static tinfer_status require_output_size(rule_call *call, optional_int told, tinfer_dim size)
{
    REQUIRE(!told.given || must_equal(call, told.value, size),
            "expected output_size to be {}, but got {}", size, told.value);
    return TINFER_OK;
}

RULE repeat_interleave(rule_call *call, tensor self, tinfer_dim repeats, optional_int dim,
                       optional_int output_size)
{
    tinfer_dim size;
    int axis;

    TRY(interleaved_dim(call, &self, dim, &axis));
    REQUIRE(must_be_at_most(call, 0, repeats), "expected repeats of 0 or more, but got {}",
            repeats);
    size = dim_mul(call, self->sizes[axis], repeats);
    TRY(require_output_size(call, output_size, size));
    return output_resized_along(call, self, axis, size);
}

/* The sum of `count` repeats. With none, the kernel does not look at output_size. */
static tinfer_status repeat_total(rule_call *call, tensor repeats, tinfer_dim count,
                                  optional_int output_size, tinfer_dim *total)
{
    int_list known;

    *total = 0;
    if (count == 0 || (output_size.given && dim_equal(call, count, 0)))
        return TINFER_OK;
    TRY(known_integers(call, repeats, &known));
    if (!known.given) {
        TRY(require_at_least(call, output_size.value, 0, "output_size"));
        REQUIRE(!output_size.given || !dim_equal(call, size_along(repeats, 0), 1) ||
                    must_be_multiple(call, output_size.value, count),
                "expected output_size to be a multiple of {}, but got {}", count,
                output_size.value);
        *total = output_size.given ? output_size.value : dim_from_contents(call, 0, INT64_MAX);
        return TINFER_OK;
    }
    for (int i = 0; i < known.count; i++) {
        REQUIRE(known.items[i] >= 0, "expected repeats of 0 or more, but got {}", known.items[i]);
        *total = dim_add(call, *total, known.items[i]);
    }
    if (known.count == 1)
        *total = dim_mul(call, *total, count);
    return require_output_size(call, output_size, *total);
}

RULE repeat_interleave_indices(rule_call *call, tensor repeats, optional_int output_size)
{
    tinfer_dim total;

    TRY(require_rank(call, repeats, 1));
    TRY(repeat_total(call, repeats, repeats->sizes[0], output_size, &total));
    return output_resized_along(call, repeats, 0, total);
}

RULE repeat_interleave_by_tensor(rule_call *call, tensor self, tensor repeats, optional_int dim,
                                 optional_int output_size)
{
    uint8_t lazy = self->flags & LAZY_FLAGS;
    tinfer_dim total;
    int axis;

    TRY(interleaved_dim(call, &self, dim, &axis));
    TRY(require_expandable(call, repeats, DIMS(self->sizes[axis])));
    TRY(repeat_total(call, repeats, self->sizes[axis], output_size, &total));
    TRY(output_resized_along(call, self, axis, total));
    /* The kernel repeats the stored values, and puts the flags back. */
    last_output(call)->tensor.flags |= lazy;
    return TINFER_OK;
}

/* Tensors joined into one. */
#include "rules/aten/view/lists.h"
#include "rules/aten/view/view.h"
#include "rules/kit/overlap.h"

/* For the sake of old programs, cat passes over a tensor of sizes [0] whatever the others' rank. */
static bool is_passed_over(tensor item)
{
    return item->rank == 1 && item->sizes[0] == 0;
}

static memory_format shared_format(rule_call *call, tensor_list tensors, int rank)
{
    memory_format format = channels_last_format(rank);

    for (int i = 0; format != TINFER_CONTIGUOUS_FORMAT && i < tensors.count; i++)
        if (suggested_format(call, tensor_at(tensors, i)) != format)
            return TINFER_CONTIGUOUS_FORMAT;
    return format;
}

static __attribute__((noinline)) tinfer_status
concatenate_generally(rule_call *call, tensor_list tensors, int64_t dim)
{
    int next = 0, axis;
    shape result;
    tensor first;

    do
        first = tensors.items[next++].as.tensor;
    while (is_passed_over(first) && next < tensors.count);
    if (is_passed_over(first))
        return output_contiguous(call, DIMS(0));
    TRY(wrap_dim_of_nonscalar(call, first, dim, &axis));
    shape_set(&result, sizes_of(first));
    for (; next < tensors.count; next++) {
        tensor item = tensors.items[next].as.tensor;

        if (item->rank != result.rank) {
            REQUIRE(is_passed_over(item), "expected tensor {} to have rank {}, but got {}", next,
                    result.rank, item->rank);
            continue;
        }
        for (int i = 0; i < result.rank; i++)
            REQUIRE(i == axis || must_equal(call, item->sizes[i], result.sizes[i]),
                    "expected tensor {} to have size {} at dim {}, but got {}", next,
                    result.sizes[i], i, item->sizes[i]);
        result.sizes[axis] = dim_add(call, result.sizes[axis], item->sizes[axis]);
    }
    return output_in_format(call, shape_sizes(&result), shared_format(call, tensors, result.rank));
}

/* Channels-last has the channels inside the last dim. */
ALWAYS_INLINE bool is_plainly_channels_first(tensor item)
{
    return channels_last_format(item->rank) == TINFER_CONTIGUOUS_FORMAT ||
           item->strides[1] > item->strides[item->rank - 1];
}

/* The common case: numbers, one rank, and a first tensor that settles the memory format. */
ALWAYS_INLINE bool concatenate_plainly(tensor_list tensors, tensor first, ptrdiff_t axis,
                                       draft result)
{
    const tinfer_dim *sizes = first->sizes;
    tinfer_dim total = sizes[axis];

    for (ptrdiff_t next = 1; next < tensors.count; next++) {
        tensor item = tensors.items[next].as.tensor;

        if (UNLIKELY(item->rank != result.rank ||
                     __builtin_add_overflow(total, item->sizes[axis], &total)))
            return false;
        for (ptrdiff_t i = result.rank; i--;)
            if (item->sizes[i] != sizes[i] && UNLIKELY(i != axis))
                return false;
    }
    for (ptrdiff_t i = result.rank; i--;)
        result.sizes[i] = i == axis ? total : sizes[i];
    return true;
}

HOT_RULE concatenated(rule_call *call, tensor_list tensors, int64_t dim)
{
    tensor first;
    draft result;
    int64_t axis;

    REQUIRE_AS(VALUE_ERROR, tensors.count > 0, "expected at least one tensor");
    first = tensors.items[0].as.tensor;
    axis = dim < 0 ? dim + first->rank : dim;
    if (LIKELY(!call->symbols && (uint64_t)axis < (uint64_t)first->rank &&
               is_plainly_channels_first(first))) {
        TRY(begin_draft(call, first->rank, &result));
        if (LIKELY(concatenate_plainly(tensors, first, axis, result)))
            return finish_contiguous(call, result);
    }
    return concatenate_generally(call, tensors, dim);
}

RULE cat_out(rule_call *call, tensor_list tensors, int64_t dim)
{
    TRY(concatenated(call, tensors, dim));
    return require_each_disjoint(call, tensors);
}

static tinfer_status stack_sizes(rule_call *call, tensor_list tensors, int64_t dim, int *axis,
                                 shape *sizes)
{
    tensor first;

    REQUIRE(tensors.count > 0, "expected at least one tensor");
    first = tensor_at(tensors, 0);
    TRY(wrap_dim(call, dim, first->rank + 1, axis));
    for (int i = 1; i < tensors.count; i++)
        TRY(require_sizes(call, tensor_at(tensors, i), sizes_of(first)));
    shape_set(sizes, sizes_between(first, 0, *axis));
    shape_push(sizes, tensors.count);
    shape_append(sizes, sizes_between(first, *axis, first->rank));
    return TINFER_OK;
}

/* The tensors may look channels-last once they have the new dim. */
RULE stack_unsqueezed(rule_call *call, tensor_list tensors, int64_t dim)
{
    memory_format format;
    shape sizes;
    int axis;

    TRY(stack_sizes(call, tensors, dim, &axis, &sizes));
    format = channels_last_format(sizes.rank);
    for (int i = 0; format != TINFER_CONTIGUOUS_FORMAT && i < tensors.count; i++) {
        LET(item, unsqueezed(call, tensor_at(tensors, i), axis));
        format = suggested_format(call, item);
    }
    TRY(output_in_format(call, shape_sizes(&sizes), format));
    return require_each_disjoint(call, tensors);
}

/* Unless the new dim is the last, the kernel joins the tensors as they are, and views the result.
 * It resizes an out= tensor first, which makes that contiguous. */
RULE stacked(rule_call *call, tensor_list tensors, int64_t dim)
{
    shape sizes;
    int axis;

    TRY(stack_sizes(call, tensors, dim, &axis, &sizes));
    if (axis == sizes.rank - 1)
        return stack_unsqueezed(call, tensors, axis);
    if (call->op->form == FORM_OUT ||
        shared_format(call, tensors, sizes.rank - 1) == TINFER_CONTIGUOUS_FORMAT) {
        TRY(output_contiguous(call, shape_sizes(&sizes)));
        return require_each_disjoint(call, tensors);
    }
    LET(joined, concatenated(call, tensors, axis));
    return viewed(call, joined, shape_sizes(&sizes));
}

/* vstack and dstack */
RULE joined_at_rank(rule_call *call, tensor_list tensors, int64_t rank, int64_t dim)
{
    tinfer_value *items;

    REQUIRE(tensors.count > 0, "expected at least one tensor");
    TRY(reserve_list(call, tensors.count, &items));
    for (int i = 0; i < tensors.count; i++) {
        LET(item, atleast_nd(call, tensor_at(tensors, i), rank));
        items[i] = tinfer_tensor_value(item);
    }
    TRY(concatenated(call, (tensor_list){items, tensors.count}, dim));
    return require_each_disjoint(call, tensors);
}

RULE hstack(rule_call *call, tensor_list tensors)
{
    return joined_at_rank(call, tensors, 1, tensors.count && tensor_at(tensors, 0)->rank > 1);
}

static tinfer_status as_columns(rule_call *call, tensor self)
{
    return self->rank > 1 ? output_same(call, self)
                          : reshaped(call, self, DIMS(element_count(call, self), 1));
}

RULE column_stack(rule_call *call, tensor_list tensors)
{
    REQUIRE(tensors.count > 0, "expected at least one tensor");
    TRY(map_tensors(call, &tensors, as_columns));
    TRY(concatenated(call, tensors, 1));
    return require_each_disjoint(call, tensors);
}

RULE flatten_dense_tensors(rule_call *call, tensor_list tensors)
{
    if (tensors.count == 1)
        return raveled(call, tensor_at(tensors, 0));
    TRY(map_tensors(call, &tensors, raveled));
    return concatenated(call, tensors, 0);
}

/* Pads the dim to a multiple of `chunks`, and makes that many rows of all from it on. */
static tinfer_status as_chunks(rule_call *call, tensor self, int axis, int64_t chunks)
{
    shape sizes;

    REQUIRE(must_have_elements(call, self), "expected no empty tensor");
    shape_set(&sizes, sizes_of(self));
    sizes.sizes[axis] = dim_mul(call, dim_ceil_div(call, self->sizes[axis], chunks), chunks);
    if (is_packed(call, self) || !dim_equal(call, sizes.sizes[axis], self->sizes[axis])) {
        TRY(output_contiguous(call, shape_sizes(&sizes)));
        TRY(take_output(call, &self));
    }
    sizes.rank = axis;
    shape_append(&sizes, DIMS(chunks, -1));
    return reshaped(call, self, shape_sizes(&sizes));
}

COLD_RULE chunk_cat(rule_call *call, tensor_list tensors, int64_t dim, int64_t chunks)
{
    tinfer_value *items;
    bool one_rank = true;
    int axis = 0;

    REQUIRE(chunks > 0, "expected a positive number of chunks, but got {}", chunks);
    REQUIRE(tensors.count > 0, "expected at least one tensor");
    for (int i = 1; i < tensors.count; i++)
        one_rank = one_rank && tensor_at(tensors, i)->rank == tensor_at(tensors, 0)->rank;
    TRY(reserve_list(call, tensors.count, &items));
    for (int i = 0; i < tensors.count; i++) {
        tensor item = tensor_at(tensors, i);

        REQUIRE(dim >= 0 || one_rank,
                "expected a dim of 0 or more for tensors of several ranks, but got {}", dim);
        REQUIRE(item->rank > 0 && (dim < item->rank || one_rank),
                "expected every tensor to have dim {}", dim);
        TRY(wrap_dim(call, dim, item->rank, &axis));
        LET(rows, as_chunks(call, item, axis, chunks));
        items[i] = tinfer_tensor_value(rows);
    }
    return concatenated(call, (tensor_list){items, tensors.count}, axis + 1);
}

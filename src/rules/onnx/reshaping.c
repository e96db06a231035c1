/* Operators that tell a tensor's shape, or give its elements another. */
#include "rules/aten/view/view.h"
#include "rules/onnx/contents.h"

ONNX_RULE onnx_shape(rule_call *call, loose_tensor data, optional_int start, optional_int end)
{
    tinfer_dim first, last;
    tinfer_value *elements;

    if (data->rank < 0)
        return output_unknown_sizes(call, 1);
    first = slice_bound(call, start.value, data->rank);
    last = end.given ? slice_bound(call, end.value, data->rank) : data->rank;
    TRY(output_sizes(call, DIMS(last > first ? last - first : 0)));
    for (int i = 0, count = begin_contents(call, &elements); i < count; i++)
        elements[i] = dim_element(data->sizes[first + i]);
    return TINFER_OK;
}

ONNX_RULE onnx_size(rule_call *call, loose_tensor data)
{
    tinfer_value *elements;

    TRY(output_sizes(call, NO_DIMS));
    if (data->rank >= 0 && begin_contents(call, &elements))
        *elements = dim_element(element_count(call, data));
    return TINFER_OK;
}

static tinfer_status output_reshaped(rule_call *call, loose_tensor data, int_list sizes)
{
    TRY(output_sizes(call, sizes));
    copy_contents(call, data);
    return TINFER_OK;
}

/* A lone unknown size can be worked out, just as -1 can. */
static void infer_lone_unknown(shape *wanted)
{
    int open = 0, last = 0;

    for (int i = 0; i < wanted->rank; i++) {
        if (wanted->sizes[i] == 0)
            return;
        if (wanted->sizes[i] == UNKNOWN || wanted->sizes[i] == -1) {
            open++;
            last = i;
        }
    }
    if (open == 1)
        wanted->sizes[last] = -1;
}

/* A size that stays where it is takes no part in the arithmetic, so it may well be unknown or 0. */
ONNX_RULE onnx_reshape(rule_call *call, loose_tensor data, int_list sizes, bool allow_zero)
{
    tinfer_dim elements = data->rank < 0 ? UNKNOWN : 1;
    shape wanted, result;
    dim_set kept = 0;

    if (!sizes.given || sizes.count < 0 || sizes.count > MAX_RANK)
        return output_unknown_sizes(call, sizes.given ? sizes.count : -1);
    shape_set(&wanted, sizes);
    for (int i = 0; i < sizes.count; i++) {
        tinfer_dim *size = &wanted.sizes[i], own = size_if_known(data, i);
        bool copies = *size == 0 && !allow_zero;

        REQUIRE(!copies || data->rank < 0 || i < data->rank,
                "the size 0 at dim {} has no dim of {a} to copy", i, ARG(data));
        if (copies || provably_equal(*size, own)) {
            kept |= is_number(own) ? 0 : DIM_BIT(i);
            *size = is_number(own) ? own : 1;
        } else if (!is_number(*size) && !allow_zero && !must_be_at_most(call, 1, *size)) {
            *size = UNKNOWN;
        }
    }
    for (int i = 0; i < data->rank; i++)
        if (!(kept & DIM_BIT(i)))
            elements = dim_mul(call, elements, data->sizes[i]);
    infer_lone_unknown(&wanted);
    TRY(infer_sizes(call, shape_sizes(&wanted), elements, result.sizes));
    for (result.rank = 0; result.rank < wanted.rank; result.rank++)
        if (kept & DIM_BIT(result.rank))
            result.sizes[result.rank] = size_if_known(data, result.rank);
    return output_reshaped(call, data, shape_sizes(&result));
}

ONNX_RULE onnx_flatten(rule_call *call, loose_tensor input, int64_t axis)
{
    int rank = input->rank, split;

    if (rank < 0)
        return output_unknown_sizes(call, 2);
    REQUIRE(axis >= -rank && axis <= rank, "expected an axis in [{}, {}], but got {}", -rank, rank,
            axis);
    split = (int)(axis < 0 ? axis + rank : axis);
    return output_reshaped(call, input,
                           DIMS(product_of(call, sizes_between(input, 0, split)),
                                product_of(call, sizes_between(input, split, rank))));
}

ONNX_RULE onnx_squeeze(rule_call *call, tensor data, int_list axes)
{
    dim_set removed = 0;
    shape sizes;

    if (!are_all_numbers(axes))
        return output_unknown_sizes(call, axes.count < 0 ? -1 : data->rank - axes.count);
    for (int i = 0, axis; i < axes.count; i++) {
        TRY(wrap_axis(call, axes.items[i], data->rank, &axis));
        TRY(require_size(call, data, axis, 1));
        removed |= DIM_BIT(axis);
    }
    sizes.rank = 0;
    for (int i = 0; i < data->rank; i++) {
        /* For an empty list, ONNX Runtime removes every 1, and ONNX's reference none. */
        if (!axes.count && (data->sizes[i] == UNKNOWN || (axes.given && data->sizes[i] == 1)))
            return TINFER_OK;
        if (axes.count ? !(removed & DIM_BIT(i)) : !dim_equal(call, data->sizes[i], 1))
            shape_push(&sizes, data->sizes[i]);
    }
    return output_reshaped(call, data, shape_sizes(&sizes));
}

ONNX_RULE onnx_unsqueeze(rule_call *call, tensor data, int_list axes)
{
    int rank = data->rank + axes.count;
    dim_set added;
    shape sizes;

    if (!are_all_numbers(axes) || rank > MAX_RANK)
        return output_unknown_sizes(call, axes.count < 0 ? -1 : rank);
    TRY(wrap_dims(call, axes, rank, &added));
    sizes.rank = 0;
    for (int i = 0, own = 0; i < rank; i++)
        shape_push(&sizes, added & DIM_BIT(i) ? 1 : data->sizes[own++]);
    return output_reshaped(call, data, shape_sizes(&sizes));
}

ONNX_RULE onnx_transpose(rule_call *call, loose_tensor data, int_list perm)
{
    int64_t own_steps[MAX_RANK], steps[MAX_RANK];
    dim_order order;
    shape sizes;

    if (data->rank < 0)
        return output_unknown_sizes(call, perm.given ? perm.count : -1);
    TRY(require_length(call, perm, "perm", data->rank));
    TRY(wrap_axes(call, perm, data->rank, data->rank, order));
    if (has_elements(data))
        element_steps(data, own_steps);
    sizes.rank = 0;
    for (int i = 0; i < data->rank; i++) {
        int source = order[perm.given ? i : data->rank - 1 - i];

        shape_push(&sizes, data->sizes[source]);
        steps[i] = has_elements(data) ? own_steps[source] : 0;
    }
    TRY(output_sizes(call, shape_sizes(&sizes)));
    if (has_elements(data))
        copy_strided_contents(call, data, 0, steps);
    return TINFER_OK;
}

ONNX_RULE onnx_expand(rule_call *call, tensor input, int_list sizes)
{
    tinfer_value *elements;
    shape joint;

    if (sizes.count < 0)
        return TINFER_OK;
    shape_set(&joint, sizes);
    TRY(broadcast_into(call, &joint, sizes_of(input), input));
    TRY(output_sizes(call, shape_sizes(&joint)));
    for (int i = 0, count = has_elements(input) ? begin_contents(call, &elements) : 0; i < count;
         i++)
        elements[i] = broadcast_element(input, &last_output(call)->tensor, i);
    return TINFER_OK;
}

ONNX_RULE onnx_tile(rule_call *call, tensor input, int_list repeats)
{
    tinfer_value *elements;
    shape sizes;

    TRY(require_length(call, repeats, "repeats", input->rank));
    sizes.rank = 0;
    for (int i = 0; i < input->rank; i++)
        shape_push(&sizes, dim_mul(call, input->sizes[i], item_or(repeats, i, 1)));
    TRY(output_sizes(call, shape_sizes(&sizes)));
    if (has_elements(input) && input->rank == 1)
        for (int i = 0, count = begin_contents(call, &elements); i < count; i++)
            elements[i] = element_at(input, i % input->sizes[0]);
    return TINFER_OK;
}

ONNX_RULE onnx_tile_one_axis(rule_call *call, tensor input, tinfer_dim tiles, tinfer_dim axis)
{
    int dim;

    if (!is_number(axis))
        return output_unknown_sizes(call, input->rank);
    TRY(wrap_axis(call, axis, input->rank, &dim));
    return output_resized(call, input, dim, dim_mul(call, input->sizes[dim], tiles));
}

ONNX_RULE onnx_move_blocks(rule_call *call, tensor input, int64_t block, bool to_depth)
{
    shape sizes;

    TRY(require_rank(call, input, 4));
    REQUIRE(block > 0, "expected a positive blocksize, but got {}", block);
    shape_set(&sizes, sizes_of(input));
    for (int i = 1; i < 4; i++) {
        tinfer_dim size = input->sizes[i], factor = i == 1 ? dim_mul(call, block, block) : block;
        bool grows = (i == 1) == to_depth;

        REQUIRE(grows || must_equal(call, dim_mod(call, size, factor), 0),
                "expected size {} of {a} at dim {} to be a multiple of {}", size, ARG(input), i,
                factor);
        sizes.sizes[i] = grows ? dim_mul(call, size, factor) : dim_div(call, size, factor);
    }
    return output_sizes(call, shape_sizes(&sizes));
}

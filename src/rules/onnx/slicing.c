/* Operators that join, cut and pad tensors along their axes. */
#include "rules/onnx/slicing.h"

#include "rules/aten/view/view.h"
#include "rules/onnx/progressions.h"
#include "types/symbols/bounds.h"

static void concatenate_contents(rule_call *call, tensor_list inputs, int dim)
{
    tensor whole = &last_output(call)->tensor;
    tinfer_value *elements;
    bool has_any = false;
    int64_t rows;

    for (int i = 0; i < inputs.count; i++) {
        if (known_element_count(tensor_at(inputs, i)) < 0)
            return;
        has_any |= has_elements(tensor_at(inputs, i));
    }
    if (!has_any || !begin_contents(call, &elements))
        return;
    rows = product_of(call, sizes_between(whole, 0, dim));
    for (int64_t row = 0; row < rows; row++) {
        for (int i = 0; i < inputs.count; i++) {
            int64_t length = known_element_count(tensor_at(inputs, i)) / rows;

            for (int64_t j = 0; j < length; j++)
                *elements++ = element_at(tensor_at(inputs, i), row * length + j);
        }
    }
}

/* The first version joins along axis 1 by default. ONNX Runtime takes an empty input whatever its
 * other sizes are, and older exports count on that. */
ONNX_RULE onnx_concat(rule_call *call, tensor_list inputs, optional_int axis)
{
    tensor first = tensor_at(inputs, 0);
    shape sizes;
    int dim;

    for (int i = 1; i < inputs.count && is_surely_empty(first); i++)
        if (!is_surely_empty(tensor_at(inputs, i)))
            first = tensor_at(inputs, i);
    TRY(wrap_axis(call, axis.given ? axis.value : 1, first->rank, &dim));
    shape_set(&sizes, sizes_of(first));
    sizes.sizes[dim] = 0;
    for (int i = 0; i < inputs.count; i++) {
        tensor next = tensor_at(inputs, i);

        TRY(require_rank(call, next, first->rank));
        for (int j = 0; j < first->rank && !is_surely_empty(next); j++)
            if (j != dim)
                TRY(merge_size(call, &sizes.sizes[j], next, j));
        sizes.sizes[dim] = dim_add(call, sizes.sizes[dim], next->sizes[dim]);
    }
    TRY(output_sizes(call, shape_sizes(&sizes)));
    concatenate_contents(call, inputs, dim);
    if (has_elements(first) && known_element_count(first) > 0)
        set_progression(call, (progression){exact_integer(call, element_at(first, 0)), UNKNOWN});
    return TINFER_OK;
}

static tinfer_status output_part(rule_call *call, tensor input, int dim, tinfer_dim start,
                                 tinfer_dim size)
{
    int64_t steps[MAX_RANK];

    TRY(output_resized(call, input, dim, size));
    if (has_elements(input) && start >= 0 && size >= 0 && size <= input->sizes[dim] - start) {
        element_steps(input, steps);
        copy_strided_contents(call, input, start * steps[dim], steps);
    }
    return TINFER_OK;
}

/* With no sizes, the parts are equal; but num_outputs lets the last one be smaller. */
ONNX_RULE onnx_split(rule_call *call, tensor input, int_list sizes, optional_int axis,
                     optional_int uneven_parts, optional_int even_parts)
{
    int64_t count = sizes.count > 0      ? sizes.count
                    : uneven_parts.given ? uneven_parts.value
                                         : even_parts.value;
    tinfer_dim whole, part, start = 0;
    int dim;

    TRY(wrap_axis(call, axis.value, input->rank, &dim));
    if (sizes.count <= 0 && !uneven_parts.given && !even_parts.given)
        return decline(call, "the number of outputs is not known");
    REQUIRE(count > 0, "expected a positive number of outputs, but got {}", count);
    REQUIRE(!even_parts.given || count == even_parts.value, "{} parts do not suit {} outputs",
            count, even_parts.value);
    TRY(require_output_count(call, count));
    whole = input->sizes[dim];
    part = uneven_parts.given ? dim_ceil_div(call, whole, count) : dim_div(call, whole, count);
    for (int i = 0; i < count; i++) {
        tinfer_dim size = sizes.count                            ? item_or(sizes, i, UNKNOWN)
                          : uneven_parts.given && i == count - 1 ? dim_sub(call, whole, start)
                                                                 : part;

        TRY(output_part(call, input, dim, start, size));
        start = dim_add(call, start, size);
    }
    REQUIRE(must_equal(call, start, whole), "the parts add up to {}, but {a} has size {} at dim {}",
            start, ARG(input), whole, dim);
    return TINFER_OK;
}

/* Exporters write "to the end" as the greatest 32-bit or 64-bit number. */
static tinfer_dim clamped_index(rule_call *call, tinfer_dim index, tinfer_dim size,
                                tinfer_dim least, tinfer_dim most)
{
    if (index >= INT32_MAX && must_be_at_most(call, size, index))
        return most;
    if (is_number(index) && index <= -INT32_MAX && must_be_at_most(call, size, -index - 1))
        return dim_min(call, least, most);
    index = counted_from_start(call, index, size);
    return dim_min(call, dim_max(call, index, least), most);
}

static tinfer_dim sliced_size(rule_call *call, tinfer_dim size, tinfer_dim *start, tinfer_dim end,
                              tinfer_dim step)
{
    tinfer_dim last = dim_sub(call, size, 1);
    bool ascends = proves_at_most(call->symbols, 0, step);
    /* Backwards, ONNX Runtime takes these two ends for the start, and the standard for the end. */
    bool descends = proves_at_most(call->symbols, step, 0) && end != INT32_MAX && end != INT64_MAX;

    if (*start == UNKNOWN || end == UNKNOWN || (!ascends && !descends)) {
        *start = UNKNOWN;
        return fresh_size(call, 0, size);
    }
    must_be_at_most(call, 1, ascends ? step : dim_sub(call, 0, step));
    if (ascends) {
        *start = *start == 0 ? 0 : clamped_index(call, *start, size, 0, size);
        return slice_length(call, *start, clamped_index(call, end, size, 0, size), step);
    }
    *start = clamped_index(call, *start, size, 0, last);
    end = clamped_index(call, end, size, -1, last);
    return slice_length(call, dim_add(call, end, 1), dim_add(call, *start, 1),
                        dim_sub(call, 0, step));
}

ONNX_RULE onnx_slice(rule_call *call, tensor data, int_list starts, int_list ends, int_list axes,
                     int_list steps)
{
    int count = axes.given ? axes.count : starts.count;
    int64_t element_step[MAX_RANK], first = 0;
    bool keeps_contents = has_elements(data);
    progression rising = progression_of(data);
    dim_order dims;
    shape sizes;

    if (count < 0 || !are_all_numbers(axes))
        return output_unknown_sizes(call, data->rank);
    TRY(require_length(call, starts, "starts", count));
    TRY(require_length(call, ends, "ends", count));
    TRY(require_length(call, steps, "steps", count));
    TRY(wrap_axes(call, axes, count, data->rank, dims));
    shape_set(&sizes, sizes_of(data));
    if (keeps_contents)
        element_steps(data, element_step);
    for (int i = 0; i < count; i++) {
        tinfer_dim start = item_or(starts, i, 0), step = item_or(steps, i, 1);
        tinfer_dim *size = &sizes.sizes[dims[i]], whole = *size;

        REQUIRE(step != 0, "a step of a slice cannot be 0");
        *size = sliced_size(call, *size, &start, item_or(ends, i, 0), step);
        if (rising.first != UNKNOWN && (step != 1 || !provably_equal(*size, whole)))
            rising = sliced_progression(call, data, dims[i], start, step);
        keeps_contents &= is_number(start) && is_number(step) && is_number(*size);
        if (keeps_contents) {
            first += start * element_step[dims[i]];
            element_step[dims[i]] *= *size > 1 ? step : 0;
        }
    }
    TRY(output_sizes(call, shape_sizes(&sizes)));
    if (keeps_contents)
        copy_strided_contents(call, data, first, element_step);
    set_progression(call, rising);
    return TINFER_OK;
}

ONNX_RULE onnx_pad(rule_call *call, tensor data, int_list pads, int_list axes)
{
    int count = axes.given ? axes.count : data->rank;
    dim_order dims;
    shape sizes;

    if (!are_all_numbers(axes))
        return output_unknown_sizes(call, data->rank);
    TRY(wrap_axes(call, axes, count, data->rank, dims));
    TRY(require_length(call, pads, "pads", 2 * count));
    shape_set(&sizes, sizes_of(data));
    for (int i = 0; i < count; i++)
        sizes.sizes[dims[i]] =
            dim_add(call, sizes.sizes[dims[i]],
                    dim_add(call, item_or(pads, i, 0), item_or(pads, count + i, 0)));
    return output_sizes(call, shape_sizes(&sizes));
}

ONNX_RULE onnx_crop_or_pad(rule_call *call, tensor data, int_list wanted, int_list axes)
{
    int count = axes.given ? axes.count : data->rank;
    dim_order dims;
    shape sizes;

    TRY(wrap_axes(call, axes, count, data->rank, dims));
    TRY(require_length(call, wanted, "shape", count));
    shape_set(&sizes, sizes_of(data));
    for (int i = 0; i < count; i++)
        sizes.sizes[dims[i]] = item_or(wanted, i, UNKNOWN);
    return output_sizes(call, shape_sizes(&sizes));
}

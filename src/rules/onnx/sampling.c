/* Operators that resample images and signals. */
#include "rules/aten/window/window.h"
#include "rules/onnx/folding.h"

#include <math.h>

/* ONNX Runtime multiplies in single precision. */
static tinfer_dim scaled_size(rule_call *call, tinfer_dim size, tinfer_value scale)
{
    tinfer_value real = cast_element(call, dim_element(size), TINFER_F32);

    return integer_of(call, fold_two(call, FOLD_MUL, real, scale, TINFER_F32));
}

/* Scales all the listed sizes by the least or the greatest of the ratios that `wanted` asks for. */
static void keep_aspect_ratio(shape *sizes, const dim_order dims, int_list wanted, bool greatest)
{
    bool is_known = are_all_numbers(wanted);
    float scale = greatest ? 0 : INFINITY;

    for (int i = 0; is_known && i < wanted.count; i++) {
        float ratio = (float)wanted.items[i] / (float)sizes->sizes[dims[i]];

        is_known = sizes->sizes[dims[i]] > 0;
        scale = greatest ? fmaxf(scale, ratio) : fminf(scale, ratio);
    }
    for (int i = 0; i < wanted.count; i++) {
        float size = roundf(scale * (float)sizes->sizes[dims[i]]);

        sizes->sizes[dims[i]] = is_known && fabsf(size) < 0x1p62F ? (tinfer_dim)size : UNKNOWN;
    }
}

/* An empty tensor stands for an input that is left out. */
ONNX_RULE onnx_resize(rule_call *call, tensor input, optional_tensor scales, int_list wanted,
                      int_list axes, string_value policy)
{
    int count = axes.given ? axes.count : input->rank;
    int64_t scale_count = scales ? known_element_count(scales) : 0;
    dim_order dims;
    shape sizes;

    TRY(wrap_axes(call, axes, count, input->rank, dims));
    REQUIRE(scale_count || wanted.count || !count, "expected either scales or sizes");
    REQUIRE(scale_count <= 0 || wanted.count <= 0, "expected scales or sizes, but got both");
    REQUIRE(scale_count <= 0 || scale_count == count,
            "expected scales to have {} items, but got {}", count, scale_count);
    if (wanted.count)
        TRY(require_length(call, wanted, "sizes", count));
    shape_set(&sizes, sizes_of(input));
    if (wanted.count > 0 && !is_none(policy) && !string_is(policy, "stretch")) {
        keep_aspect_ratio(&sizes, dims, wanted, string_is(policy, "not_smaller"));
        return output_sizes(call, shape_sizes(&sizes));
    }
    for (int i = 0; i < count; i++)
        sizes.sizes[dims[i]] = scale_count > 0
                                   ? scaled_size(call, input->sizes[dims[i]], element_at(scales, i))
                               : wanted.count ? item_or(wanted, i, UNKNOWN)
                                              : UNKNOWN;
    return output_sizes(call, shape_sizes(&sizes));
}

/* The scales are a list of floats. */
ONNX_RULE onnx_upsample(rule_call *call, tensor input, any_value scales)
{
    tinfer_dim count = scales->length;
    tinfer_tensor listed = {.dtype = TINFER_F32, .rank = 1, .sizes = &count, .contents = scales};

    return onnx_resize(call, input, &listed, NO_LIST, NO_LIST, &(tinfer_value){0});
}

ONNX_RULE onnx_upsample_image(rule_call *call, tensor input, any_value height, any_value width)
{
    const tinfer_value scales[] = {tinfer_double(1), tinfer_double(1), *height, *width};
    tinfer_value list = tinfer_list(scales, 4);

    return onnx_upsample(call, input, &list);
}

ONNX_RULE onnx_grid_sample(rule_call *call, tensor input, tensor grid)
{
    tinfer_dim batch = size_if_known(input, 0);
    shape sizes;

    TRY(require_rank_at_least(call, input, 3));
    TRY(require_rank(call, grid, input->rank));
    TRY(require_size(call, grid, -1, input->rank - 2));
    TRY(merge_size(call, &batch, grid, 0));
    shape_set(&sizes, DIMS(batch, input->sizes[1]));
    shape_append(&sizes, sizes_between(grid, 1, grid->rank - 1));
    return output_sizes(call, shape_sizes(&sizes));
}

ONNX_RULE onnx_affine_grid(rule_call *call, int_list image)
{
    shape sizes;

    if (image.count < 0)
        return TINFER_OK;
    REQUIRE(image.count == 4 || image.count == 5, "expected size to have 4 or 5 items, but got {}",
            image.count);
    shape_set(&sizes, DIMS(image.items[0]));
    shape_append(&sizes, INTS(image.items + 2, image.count - 2));
    shape_push(&sizes, image.count - 2);
    return output_sizes(call, shape_sizes(&sizes));
}

ONNX_RULE onnx_roi_align(rule_call *call, loose_tensor input, loose_tensor regions, int64_t height,
                         int64_t width)
{
    if (input->rank >= 0)
        TRY(require_rank(call, input, 4));
    return output_sizes(call,
                        DIMS(size_if_known(regions, 0), size_if_known(input, 1), height, width));
}

ONNX_RULE onnx_roi_pool(rule_call *call, loose_tensor input, loose_tensor regions, int_list pooled)
{
    TRY(require_length(call, pooled, "pooled_shape", 2));
    return onnx_roi_align(call, input, regions, item_or(pooled, 0, 0), item_or(pooled, 1, 0));
}

ONNX_RULE onnx_decode_image(rule_call *call, string_value format)
{
    tinfer_dim height = fresh_size(call, 0, UNKNOWN), width = fresh_size(call, 0, UNKNOWN);

    return output_sizes(call, DIMS(height, width, string_is(format, "Grayscale") ? 1 : 3));
}

static tinfer_dim frequency_count(rule_call *call, tinfer_dim length, bool one_sided)
{
    return one_sided ? dim_add(call, dim_div(call, length, 2), 1) : length;
}

/* The last dim holds a real number, or the two parts of a complex one. */
ONNX_RULE onnx_fourier(rule_call *call, tensor input, optional_int length, optional_int axis,
                       bool inverse, bool one_sided)
{
    bool gives_reals = inverse && one_sided;
    shape sizes;
    int dim;

    TRY(require_rank_at_least(call, input, 2));
    shape_set(&sizes, sizes_of(input));
    sizes.sizes[input->rank - 1] = gives_reals ? 1 : 2;
    if (axis.given && !is_number(axis.value)) {
        for (int i = 0; (length.given || one_sided) && i < input->rank - 1; i++)
            sizes.sizes[i] = UNKNOWN;
        return output_sizes(call, shape_sizes(&sizes));
    }
    TRY(wrap_axis(call, axis.given ? axis.value : -2, input->rank, &dim));
    REQUIRE(dim < input->rank - 1, "the last dim of {a} is no signal dim", ARG(input));
    if (!length.given)
        length.value =
            gives_reals ? dim_mul(call, dim_sub(call, input->sizes[dim], 1), 2) : input->sizes[dim];
    sizes.sizes[dim] = frequency_count(call, length.value, one_sided && !inverse);
    return output_sizes(call, shape_sizes(&sizes));
}

ONNX_RULE onnx_short_time_fourier(rule_call *call, tensor signal, tinfer_dim step,
                                  optional_tensor weights, optional_int frame_length,
                                  bool one_sided)
{
    tinfer_dim length = frame_length.given ? frame_length.value : UNKNOWN, frames;

    TRY(require_rank_between(call, signal, 2, 3));
    REQUIRE(must_be_at_most(call, 1, step), "expected a positive frame_step, but got {}", step);
    length = simpler_size(call, length, size_if_known(weights, 0));
    frames = window_count(call, signal->sizes[1], (window){length, step, 1, 0, 0}, false);
    return output_sizes(
        call, DIMS(signal->sizes[0], frames, frequency_count(call, length, one_sided), 2));
}

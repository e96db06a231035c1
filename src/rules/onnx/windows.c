/* Convolutions and pools, over [batch, channels, spatial...]. */
#include "rules/aten/window/window.h"
#include "rules/onnx/onnx_rule.h"
#include "types/symbols/cases.h"

typedef struct windows {
    int_list kernel, strides, dilations, pads;
    string_value auto_pad;
} windows;

static bool pads_to_same_size(const windows *given)
{
    return string_is(given->auto_pad, "SAME_UPPER") || string_is(given->auto_pad, "SAME_LOWER");
}

/* An empty list counts as one that was left out. */
static tinfer_status check_windows(rule_call *call, windows *given, int count)
{
    int_list *const lists[] = {&given->kernel, &given->strides, &given->dilations};
    const char *const names[] = {"kernel_shape", "strides", "dilations"};

    for (int i = 0; i < 3; i++) {
        lists[i]->given &= lists[i]->count != 0;
        TRY(require_length(call, *lists[i], names[i], count));
        for (int j = 0; j < lists[i]->count; j++)
            REQUIRE(must_be_at_most(call, 1, lists[i]->items[j]),
                    "expected {s} to be positive, but got {}", WORDS(names[i]), lists[i]->items[j]);
    }
    REQUIRE(is_none(given->auto_pad) || string_is(given->auto_pad, "") ||
                string_is(given->auto_pad, "NOTSET") || string_is(given->auto_pad, "VALID") ||
                pads_to_same_size(given),
            "expected auto_pad to be NOTSET, VALID, SAME_UPPER or SAME_LOWER");
    given->pads.given &= given->pads.count != 0 && !string_is(given->auto_pad, "VALID");
    return require_length(call, given->pads, "pads", 2 * count);
}

static window window_along(const windows *given, int dim, int count)
{
    return (window){item_or(given->kernel, dim, UNKNOWN), item_or(given->strides, dim, 1),
                    item_or(given->dilations, dim, 1), item_or(given->pads, dim, 0),
                    item_or(given->pads, count + dim, 0)};
}

typedef enum rounding { WHOLE_WINDOWS, POOL_FLOOR, POOL_CEIL } rounding;

/* A pool may be wider than its input, and then rounds toward zero. Where it pads to the same size,
 * ONNX Runtime leaves the dilation out and the standard does not. */
static tinfer_dim place_count(rule_call *call, tinfer_dim size, window sliding, bool same_size,
                              rounding mode)
{
    tinfer_dim room;

    if (same_size)
        return mode != WHOLE_WINDOWS && sliding.dilation != 1 && sliding.kernel != 1
                   ? fresh_size(call, 0, size)
                   : dim_ceil_div(call, size, sliding.stride);
    if (mode != POOL_FLOOR)
        return window_count(call, size, sliding, mode == POOL_CEIL);
    room = dim_add(call, size, dim_add(call, sliding.before, sliding.after));
    room = dim_sub(call, room, window_span(call, sliding));
    return dim_add(call, truncated_quotient(call->symbols, room, sliding.stride), 1);
}

static tinfer_status output_windowed(rule_call *call, tensor input, tinfer_dim channels,
                                     windows given, rounding mode)
{
    int count = input->rank - 2;
    shape sizes;

    TRY(require_rank_at_least(call, input, 3));
    TRY(check_windows(call, &given, count));
    shape_set(&sizes, DIMS(input->sizes[0], channels));
    for (int i = 0; i < count; i++) {
        window sliding = window_along(&given, i, count);
        tinfer_dim size = input->sizes[2 + i];
        tinfer_dim places = place_count(call, size, sliding, pads_to_same_size(&given), mode);

        REQUIRE(size == 0 || must_be_at_most(call, mode == WHOLE_WINDOWS, places),
                "a window of {} does not fit size {} of {a} at dim {}", window_span(call, sliding),
                size, ARG(input), 2 + i);
        shape_push(&sizes, places);
    }
    return output_sizes(call, shape_sizes(&sizes));
}

/* Checks the weight's rank, and takes the kernel's sizes from it. */
static tinfer_status read_kernel(rule_call *call, tensor input, loose_tensor weight, int64_t groups,
                                 int_list *kernel)
{
    TRY(require_rank_at_least(call, input, 3));
    REQUIRE(groups > 0, "expected a positive group, but got {}", groups);
    if (weight->rank < 0)
        return TINFER_OK;
    TRY(require_rank(call, weight, input->rank));
    for (int i = 0; i < kernel->count && i < weight->rank - 2; i++)
        TRY(require_size(call, weight, 2 + i, kernel->items[i]));
    if (!kernel->count)
        *kernel = sizes_between(weight, 2, weight->rank);
    return TINFER_OK;
}

ONNX_RULE onnx_convolution(rule_call *call, tensor input, loose_tensor weight, int64_t groups,
                           int_list kernel, int_list strides, int_list dilations, int_list pads,
                           string_value auto_pad)
{
    TRY(read_kernel(call, input, weight, groups, &kernel));
    TRY(require_size(call, input, 1, dim_mul(call, size_if_known(weight, 1), groups)));
    return output_windowed(call, input, size_if_known(weight, 0),
                           (windows){kernel, strides, dilations, pads, auto_pad}, WHOLE_WINDOWS);
}

ONNX_RULE onnx_pool(rule_call *call, tensor input, int_list kernel, int_list strides,
                    int_list dilations, int_list pads, string_value auto_pad, bool ceil_mode)
{
    TRY(output_windowed(call, input, size_if_known(input, 1),
                        (windows){kernel, strides, dilations, pads, auto_pad},
                        ceil_mode ? POOL_CEIL : POOL_FLOOR));
    return call->op->return_count > 1 ? output_sizes_of(call, &last_output(call)->tensor)
                                      : TINFER_OK;
}

ONNX_RULE onnx_global_pool(rule_call *call, tensor input)
{
    shape sizes;

    TRY(require_rank_at_least(call, input, 2));
    shape_set(&sizes, sizes_between(input, 0, 2));
    while (sizes.rank < input->rank)
        shape_push(&sizes, 1);
    return output_sizes(call, shape_sizes(&sizes));
}

/* `wanted` may leave out the batch and the channels. */
static tinfer_status output_spread(rule_call *call, tensor input, tinfer_dim channels,
                                   windows given, int_list output_padding, int_list wanted)
{
    int count = input->rank - 2, skipped = wanted.count == input->rank ? 2 : 0;
    shape sizes;

    TRY(require_rank_at_least(call, input, 3));
    TRY(check_windows(call, &given, count));
    TRY(require_length(call, output_padding, "output_padding", count));
    TRY(require_length(call, wanted, "output_shape", count + skipped));
    shape_set(&sizes, DIMS(input->sizes[0], channels));
    for (int i = 0; i < count; i++) {
        window sliding = window_along(&given, i, count);
        tinfer_dim size = input->sizes[2 + i];
        tinfer_dim spread =
            transposed_window_size(call, size, sliding, item_or(output_padding, i, 0));

        if (pads_to_same_size(&given))
            spread = dim_min(call, spread, dim_mul(call, size, sliding.stride));
        shape_push(&sizes, item_or(wanted, skipped + i, spread));
    }
    return output_sizes(call, shape_sizes(&sizes));
}

ONNX_RULE onnx_transposed_convolution(rule_call *call, tensor input, loose_tensor weight,
                                      int64_t groups, int_list kernel, int_list strides,
                                      int_list dilations, int_list pads, string_value auto_pad,
                                      int_list output_padding, int_list output_shape)
{
    TRY(read_kernel(call, input, weight, groups, &kernel));
    TRY(require_size(call, input, 1, size_if_known(weight, 0)));
    return output_spread(call, input, dim_mul(call, size_if_known(weight, 1), groups),
                         (windows){kernel, strides, dilations, pads, auto_pad}, output_padding,
                         output_shape);
}

ONNX_RULE onnx_unpool(rule_call *call, tensor input, int_list kernel, int_list strides,
                      int_list pads, int_list output_shape)
{
    return output_spread(call, input, size_if_known(input, 1),
                         (windows){kernel, strides, NO_LIST, pads, &(tinfer_value){0}}, NO_LIST,
                         output_shape);
}

ONNX_RULE onnx_columns_to_image(rule_call *call, tensor input, int_list image, int_list block)
{
    tinfer_dim block_elements = block.count < 0 ? UNKNOWN : product_of(call, block);
    shape sizes;

    TRY(require_rank(call, input, 3));
    if (image.count < 0)
        return TINFER_OK;
    TRY(require_length(call, block, "block_shape", image.count));
    shape_set(&sizes, DIMS(input->sizes[0], dim_div(call, input->sizes[1], block_elements)));
    shape_append(&sizes, image);
    return output_sizes(call, shape_sizes(&sizes));
}

ONNX_RULE onnx_causal_convolution(rule_call *call, tensor input, loose_tensor weight)
{
    TRY(require_rank(call, input, 3));
    TRY(output_sizes_of(call, input));
    return output_resized(call, input, 2, dim_sub(call, size_if_known(weight, 2), 1));
}

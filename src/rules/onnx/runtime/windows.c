/* Convolutions, pools and crops, with the channels last or in blocks. */
#include "rules/onnx/runtime/runtime_rule.h"

/* The standard families take the channels second. These two go there and back. */
typedef struct image {
    tinfer_tensor moved;
    shape sizes;
} image;

static tensor with_channels_second(tensor input, bool channels_last, image *room)
{
    if (!channels_last || input->rank < 2)
        return input;
    shape_set(&room->sizes, sizes_of(input));
    move_dim(&room->sizes, input->rank - 1, 1);
    room->moved = with_sizes(input, shape_sizes(&room->sizes));
    return &room->moved;
}

static tinfer_status restore_channels(rule_call *call, bool channels_last)
{
    tensor made = &last_output(call)->tensor;
    shape sizes;

    if (!channels_last || made->rank < 2)
        return TINFER_OK;
    shape_set(&sizes, sizes_of(made));
    move_dim(&sizes, 1, sizes.rank - 1);
    drop_outputs_from(call, last_output(call));
    return output_sizes(call, shape_sizes(&sizes));
}

ONNX_RULE ort_convolution(rule_call *call, tensor input, loose_tensor weight, int64_t groups,
                          int_list kernel, int_list strides, int_list dilations, int_list pads,
                          string_value auto_pad, bool channels_last)
{
    image room;

    TRY(onnx_convolution(call, with_channels_second(input, channels_last, &room), weight, groups,
                         kernel, strides, dilations, pads, auto_pad));
    return restore_channels(call, channels_last);
}

/* The kernel takes the weight's channels last, and the schema's text takes them second. So the
 * weight tells only those sizes of the window that are the same either way. */
ONNX_RULE ort_nhwc_convolution(rule_call *call, tensor input, tensor weight, int64_t groups,
                               int_list kernel, int_list strides, int_list dilations, int_list pads,
                               string_value auto_pad)
{
    tinfer_tensor agreed;
    shape sizes;

    shape_set(&sizes, sizes_of(weight));
    for (int i = 1; i < weight->rank; i++)
        if (i == 1 || !provably_equal(weight->sizes[i - 1], weight->sizes[i]))
            sizes.sizes[i] = UNKNOWN;
    agreed = with_sizes(weight, shape_sizes(&sizes));
    return ort_convolution(call, input, &agreed, groups, kernel, strides, dilations, pads, auto_pad,
                           true);
}

ONNX_RULE ort_pool(rule_call *call, tensor input, int_list kernel, int_list strides,
                   int_list dilations, int_list pads, string_value auto_pad, bool ceil_mode,
                   bool channels_last)
{
    image room;

    TRY(onnx_pool(call, with_channels_second(input, channels_last, &room), kernel, strides,
                  dilations, pads, auto_pad, ceil_mode));
    return restore_channels(call, channels_last);
}

ONNX_RULE ort_global_pool(rule_call *call, tensor input, bool channels_last)
{
    image room;

    TRY(onnx_global_pool(call, with_channels_second(input, channels_last, &room)));
    return restore_channels(call, channels_last);
}

static tinfer_dim rounded_up(rule_call *call, tinfer_dim size, int64_t block)
{
    return dim_mul(call, dim_ceil_div(call, size, block), block);
}

/* The channels are padded to whole blocks, of 8 or of 16 as the processor has it. */
ONNX_RULE ort_reorder_input(rule_call *call, tensor input, bool channels_last)
{
    tinfer_dim least, most;
    image room;

    TRY(require_rank_at_least(call, input, 2));
    input = with_channels_second(input, channels_last, &room);
    least = rounded_up(call, input->sizes[1], 8);
    most = rounded_up(call, input->sizes[1], 16);
    return output_resized(
        call, input, 1,
        provably_equal(least, most) ? most : fresh_size(call, is_number(least) ? least : 0, most));
}

ONNX_RULE ort_reorder_output(rule_call *call, tensor input, tinfer_dim channels, bool channels_last)
{
    TRY(require_rank_at_least(call, input, 2));
    TRY(require_at_least(call, channels, 1, "channels"));
    TRY(output_resized(call, input, 1, channels));
    return restore_channels(call, channels_last);
}

/* The border is left, top, right and bottom. `scale`, if given, is the height and the width. */
ONNX_RULE ort_crop(rule_call *call, loose_tensor input, int_list border, int_list scale)
{
    tinfer_dim batch = UNKNOWN, channels = UNKNOWN, height = UNKNOWN, width = UNKNOWN;

    TRY(MATCH(call, input, &batch, &channels, &height, &width));
    TRY(require_list_length(call, border, 4, "border"));
    if (scale.count) {
        TRY(require_list_length(call, scale, 2, "scale"));
        return output_sizes(call, DIMS(batch, channels, scale.items[0], scale.items[1]));
    }
    height = dim_sub(call, height, dim_add(call, border.items[1], border.items[3]));
    width = dim_sub(call, width, dim_add(call, border.items[0], border.items[2]));
    return output_sizes(call, DIMS(batch, channels, height, width));
}

ONNX_RULE ort_grid_sample(rule_call *call, loose_tensor input, loose_tensor grid)
{
    call->dtypes[0] = input->dtype;
    return input->rank < 0 || grid->rank < 0 ? output_unknown_sizes(call, 4)
                                             : onnx_grid_sample(call, input, grid);
}

/* A square patch for each box of each image. */
ONNX_RULE ort_pool_pyramid(rule_call *call, loose_tensor boxes, loose_tensor features,
                           tinfer_dim size)
{
    return output_sizes(call, DIMS(size_if_known(boxes, 0), size_if_known(boxes, 1),
                                   size_if_known(features, 1), size, size));
}

/* For each image: how many detections count, then their boxes, scores and classes. */
ONNX_RULE ort_detections(rule_call *call, loose_tensor boxes, tinfer_dim most)
{
    tinfer_dim batch = size_if_known(boxes, 0);

    TRY(output_sizes(call, DIMS(batch, 1)));
    TRY(output_sizes(call, DIMS(batch, most, 4)));
    TRY(output_sizes(call, DIMS(batch, most)));
    return output_sizes(call, DIMS(batch, most));
}

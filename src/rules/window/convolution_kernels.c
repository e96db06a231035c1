/* The convolution kernels that can be called by themselves. */
#include "rules/window/convolution.h"

/* The slow 2-d kernels follow their operands' layout, and the 3-d ones never do. */
static bool slow_kernel_is_channels_last(rule_call *call, int64_t space, tensor input,
                                         tensor weight)
{
    return space == 2 && input->rank == 4 &&
           (suggests_channels_last(call, input) || suggests_channels_last(call, weight));
}

static tinfer_status slow_kernel_sizes(rule_call *call, int64_t space, tensor input, tensor weight,
                                       int_list kernel, const convolution_settings *settings,
                                       tinfer_dim *sizes)
{
    int channel_dim = input->rank - (int)space - 1;

    TRY(require_image_rank(call, input, space));
    TRY(require_length(call, kernel, space, "kernel_size"));
    TRY(require_length(call, settings->stride, space, "stride"));
    TRY(require_length(call, settings->padding, space, "padding"));
    if (settings->dilation.given)
        TRY(require_length(call, settings->dilation, space, "dilation"));
    if (settings->transposed)
        TRY(require_length(call, settings->output_padding, space, "output_padding"));
    if (weight->rank == 2 && (settings->transposed || !settings->dilation.given))
        return decline(call, "a flattened weight has no rule");
    TRY(require_rank(call, weight, (int)space + 2));
    TRY(require_filled_from(call, weight, 0));
    TRY(require_filled_from(call, input, channel_dim));
    sizes[0] = input->sizes[0];
    sizes[channel_dim] = weight->sizes[settings->transposed];
    for (int i = 0; i < space; i++) {
        tinfer_dim size = input->sizes[channel_dim + 1 + i], *slot = &sizes[channel_dim + 1 + i];
        window sliding = {kernel.items[i], settings->stride.items[i],
                          settings->dilation.given ? settings->dilation.items[i] : 1,
                          settings->padding.items[i], settings->padding.items[i]};

        if (sliding.before < 0 || (sliding.kernel > 0 && sliding.kernel != weight->sizes[i + 2]))
            return decline(call, "the kernel does not check this padding or kernel_size");
        TRY(require_valid_window(call, sliding));
        TRY(settings->transposed
                ? transposed_size(call, size, sliding, settings->output_padding.items[i], slot)
                : count_windows(call, size, sliding, false, slot));
    }
    return TINFER_OK;
}

/* Only the dilated kernels take `dilation`, and only the transposed ones `output_padding`. */
RULE slow_convolution(rule_call *call, int64_t space, tensor input, tensor weight, int_list kernel,
                      optional_tensor bias, int_list stride, int_list padding, int_list dilation,
                      int_list output_padding)
{
    const convolution_settings settings = {stride,         padding, dilation,
                                           output_padding, 1,       output_padding.given};
    int channel_dim = input->rank - (int)space - 1;
    tinfer_dim taken;
    draft result;

    TRY(begin_draft(call, input->rank, &result));
    TRY(slow_kernel_sizes(call, space, input, weight, kernel, &settings, result.sizes));
    if (!dilation.given)
        TRY(require_rank(call, input, (int)space + 2));
    taken = weight->sizes[!settings.transposed];
    /* The plain 3-d kernel works out the groups from the channels. */
    if (space == 3 && !dilation.given && input->sizes[1] % taken == 0 &&
        weight->sizes[0] % (input->sizes[1] / taken) == 0)
        taken = input->sizes[1];
    TRY(require_size(call, input, channel_dim, taken));
    if (bias)
        TRY(require_sizes(call, bias, DIMS(result.sizes[channel_dim])));
    return finish_images(call, result, slow_kernel_is_channels_last(call, space, input, weight));
}

RULE slow_convolution_gradients(rule_call *call, tensor grad, tensor input, tensor weight,
                                int_list kernel, int_list stride, int_list padding,
                                any_value wanted)
{
    const convolution_settings settings = {stride, padding, NO_LIST, NO_LIST, 1, false};
    bool channels_last = slow_kernel_is_channels_last(call, 2, input, weight);
    tinfer_dim sizes[MAX_IMAGE_RANK];

    TRY(require_rank(call, input, 4));
    TRY(slow_kernel_sizes(call, 2, input, weight, kernel, &settings, sizes));
    TRY(require_same_size(call, weight, 1, input, 1));
    TRY(require_sizes(call, grad, INTS(sizes, 4)));
    TRY(flag_at(wanted, 0) ? output_images_like(call, input, channels_last)
                           : output_undefined(call));
    TRY(flag_at(wanted, 1) ? output_images_like(call, weight, channels_last)
                           : output_undefined(call));
    return flag_at(wanted, 2) ? output_contiguous(call, DIMS(sizes[1])) : output_undefined(call);
}

/* oneDNN's kernel takes up to three dims of space, and NNPACK's, which has no `dilation`, two. */
RULE library_convolution(rule_call *call, tensor input, tensor weight, optional_tensor bias,
                         int_list stride, int_list padding, int_list dilation, tinfer_dim groups)
{
    const convolution_settings settings = {stride,  padding, dilation.given ? dilation : DIMS(1),
                                           DIMS(0), groups,  false};
    draft result;

    if (!dilation.given)
        TRY(require_rank(call, input, 4));
    TRY(begin_draft(call, input->rank, &result));
    TRY(convolved_sizes(call, input, weight, &settings, result.sizes));
    if (is_empty(input))
        return decline(call, "the kernel is not meant for an empty input");
    if (bias)
        TRY(require_sizes(call, bias, DIMS(result.sizes[1])));
    for (int i = 0; !dilation.given && i < 2; i++)
        REQUIRE(setting_at(padding, i) < weight->sizes[i + 2],
                "expected padding {} to be less than the kernel size {}", setting_at(padding, i),
                weight->sizes[i + 2]);
    return finish_images(call, result,
                         dilation.given && (suggests_channels_last(call, input) ||
                                            suggests_channels_last(call, weight)));
}

/* [time,batch,in] with a weight of [kernel,in,out]. */
RULE time_major_convolution(rule_call *call, tensor input, tensor weight, tensor bias,
                            int64_t padding)
{
    TRY(require_rank(call, input, 3));
    TRY(require_rank(call, weight, 3));
    TRY(require_rank(call, bias, 1));
    TRY(require_same_size(call, input, 2, weight, 1));
    TRY(require_same_size(call, weight, 2, bias, 0));
    return output_contiguous(
        call, DIMS(window_count(call, input->sizes[0],
                                (window){weight->sizes[0], 1, 1, padding, padding}, false),
                   input->sizes[1], weight->sizes[2]));
}

RULE time_major_convolution_gradients(rule_call *call, tensor grad, tensor input, tensor weight,
                                      tensor bias)
{
    TRY(require_rank(call, grad, 3));
    TRY(require_rank(call, input, 3));
    TRY(require_rank(call, weight, 3));
    TRY(require_same_size(call, input, 1, grad, 1));
    TRY(require_same_size(call, input, 2, weight, 1));
    TRY(require_same_size(call, weight, 2, grad, 2));
    TRY(output_contiguous(call, sizes_of(input)));
    TRY(output_contiguous(call, sizes_of(weight)));
    return output_contiguous(call, sizes_of(bias));
}

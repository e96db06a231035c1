/* The convolution kernels that can be called by themselves. */
#include "rules/aten/window/convolution.h"

#include "rules/aten/view/view.h"
#include "rules/kit/overlap.h"

/* The slow 2-d kernels follow their operands' layout, and the 3-d ones never do. */
static bool slow_kernel_is_channels_last(rule_call *call, int64_t space, tensor input,
                                         tensor weight)
{
    return space == 2 && input->rank == 4 &&
           (suggests_channels_last(call, input) || suggests_channels_last(call, weight));
}

static tinfer_status check_slow_settings(rule_call *call, int64_t space, int_list kernel,
                                         const convolution_settings *settings)
{
    TRY(require_list_length(call, kernel, space, "kernel_size"));
    TRY(require_list_length(call, settings->stride, space, "stride"));
    TRY(require_list_length(call, settings->padding, space, "padding"));
    if (settings->dilation.given)
        TRY(require_list_length(call, settings->dilation, space, "dilation"));
    if (settings->transposed)
        TRY(require_list_length(call, settings->output_padding, space, "output_padding"));
    for (int i = 0; i < space; i++)
        TRY(require_valid_window(
            call, (window){kernel.items[i], settings->stride.items[i],
                           settings->dilation.given ? settings->dilation.items[i] : 1, 0, 0}));
    return TINFER_OK;
}

/* The plain kernels see the weight as a matrix, and the 3-d one works out groups from it. */
static tinfer_status check_plain_operands(rule_call *call, int64_t space, tensor input,
                                          tensor weight, int_list kernel)
{
    tinfer_dim taken;

    TRY(require_rank(call, input, (int)space + 2));
    TRY(require_filled_from(call, input, space == 2 ? 2 : 1));
    if (weight->rank != 2)
        TRY(require_rank(call, weight, (int)space + 2));
    TRY(require_filled_from(call, weight, 0));
    /* The 3-d kernel trusts kernel_size, and compares the channels alone. */
    taken = space == 3 && weight->rank != 2
                ? weight->sizes[1]
                : dim_div(call, product_of(call, sizes_between(weight, 1, weight->rank)),
                          product_of(call, kernel));
    if (space == 3) {
        TRY(require_at_least(call, input->sizes[1], weight->sizes[1], "the input's channels"));
        taken = dim_mul(call, taken, dim_div(call, input->sizes[1], weight->sizes[1]));
    }
    return input->sizes[1] == 0 ? TINFER_OK : require_size(call, input, 1, taken);
}

static tinfer_status check_slow_operands(rule_call *call, int64_t space, tensor input,
                                         tensor weight, int_list kernel,
                                         const convolution_settings *settings)
{
    int channel_dim = input->rank - (int)space - 1;

    if (!settings->dilation.given)
        return check_plain_operands(call, space, input, weight, kernel);
    if (settings->transposed) {
        TRY(require_filled_from(call, input, 0));
        TRY(require_filled_from(call, weight, 0));
        if (space != 2 || weight->rank != 2)
            TRY(require_rank(call, weight, (int)space + 2));
        return require_same_size(call, weight, 0, input, channel_dim);
    }
    TRY(require_rank(call, weight, (int)space + 2));
    for (int i = 0; i < space; i++)
        TRY(require_size(call, weight, i + 2, kernel.items[i]));
    return require_same_size(call, weight, 1, input, channel_dim);
}

/* These kernels take negative padding, and the dilated ones an output size of 0. */
static tinfer_status slow_kernel_sizes(rule_call *call, int64_t space, tensor input, tensor weight,
                                       int_list kernel, const convolution_settings *settings,
                                       tinfer_dim *sizes)
{
    int channel_dim;

    TRY(require_image_rank(call, input, space));
    channel_dim = input->rank - (int)space - 1;
    TRY(check_slow_settings(call, space, kernel, settings));
    TRY(check_slow_operands(call, space, input, weight, kernel, settings));
    sizes[0] = input->sizes[0];
    sizes[channel_dim] = weight->sizes[settings->transposed];
    for (int i = 0; i < space; i++) {
        tinfer_dim size = input->sizes[channel_dim + 1 + i], *slot = &sizes[channel_dim + 1 + i];
        window sliding = {kernel.items[i], settings->stride.items[i],
                          settings->dilation.given ? settings->dilation.items[i] : 1,
                          settings->padding.items[i], settings->padding.items[i]};

        if (settings->transposed)
            TRY(transposed_size(call, size, sliding, settings->output_padding.items[i], slot));
        else if (settings->dilation.given)
            *slot = window_count(call, size, sliding, false);
        else
            TRY(count_windows(call, size, sliding, false, slot));
        REQUIRE(!settings->transposed || must_be_filled(call, *slot),
                "the padding leaves no element of {a}", ARG(input));
    }
    return TINFER_OK;
}

/* Only the dilated and transposed kernels take `dilation`, and only the latter `output_padding`. */
COLD_RULE slow_convolution(rule_call *call, int64_t space, tensor input, tensor weight,
                           int_list kernel, optional_tensor bias, int_list stride, int_list padding,
                           int_list dilation, int_list output_padding)
{
    const convolution_settings settings = {stride,         padding, dilation,
                                           output_padding, 1,       output_padding.given};
    draft result;

    if (space == 3 && !dilation.given) {
        TRY(require_dim(call, input, 1));
        TRY(require_dim(call, weight, 1));
    }
    TRY(decline_expanded_destinations(call));
    REQUIRE(space != 2 || input->rank != 3 || !suggests_channels_last(call, weight),
            "a channels-last {a} needs an input with a batch", ARG(weight));
    if (settings.transposed && space == 2 && suggests_channels_last(call, input))
        TRY(require_rank(call, weight, 4));
    /* This one kernel keeps the batch that it adds to its input, unless that is a copy. */
    if (settings.transposed && space == 2 && input->rank == 3 && is_contiguous(call, input)) {
        TRY(unsqueezed(call, input, 0));
        TRY(take_output(call, &input));
    }
    TRY(begin_draft(call, input->rank, &result));
    TRY(slow_kernel_sizes(call, space, input, weight, kernel, &settings, result.sizes));
    if (bias && !dilation.given)
        TRY(require_dim(call, bias, 0));
    if (bias)
        TRY(require_sizes(call, bias, DIMS(weight->sizes[settings.transposed])));
    if (!dilation.given || (settings.transposed && space == 2))
        TRY(require_out_apart(call, 0, bias));
    TRY(finish_images(call, result, slow_kernel_is_channels_last(call, space, input, weight)));
    return settings.transposed && input->rank == space + 1 ? restride_destination(call) : TINFER_OK;
}

COLD_RULE slow_conv2d_backward(rule_call *call, tensor grad, tensor input, tensor weight,
                               int_list kernel, int_list stride, int_list padding, any_value wanted)
{
    const convolution_settings settings = {stride, padding, NO_LIST, NO_LIST, 1, false};
    bool channels_last = slow_kernel_is_channels_last(call, 2, input, weight);
    tinfer_dim sizes[MAX_IMAGE_RANK];

    TRY(slow_kernel_sizes(call, 2, input, weight, kernel, &settings, sizes));
    TRY(require_dim(call, grad, 1));
    TRY(require_sizes(call, grad, INTS(sizes, 4)));
    /* The kernel lays this gradient out like the weight, and then wants it like the input. */
    if (channels_last && is_wanted(wanted, 1) && weight->rank == 4 &&
        !suggests_channels_last(call, weight)) {
        LET(gradient, output_contiguous(call, sizes_of(weight)));
        REQUIRE(is_contiguous_in(call, gradient, TINFER_CHANNELS_LAST),
                "expected {a} to be channels-last, as {a} is", ARG(weight), ARG(input));
    }
    TRY(is_wanted(wanted, 0) ? output_images_like(call, input, channels_last)
                             : output_undefined(call));
    TRY(is_wanted(wanted, 1) ? output_images_like(call, weight, channels_last)
                             : output_undefined(call));
    return is_wanted(wanted, 2) ? output_contiguous(call, DIMS(sizes[1])) : output_undefined(call);
}

/* oneDNN's kernel takes up to three dims of space, and NNPACK's, which has no `dilation`, two. */
COLD_RULE library_convolution(rule_call *call, tensor input, tensor weight, optional_tensor bias,
                              int_list stride, int_list padding, int_list dilation,
                              tinfer_dim groups)
{
    const convolution_settings settings = {stride,  padding, dilation.given ? dilation : DIMS(1),
                                           DIMS(0), groups,  false};
    draft result;

    if (!dilation.given) {
        TRY(require_rank(call, input, 4));
        TRY(require_list_length(call, stride, 2, "stride"));
        TRY(require_list_length(call, padding, 2, "padding"));
    } else {
        TRY(require_onednn_dtype(call, input));
    }
    TRY(begin_draft(call, input->rank, &result));
    TRY(convolved_sizes(call, input, weight, &settings, result.sizes));
    if (!must_have_elements(call, input))
        return decline(call, "what the kernel does with an empty input is not known");
    if (bias)
        TRY(require_sizes(call, bias, DIMS(result.sizes[1])));
    for (int i = 0; !dilation.given && i < 2; i++)
        REQUIRE(must_be_less(call, setting_at(padding, i), weight->sizes[i + 2]),
                "expected padding {} to be less than the kernel size {}", setting_at(padding, i),
                weight->sizes[i + 2]);
    return finish_images(call, result,
                         dilation.given && (suggests_channels_last(call, input) ||
                                            suggests_channels_last(call, weight)));
}

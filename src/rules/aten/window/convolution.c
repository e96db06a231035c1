/* convolution and its gradients. */
#include "rules/aten/window/convolution.h"

ALWAYS_INLINE tinfer_status check_settings(rule_call *call, const convolution_settings *settings,
                                           int space)
{
    TRY(require_at_least(call, settings->groups, 1, "groups"));
    TRY(require_setting(call, settings->stride, space, "stride"));
    TRY(require_setting(call, settings->padding, space, "padding"));
    TRY(require_setting(call, settings->dilation, space, "dilation"));
    return require_setting(call, settings->output_padding, space, "output_padding");
}

ALWAYS_INLINE tinfer_status count_channels(rule_call *call, tensor input, tensor weight,
                                           const convolution_settings *settings,
                                           tinfer_dim *channels)
{
    tinfer_dim groups = settings->groups, filters = weight->sizes[0];
    tinfer_dim grouped = dim_mul(call, weight->sizes[1], groups);

    REQUIRE(must_be_at_most(call, groups, filters) &&
                (groups == 1 || must_be_multiple(call, filters, groups)),
            "expected size {} of {a} at dim 0 to be a positive multiple of the {} groups", filters,
            ARG(weight), groups);
    *channels = settings->transposed ? grouped : filters;
    return require_size(call, input, 1, settings->transposed ? filters : grouped);
}

/* A batch that is empty gives an empty result either way, so only the channels are asked. */
static inline bool reaches_a_kernel(rule_call *call, tensor input)
{
    return input->sizes[0] != 0 && (input->sizes[1] > 0 || !dim_equal(call, input->sizes[1], 0));
}

static inline window window_at(tensor weight, const convolution_settings *settings, int dim)
{
    tinfer_dim padding = setting_at(settings->padding, dim - 2);

    return (window){weight->sizes[dim], setting_at(settings->stride, dim - 2),
                    setting_at(settings->dilation, dim - 2), padding, padding};
}

/* No kernel sees an input without batch or channels, so less is asked of its window. */
static COLD tinfer_status sizes_without_kernel(rule_call *call, tensor input, tensor weight,
                                               const convolution_settings *settings,
                                               tinfer_dim *sizes)
{
    for (int i = 2; i < input->rank; i++) {
        window sliding = window_at(weight, settings, i);

        TRY(require_at_least(call, sliding.stride, 1, "stride"));
        TRY(require_at_least(call, sliding.dilation, 0, "dilation"));
        TRY(require_at_least(call, sliding.before, 0, "padding"));
        if (settings->transposed)
            sizes[i] = transposed_window_size(call, input->sizes[i], sliding,
                                              setting_at(settings->output_padding, i - 2));
        else
            TRY(count_windows(call, input->sizes[i], sliding, false, &sizes[i]));
    }
    return TINFER_OK;
}

tinfer_status transposed_size(rule_call *call, tinfer_dim size, window sliding, tinfer_dim extra,
                              tinfer_dim *convolved)
{
    REQUIRE(must_be_less(call, extra, dim_max(call, sliding.stride, sliding.dilation)),
            "expected output_padding {} to be less than stride {} or dilation {}", extra,
            sliding.stride, sliding.dilation);
    *convolved = transposed_window_size(call, size, sliding, extra);
    return require_at_least(call, *convolved, 0, "the output size");
}

static __attribute__((noinline)) tinfer_status
transposed_sizes(rule_call *call, tensor input, tensor weight, const convolution_settings *settings,
                 tinfer_dim *sizes)
{
    TRY(require_filled_from(call, input, 2));
    for (int i = 2; i < input->rank; i++) {
        window sliding = window_at(weight, settings, i);

        TRY(require_valid_window(call, sliding));
        TRY(transposed_size(call, input->sizes[i], sliding,
                            setting_at(settings->output_padding, i - 2), &sizes[i]));
    }
    return require_filled_from(call, weight, 1);
}

ALWAYS_INLINE tinfer_status sizes_of_rank(rule_call *call, int rank, tensor input, tensor weight,
                                          const convolution_settings *settings, tinfer_dim *sizes)
{
    TRY(require_rank(call, input, rank));
    TRY(check_settings(call, settings, rank - 2));
    TRY(count_channels(call, input, weight, settings, &sizes[1]));
    sizes[0] = input->sizes[0];
    for (int i = 0; i < settings->output_padding.count; i++)
        if (UNLIKELY(settings->output_padding.items[i]))
            TRY(require_at_least(call, settings->output_padding.items[i], 0, "output_padding"));
    if (UNLIKELY(!reaches_a_kernel(call, input)))
        return sizes_without_kernel(call, input, weight, settings, sizes);
    REQUIRE(rank <= MAX_IMAGE_RANK, "expected at most {} dims of space, but got {}", MAX_SPACE,
            rank - 2);
    if (settings->transposed)
        return transposed_sizes(call, input, weight, settings, sizes);
#pragma GCC unroll 2
    for (int i = 2; i < rank; i++)
        TRY(slide_along(call, input, i, window_at(weight, settings, i), false, &sizes[i]));
    return TINFER_OK;
}

tinfer_status convolved_sizes(rule_call *call, tensor input, tensor weight,
                              const convolution_settings *settings, tinfer_dim *sizes)
{
    TRY(require_rank_at_least(call, weight, 3));
    /* A constant lets the compiler unroll the usual rank. */
    return LIKELY(weight->rank == 4)
               ? sizes_of_rank(call, 4, input, weight, settings, sizes)
               : sizes_of_rank(call, weight->rank, input, weight, settings, sizes);
}

/* The result is the input times a number from the weight, viewed with the right sizes. */
static COLD tinfer_status output_without_kernel(rule_call *call, tensor input, tensor weight,
                                                tinfer_dim *sizes)
{
    if (dim_equal(call, input->sizes[1], 0))
        sizes[1] = 0;
    else
        TRY(require_filled_from(call, weight, 0));
    return output_contiguous(call, INTS(sizes, input->rank));
}

HOT_RULE convolution(rule_call *call, tensor input, tensor weight, optional_tensor bias,
                     int_list stride, int_list padding, int_list dilation, bool transposed,
                     int_list output_padding, tinfer_dim groups)
{
    const convolution_settings settings = {stride,         padding, dilation,
                                           output_padding, groups,  transposed};
    tinfer_dim sizes[MAX_RANK];
    bool channels_last;

    TRY(convolved_sizes(call, input, weight, &settings, sizes));
    if (bias) {
        TRY(require_rank(call, bias, 1));
        TRY(require_size(call, bias, 0, sizes[1]));
    }
    if (UNLIKELY(!reaches_a_kernel(call, input)))
        return output_without_kernel(call, input, weight, sizes);
    TRY(ask_device(call, convolution, &(convolution_call){input, weight, &settings, sizes}, bias,
                   &channels_last));
    return output_images(call, INTS(sizes, input->rank), channels_last);
}

static COLD tinfer_status zero_gradients(rule_call *call, tensor input, tensor weight,
                                         int_list bias_sizes, any_value wanted)
{
    TRY(flag_at(wanted, 0) ? output_like(call, input, NO_FORMAT) : output_undefined(call));
    TRY(flag_at(wanted, 1) ? output_like(call, weight, NO_FORMAT) : output_undefined(call));
    if (!flag_at(wanted, 2))
        return output_undefined(call);
    REQUIRE(bias_sizes.given, "expected bias_sizes, since {a} is empty", ARG(input));
    return output_contiguous(call, bias_sizes);
}

/* That of a 1-d convolution keeps the height that was added for the kernel. */
static tinfer_status unwanted_weight_gradient(rule_call *call, tensor weight, bool channels_last)
{
    const tinfer_dim *sizes = weight->sizes;

    if (weight->rank > 3)
        return output_images_like(call, weight, channels_last);
    return output_images(call, DIMS(sizes[0], sizes[1], 1, sizes[2]), channels_last);
}

/* oneDNN lets some sizes pass for a transposed convolution, or if the input gets no gradient. */
static COLD tinfer_status require_gradient_size(rule_call *call, tensor grad, int dim,
                                                tinfer_dim size, bool transposed, any_value wanted)
{
    tinfer_status status = require_size(call, grad, dim, size);
    bool is_unread = !flag_at(wanted, 0) && (dim == 0 || !flag_at(wanted, 1));

    return is_unread || (transposed && dim != 1) ? unchecked(status) : status;
}

HOT_RULE convolution_backward(rule_call *call, tensor grad, tensor input, tensor weight,
                              int_list bias_sizes, int_list stride, int_list padding,
                              int_list dilation, bool transposed, int_list output_padding,
                              tinfer_dim groups, any_value wanted)
{
    const convolution_settings settings = {stride,         padding, dilation,
                                           output_padding, groups,  transposed};
    tinfer_dim sizes[MAX_RANK];
    gradient_layout layout;

    /* oneDNN takes a dilation of 0 for none. */
    for (int i = 0; i < dilation.count; i++)
        if (UNLIKELY(!dilation.items[i]))
            return unchecked(require_at_least(call, 0, 1, "dilation"));
    TRY(convolved_sizes(call, input, weight, &settings, sizes));
    TRY(require_rank(call, grad, input->rank));
    for (int i = 0; !transposed && i < output_padding.count; i++)
        REQUIRE(must_equal(call, output_padding.items[i], 0),
                "expected no output_padding unless transposed, but got {}",
                output_padding.items[i]);
    if (UNLIKELY(!reaches_a_kernel(call, input) || dim_equal(call, input->sizes[0], 0)))
        return zero_gradients(call, input, weight, bias_sizes, wanted);
    for (int i = 0; i < grad->rank; i++)
        if (UNLIKELY(grad->sizes[i] != sizes[i]))
            TRY(require_gradient_size(call, grad, i, sizes[i], transposed, wanted));
    TRY(ask_device(call, convolution_backward, &(convolution_call){input, weight, &settings, sizes},
                   grad, wanted, &layout));
    TRY(flag_at(wanted, 0) ? output_images_like(call, input, layout.input_channels_last)
                           : output_undefined(call));
    if (flag_at(wanted, 1))
        TRY(output_images_like(call, weight, layout.weight_channels_last));
    else if (flag_at(wanted, 2) && layout.weight_with_bias)
        TRY(unwanted_weight_gradient(call, weight, layout.weight_channels_last));
    else
        TRY(output_undefined(call));
    return flag_at(wanted, 2) ? output_contiguous(call, DIMS(sizes[1])) : output_undefined(call);
}

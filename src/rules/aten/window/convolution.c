/* convolution and its gradients. */
#include "rules/aten/window/convolution.h"

/* What convolved_sizes gives for a small valid 2-d convolution. False for any other. */
ALWAYS_INLINE bool fill_plane_sizes(tensor input, tensor weight, convolution_settings settings,
                                    tinfer_dim *sizes)
{
    tinfer_dim groups = settings.groups;

    if (input->rank != 4 || weight->rank != 4 || settings.transposed ||
        !is_plane_setting(settings.stride) || !is_plane_setting(settings.padding) ||
        !is_plane_setting(settings.dilation) || !is_plane_setting(settings.output_padding) ||
        (plane_setting(settings.output_padding, 0) | plane_setting(settings.output_padding, 1)))
        return false;
    if (input->sizes[0] == 0 || !is_small_count(groups) || !is_small_count(weight->sizes[0]) ||
        !is_small_count(weight->sizes[1]) || input->sizes[1] != weight->sizes[1] * groups ||
        (groups != 1 && (uint32_t)weight->sizes[0] % (uint32_t)groups))
        return false;
    sizes[0] = input->sizes[0];
    sizes[1] = weight->sizes[0];
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        tinfer_dim padding = plane_setting(settings.padding, i);

        sizes[i + 2] = small_window_count(
            input->sizes[i + 2], (window){weight->sizes[i + 2], plane_setting(settings.stride, i),
                                          plane_setting(settings.dilation, i), padding, padding});
    }
    return sizes[2] && sizes[3];
}

SYMBOLIC_RULE convolution(rule_call *call, tensor input, tensor weight, optional_tensor bias,
                          int_list stride, int_list padding, int_list dilation, bool transposed,
                          int_list output_padding, tinfer_dim groups)
{
    const convolution_settings settings = {stride,         padding, dilation,
                                           output_padding, groups,  transposed};
    tinfer_dim sizes[4];

    if (LIKELY(fill_plane_sizes(input, weight, settings, sizes) &&
               (!bias || (bias->rank == 1 && bias->sizes[0] == sizes[1])))) {
        if (is_surely_channels_first(input) && is_surely_channels_first(weight))
            return output_planes(call, sizes, false);
        /* Every 2-d kernel keeps this layout, unless its groups are too small to show it. */
        if ((is_surely_channels_last(call, input) ||
             (groups == 1 && is_surely_channels_last(call, weight))) &&
            (groups == 1 || (input->sizes[2] > 1 && sizes[2] > 1)))
            return output_planes(call, sizes, true);
    }
    return output_convolved(
        call, input, weight, bias,
        &(convolution_settings){stride, padding, dilation, output_padding, groups, transposed});
}

static tinfer_status zero_gradients(rule_call *call, tensor input, tensor weight,
                                    int_list bias_sizes, any_value wanted)
{
    TRY(flag_at(wanted, 0) ? output_like(call, input, NO_FORMAT) : output_undefined(call));
    TRY(flag_at(wanted, 1) ? output_like(call, weight, NO_FORMAT) : output_undefined(call));
    if (!flag_at(wanted, 2))
        return output_undefined(call);
    REQUIRE(bias_sizes.given, "expected bias_sizes, since {a} is empty", ARG(input));
    return output_contiguous(call, bias_sizes);
}

/* oneDNN gives the weight's gradient with the bias's, and a 1-d one keeps its added height. */
static tinfer_status unwanted_weight_gradient(rule_call *call, tensor weight, bool channels_last)
{
    const tinfer_dim *sizes = weight->sizes;

    if (weight->rank > 3)
        return output_images_like(call, weight, channels_last);
    return output_in_format(call, DIMS(sizes[0], sizes[1], 1, sizes[2]),
                            channels_last ? TINFER_CHANNELS_LAST : TINFER_CONTIGUOUS_FORMAT);
}

SYMBOLIC_RULE convolution_gradients(rule_call *call, tensor grad, tensor input, tensor weight,
                                    int_list bias_sizes, int_list stride, int_list padding,
                                    int_list dilation, bool transposed, int_list output_padding,
                                    tinfer_dim groups, any_value wanted)
{
    const convolution_settings settings = {stride,         padding, dilation,
                                           output_padding, groups,  transposed};
    convolution_layout layout;
    tinfer_dim sizes[MAX_RANK];

    if (UNLIKELY(!fill_plane_sizes(input, weight, settings, sizes)))
        TRY(convolved_sizes(call, input, weight, &settings, sizes));
    TRY(require_rank(call, grad, input->rank));
    for (int i = 0; !transposed && i < output_padding.count; i++)
        REQUIRE(must_equal(call, output_padding.items[i], 0),
                "expected no output_padding unless transposed, but got {}",
                output_padding.items[i]);
    if (UNLIKELY(input->sizes[0] == 0 || input->sizes[1] == 0))
        return zero_gradients(call, input, weight, bias_sizes, wanted);
    for (int i = 0; i < grad->rank; i++)
        if (UNLIKELY(grad->sizes[i] != sizes[i]))
            TRY(require_size(call, grad, i, sizes[i]));

    layout = layout_of_convolution(call, input, weight, &settings, sizes);
    TRY(flag_at(wanted, 0) ? output_images_like(call, input, layout.grad_input)
                           : output_undefined(call));
    if (flag_at(wanted, 1))
        TRY(output_images_like(call, weight, layout.grad_weight));
    else if (flag_at(wanted, 2) && convolves_with_onednn(call, input, weight, &settings))
        TRY(unwanted_weight_gradient(call, weight, layout.grad_weight));
    else
        TRY(output_undefined(call));
    return flag_at(wanted, 2) ? output_contiguous(call, DIMS(sizes[1])) : output_undefined(call);
}

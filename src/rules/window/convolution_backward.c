/* The gradients of a convolution. */
#include "rules/window/convolution.h"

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
    convolution_layout layout = {false, false, false};
    tinfer_dim sizes[MAX_RANK];

    TRY(convolved_sizes(call, input, weight, &settings, sizes));
    TRY(require_rank(call, grad, input->rank));
    for (int i = 0; !transposed && i < output_padding.count; i++)
        REQUIRE(must_equal(call, output_padding.items[i], 0),
                "expected no output_padding unless transposed, but got {}",
                output_padding.items[i]);
    if (UNLIKELY(input->sizes[0] == 0 || input->sizes[1] == 0))
        return zero_gradients(call, input, weight, bias_sizes, wanted);
    for (int i = 0; i < grad->rank; i++)
        TRY(require_size(call, grad, i, sizes[i]));
    if (looks_channels_last(call, input) || looks_channels_last(call, weight))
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

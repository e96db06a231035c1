/* The gradients of a convolution's gradients, which are convolutions again. */
#include "rules/aten/window/convolution.h"

#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/view/geometry.h"

static tinfer_status convolved(rule_call *call, tensor input, tensor weight,
                               convolution_settings settings)
{
    return convolution(call, input, weight, NULL, settings.stride, settings.padding,
                       settings.dilation, settings.transposed, settings.output_padding,
                       settings.groups);
}

/* Replaces the last output by its part that `model` has room for. */
static tinfer_status crop_to(rule_call *call, tensor model)
{
    draft cropped;
    tensor whole;

    TRY(take_output(call, &whole));
    TRY(draft_from(call, whole, 0, &cropped));
    for (int i = 2; i < whole->rank; i++)
        cropped.sizes[i] = dim_min(call, whole->sizes[i], model->sizes[i]);
    return finish_view(call, cropped, whole, whole->offset);
}

static tinfer_status add_last_output(rule_call *call, optional_tensor *sum)
{
    tensor term;

    TRY(take_output(call, &term));
    if (!*sum) {
        *sum = term;
        return TINFER_OK;
    }
    TRY(binary(call, *sum, term));
    return take_output(call, sum);
}

static tinfer_status bias_over(rule_call *call, tensor bias, tensor grad)
{
    tinfer_dim sizes[MAX_RANK];

    for (int i = 0; i < grad->rank; i++)
        sizes[i] = i == 1 ? bias->sizes[0] : 1;
    LET(packed, made_contiguous(call, bias, TINFER_CONTIGUOUS_FORMAT));
    LET(aligned, viewed(call, packed, INTS(sizes, grad->rank)));
    return expanded(call, aligned, sizes_of(grad));
}

/* The batch is summed over as if it were the channels, group by group. */
static tinfer_status weight_gradient(rule_call *call, tensor input_grad, tensor grad, tensor weight,
                                     convolution_settings settings)
{
    const convolution_settings across = {
        settings.dilation, settings.padding, settings.stride, settings.output_padding, 1, false};
    tensor operands[] = {settings.transposed ? grad : input_grad,
                         settings.transposed ? input_grad : grad},
           result;
    draft joined;

    for (int i = 0; i < 2; i++) {
        LET(swapped, transposed(call, operands[i], 0, 1));
        TRY(narrowed(call, swapped, 0, 0, dim_div(call, swapped->sizes[0], settings.groups)));
        TRY(take_output(call, &operands[i]));
    }
    TRY(convolved(call, operands[0], operands[1], across));
    TRY(take_output(call, &result));
    if (dim_less(call, 1, settings.groups)) {
        TRY(begin_draft_like(call, result, &joined));
        joined.sizes[1] = dim_mul(call, joined.sizes[1], settings.groups);
        TRY(finish_images(call, joined, suggests_channels_last(call, result)));
        TRY(take_output(call, &result));
    }
    TRY(transposed(call, result, 0, 1));
    return crop_to(call, weight);
}

static tinfer_status input_gradient(rule_call *call, tensor weight_grad, tensor grad, tensor input,
                                    convolution_settings settings)
{
    tinfer_dim unused[MAX_SPACE];

    settings.transposed = !settings.transposed;
    for (int i = 0; settings.transposed && i < input->rank - 2; i++) {
        tinfer_dim padding = setting_at(settings.padding, i);
        window sliding = {weight_grad->sizes[i + 2], setting_at(settings.stride, i),
                          setting_at(settings.dilation, i), padding, padding};

        unused[i] = dim_sub(call, input->sizes[i + 2],
                            transposed_window_size(call, grad->sizes[i + 2], sliding, 0));
    }
    if (settings.transposed)
        settings.output_padding = INTS(unused, input->rank - 2);
    TRY(convolved(call, grad, weight_grad, settings));
    return crop_to(call, input);
}

static bool has_padding(rule_call *call, int_list padding)
{
    for (int i = 0; i < padding.count; i++)
        if (!usually_equal(call, padding.items[i], 0))
            return true;
    return false;
}

/* Takes gradients for the three results of convolution_backward, and gives those of its operands.
 */
COLD_RULE convolution_double_backward(rule_call *call, optional_tensor input_grad,
                                      optional_tensor weight_grad, optional_tensor bias_grad,
                                      tensor grad, tensor weight, tensor input, int_list stride,
                                      int_list padding, int_list dilation, bool is_transposed,
                                      int_list output_padding, tinfer_dim groups)
{
    const convolution_settings settings = {stride,         padding, dilation,
                                           output_padding, groups,  is_transposed};
    tinfer_dim sizes[MAX_RANK];
    optional_tensor sum = NULL;

    /* For three dims of space, the operator works out the groups from the channels. */
    if (stride.count > 2)
        TRY(unchecked(convolved_sizes(call, input, weight, &settings, sizes)));
    if (is_empty(call, input))
        input_grad = weight_grad = NULL;
    if (input_grad) {
        TRY(convolved(call, input_grad, weight, settings));
        TRY(add_last_output(call, &sum));
    }
    if (weight_grad) {
        TRY(convolved(call, input, weight_grad, settings));
        TRY(add_last_output(call, &sum));
    }
    /* The operator checks nothing itself, and its further steps trust the sizes. */
    if (convolved_sizes(call, input, weight, &settings, sizes) != TINFER_OK ||
        require_sizes(call, grad, INTS(sizes, input->rank)) != TINFER_OK ||
        (input_grad && require_sizes(call, input_grad, sizes_of(input)) != TINFER_OK) ||
        (weight_grad && require_sizes(call, weight_grad, sizes_of(weight)) != TINFER_OK) ||
        (bias_grad && bias_grad->rank != 1) ||
        (!is_transposed && has_padding(call, output_padding)))
        return decline(call, "what the kernel does with operands that are not those of one "
                             "convolution is not known");
    if (bias_grad) {
        TRY(bias_over(call, bias_grad, grad));
        TRY(add_last_output(call, &sum));
    }
    TRY(sum ? output_same(call, sum) : output_undefined(call));
    TRY(weight_grad ? input_gradient(call, weight_grad, grad, input, settings)
                    : output_undefined(call));
    return input_grad ? weight_gradient(call, input_grad, grad, weight, settings)
                      : output_undefined(call);
}

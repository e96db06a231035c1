/* conv2d and its kin, which prepare their operands for convolution. */
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/view/view.h"
#include "rules/aten/window/convolution.h"
#include "rules/aten/window/padding.h"

/* "same" pads the input first where the two sides need different amounts. */
RULE convolution_mode(rule_call *call, tensor input, tensor weight, optional_tensor bias,
                      int_list stride, string_value mode, int_list dilation, tinfer_dim groups)
{
    tinfer_dim even[MAX_RANK], odd[2 * MAX_RANK];
    int space = weight->rank - 2;
    bool uneven = false;

    if (string_is(mode, "valid"))
        return convolution(call, input, weight, bias, stride, DIMS(0), dilation, false, DIMS(0),
                           groups);
    REQUIRE(string_is(mode, "same"), "expected padding to be \"same\" or \"valid\"");
    TRY(require_rank_at_least(call, weight, 3));
    TRY(require_setting(call, stride, space, "stride"));
    TRY(require_setting(call, dilation, space, "dilation"));
    for (int i = 0; i < space; i++) {
        tinfer_dim *sides = &odd[2 * (size_t)(space - 1 - i)];
        tinfer_dim total =
            dim_mul(call, setting_at(dilation, i), dim_sub(call, weight->sizes[i + 2], 1));

        REQUIRE(must_equal(call, setting_at(stride, i), 1),
                "expected stride 1 with \"same\" padding, but got {}", setting_at(stride, i));
        even[i] = dim_div(call, total, 2);
        sides[0] = 0;
        sides[1] = dim_mod(call, total, 2);
        uneven = uneven || !dim_equal(call, sides[1], 0);
    }
    if (uneven) {
        TRY(constant_pad_nd(call, input, INTS(odd, 2 * space)));
        set_output_dtype(call, last_output(call), input->dtype);
        TRY(take_output(call, &input));
    }
    return convolution(call, input, weight, bias, stride, INTS(even, space), dilation, false,
                       DIMS(0), groups);
}

static tinfer_status take_real_part(rule_call *call, tensor *self)
{
    draft part;

    TRY(begin_draft_like(call, *self, &part));
    for (int i = 0; i < part.rank; i++)
        part.strides[i] = dim_mul(call, (*self)->strides[i], 2);
    TRY(finish_view(call, part, *self, 0));
    set_output_dtype(call, last_output(call), real_dtype_of((*self)->dtype));
    return take_output(call, self);
}

/* conv2d and its kin. `padding` is numbers or a mode. Complex operands are convolved part by part,
 * and the results added up. */
RULE convolution_layer(rule_call *call, int64_t space, tensor input, tensor weight,
                       optional_tensor bias, int_list stride, any_value padding, int_list dilation,
                       tinfer_dim groups, int_list output_padding)
{
    bool lacks_batch = input->rank - 2 != space, in_parts = is_complex(input->dtype);
    tinfer_tensor *result;

    TRY(require_image_rank(call, input, space));
    /* With a mode or transposed, the layer leaves this check to the kernel. */
    if (UNLIKELY(bias && bias->dtype != input->dtype) && padding->tag != TINFER_STRING &&
        !output_padding.given)
        return require_same_dtype(call, input, bias);
    if (UNLIKELY(lacks_batch)) {
        TRY(unsqueezed(call, input, 0));
        TRY(take_output(call, &input));
    }
    if (UNLIKELY(in_parts)) {
        TRY(take_real_part(call, &input));
        TRY(take_real_part(call, &weight));
        if (bias)
            TRY(take_real_part(call, &bias));
    }
    if (padding->tag == TINFER_STRING)
        TRY(convolution_mode(call, input, weight, bias, stride, padding, dilation, groups));
    else
        TRY(convolution(call, input, weight, bias, stride, as_int_list(padding), dilation,
                        output_padding.given, output_padding.given ? output_padding : DIMS(0),
                        groups));
    if (UNLIKELY(in_parts)) {
        TRY(take_output(call, &input));
        TRY(unary(call, input));
    }
    if (UNLIKELY(lacks_batch)) {
        result = &last_output(call)->tensor;
        result->rank--;
        result->sizes++;
        result->strides++;
    }
    return TINFER_OK;
}

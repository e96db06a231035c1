/* convolution, and the operators that lead to it. */
#include "rules/window/convolution.h"

#include "rules/pointwise/iterator.h"
#include "rules/window/padding.h"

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
                (groups == 1 || must_equal(call, dim_mod(call, filters, groups), 0)),
            "expected size {} of {a} at dim 0 to be a positive multiple of the {} groups", filters,
            ARG(weight), groups);
    *channels = settings->transposed ? grouped : filters;
    return require_size(call, input, 1, settings->transposed ? filters : grouped);
}

/* No kernel sees an input without batch or channels, so less is asked of its window. */
static tinfer_status size_without_kernel(rule_call *call, tinfer_dim size, window sliding,
                                         bool transposed, tinfer_dim extra, tinfer_dim *convolved)
{
    TRY(require_at_least(call, sliding.stride, 1, "stride"));
    TRY(require_at_least(call, sliding.dilation, 0, "dilation"));
    TRY(require_at_least(call, sliding.before, 0, "padding"));
    if (!transposed)
        return count_windows(call, size, sliding, false, convolved);
    *convolved = transposed_window_size(call, size, sliding, extra);
    return TINFER_OK;
}

tinfer_status transposed_size(rule_call *call, tinfer_dim size, window sliding, tinfer_dim extra,
                              tinfer_dim *convolved)
{
    REQUIRE(dim_less(call, extra, dim_max(call, sliding.stride, sliding.dilation)),
            "expected output_padding {} to be less than stride {} or dilation {}", extra,
            sliding.stride, sliding.dilation);
    *convolved = transposed_window_size(call, size, sliding, extra);
    return require_at_least(call, *convolved, 0, "the output size");
}

ALWAYS_INLINE bool reaches_a_kernel(tensor input)
{
    return input->sizes[0] != 0 && input->sizes[1] != 0;
}

ALWAYS_INLINE tinfer_status fill_sizes(rule_call *call, tensor input, tensor weight,
                                       const convolution_settings *settings, tinfer_dim *sizes)
{
    int space = weight->rank - 2;

    TRY(require_rank_at_least(call, weight, 3));
    TRY(require_rank(call, input, weight->rank));
    TRY(check_settings(call, settings, space));
    TRY(count_channels(call, input, weight, settings, &sizes[1]));
    sizes[0] = input->sizes[0];
    for (int i = 0; i < space; i++) {
        tinfer_dim size = input->sizes[i + 2], padding = setting_at(settings->padding, i);
        tinfer_dim extra = setting_at(settings->output_padding, i);
        window sliding = {weight->sizes[i + 2], setting_at(settings->stride, i),
                          setting_at(settings->dilation, i), padding, padding};

        TRY(require_at_least(call, extra, 0, "output_padding"));
        if (UNLIKELY(!reaches_a_kernel(input))) {
            TRY(size_without_kernel(call, size, sliding, settings->transposed, extra,
                                    &sizes[i + 2]));
            continue;
        }
        REQUIRE(size != 0, "expected {a} to have elements, but it has size 0 at dim {}", ARG(input),
                i + 2);
        REQUIRE(i < MAX_SPACE, "expected at most {} dims of space, but got {}", MAX_SPACE, space);
        TRY(require_valid_window(call, sliding));
        if (UNLIKELY(settings->transposed))
            TRY(transposed_size(call, size, sliding, extra, &sizes[i + 2]));
        else
            TRY(count_windows(call, size, sliding, false, &sizes[i + 2]));
    }
    return TINFER_OK;
}

tinfer_status convolved_sizes(rule_call *call, tensor input, tensor weight,
                              const convolution_settings *settings, tinfer_dim *sizes)
{
    return fill_sizes(call, input, weight, settings, sizes);
}

/* The result is the input times a number from the weight, viewed with the right sizes. */
static tinfer_status finish_without_kernel(rule_call *call, tensor input, tensor weight,
                                           draft result)
{
    if (input->sizes[1] == 0)
        result.sizes[1] = 0;
    else
        TRY(require_filled_from(call, weight, 0));
    return finish_contiguous(call, result);
}

/* Only oneDNN gives a result without elements. */
static tinfer_status check_transposed_result(rule_call *call, tensor input, tensor weight, const convolution_settings *settings, draft result)
{
    TRY(require_filled_from(call, weight, 1));
    for (int i = 2; i < result.rank; i++)
        REQUIRE(result.sizes[i] != 0 || convolves_with_onednn(call, input, weight, settings), "the padding leaves no element at dim {}", i);
    return TINFER_OK;
}

SYMBOLIC_RULE convolution(rule_call *call, tensor input, tensor weight, optional_tensor bias,
                          int_list stride, int_list padding, int_list dilation, bool transposed,
                          int_list output_padding, tinfer_dim groups)
{
    const convolution_settings settings = {stride,         padding, dilation,
                                           output_padding, groups,  transposed};
    draft result;

    TRY(begin_draft(call, input->rank, &result));
    TRY(fill_sizes(call, input, weight, &settings, result.sizes));
    if (bias) {
        TRY(require_rank(call, bias, 1));
        TRY(require_size(call, bias, 0, result.sizes[1]));
    }
    if (UNLIKELY(!reaches_a_kernel(input)))
        return finish_without_kernel(call, input, weight, result);
    if (UNLIKELY(transposed))
        TRY(check_transposed_result(call, input, weight, &settings, result));
    if (!looks_channels_last(call, input) && !looks_channels_last(call, weight))
        return finish_contiguous(call, result);
    return finish_images(call, result,
                         layout_of_convolution(call, input, weight, &settings, result.sizes).output);
}

/* "same" pads the input first where the two sides need different amounts. */
SYMBOLIC_RULE convolution_by_mode(rule_call *call, tensor input, tensor weight,
                                  optional_tensor bias, int_list stride, string_value mode,
                                  int_list dilation, tinfer_dim groups)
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
        uneven = uneven || sides[1] != 0;
    }
    if (uneven) {
        TRY(constant_padding(call, input, INTS(odd, 2 * space)));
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

static tinfer_status add_batch(rule_call *call, tensor *self)
{
    draft batched;

    TRY(begin_draft(call, (*self)->rank + 1, &batched));
    for (int i = 1; i < batched.rank; i++) {
        batched.sizes[i] = (*self)->sizes[i - 1];
        batched.strides[i] = (*self)->strides[i - 1];
    }
    batched.sizes[0] = 1;
    batched.strides[0] = dim_mul(call, batched.sizes[1], batched.strides[1]);
    TRY(finish_view(call, batched, *self, 0));
    return take_output(call, self);
}

/* conv2d and its kin. `padding` is numbers or a mode. Complex operands are convolved part by part,
 * and the results added up. */
SYMBOLIC_RULE convolution_layer(rule_call *call, int64_t space, tensor input, tensor weight,
                                optional_tensor bias, int_list stride, any_value padding,
                                int_list dilation, tinfer_dim groups, int_list output_padding)
{
    bool lacks_batch = input->rank != space + 2, in_parts = is_complex(input->dtype);
    tinfer_tensor *result;

    TRY(require_image_rank(call, input, space));
    if (UNLIKELY(lacks_batch))
        TRY(add_batch(call, &input));
    if (UNLIKELY(in_parts)) {
        TRY(take_real_part(call, &input));
        TRY(take_real_part(call, &weight));
    }
    if (padding->tag == TINFER_STRING)
        TRY(convolution_by_mode(call, input, weight, bias, stride, padding, dilation, groups));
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

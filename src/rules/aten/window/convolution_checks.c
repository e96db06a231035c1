/* A convolution of any kind, checked at length. */
#include "rules/aten/window/convolution.h"

static tinfer_status check_settings(rule_call *call, const convolution_settings *settings,
                                    int space)
{
    TRY(require_at_least(call, settings->groups, 1, "groups"));
    TRY(require_setting(call, settings->stride, space, "stride"));
    TRY(require_setting(call, settings->padding, space, "padding"));
    TRY(require_setting(call, settings->dilation, space, "dilation"));
    return require_setting(call, settings->output_padding, space, "output_padding");
}

static tinfer_status count_channels(rule_call *call, tensor input, tensor weight,
                                    const convolution_settings *settings, tinfer_dim *channels)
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

static bool reaches_a_kernel(tensor input)
{
    return input->sizes[0] != 0 && input->sizes[1] != 0;
}

/* Only oneDNN gives a result without elements. */
static tinfer_status check_transposed_result(rule_call *call, tensor input, tensor weight,
                                             const convolution_settings *settings,
                                             const tinfer_dim *sizes)
{
    TRY(require_filled_from(call, weight, 1));
    for (int i = 2; i < input->rank; i++)
        REQUIRE(!dim_equal(call, sizes[i], 0) ||
                    convolves_with_onednn(call, input, weight, settings),
                "the padding leaves no element at dim {}", i);
    return TINFER_OK;
}

tinfer_status convolved_sizes(rule_call *call, tensor input, tensor weight,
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
        if (!reaches_a_kernel(input)) {
            TRY(size_without_kernel(call, size, sliding, settings->transposed, extra,
                                    &sizes[i + 2]));
            continue;
        }
        REQUIRE(size != 0, "expected {a} to have elements, but it has size 0 at dim {}", ARG(input),
                i + 2);
        REQUIRE(i < MAX_SPACE, "expected at most {} dims of space, but got {}", MAX_SPACE, space);
        TRY(require_valid_window(call, sliding));
        if (settings->transposed)
            TRY(transposed_size(call, size, sliding, extra, &sizes[i + 2]));
        else
            TRY(count_windows(call, size, sliding, false, &sizes[i + 2]));
    }
    if (settings->transposed && reaches_a_kernel(input))
        return check_transposed_result(call, input, weight, settings, sizes);
    return TINFER_OK;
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

tinfer_status output_convolved(rule_call *call, tensor input, tensor weight, optional_tensor bias,
                               const convolution_settings *settings)
{
    draft result;

    TRY(begin_draft(call, input->rank, &result));
    TRY(convolved_sizes(call, input, weight, settings, result.sizes));
    if (bias)
        TRY(require_sizes(call, bias, DIMS(result.sizes[1])));
    if (!reaches_a_kernel(input))
        return finish_without_kernel(call, input, weight, result);
    return finish_images(call, result,
                         layout_of_convolution(call, input, weight, settings, result.sizes).output);
}

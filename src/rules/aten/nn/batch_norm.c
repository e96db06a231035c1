/* Normalisation of each channel, over the batch or over one item of it. */
#include "rules/kit/dtype_vocabulary.h"
#include "rules/kit/images.h"
#include "rules/targets/target.h"

static bool is_contiguous_in_some_format(rule_call *call, tensor self)
{
    return is_contiguous(call, self) ||
           is_contiguous_in(call, self, channels_last_format(self->rank));
}

/* With a last size of 1, a tensor can be contiguous with its channels last and not look it. */
static inline bool is_channels_first(tensor input)
{
    return input->rank < 4 || (is_surely_channels_first(input) && size_at(input, -1) > 1);
}

/* For any binding of the symbols, both kernels put such an input's elements in the same places. */
static COLD bool is_symbolic_channels_last(rule_call *call, tensor input)
{
    return !is_surely_contiguous_in(call, input, TINFER_CONTIGUOUS_FORMAT) &&
           is_surely_contiguous_in(call, input, channels_last_format(input->rank)) &&
           suggests_channels_last(call, input);
}

/* The fast kernel asks how the input is contiguous, and the other what it looks like. The two
 * differ only with sizes of 1. */
static inline bool kernel_decides_layout(rule_call *call, tensor input)
{
    return !is_channels_first(input) &&
           !(is_surely_channels_last(call, input) && input->sizes[1] > 1 && input->sizes[2] > 1) &&
           !(call->symbols && is_symbolic_channels_last(call, input));
}

static inline tinfer_status output_like_input(rule_call *call, tensor input, bool fast_kernel)
{
    return output_images_like(call, input,
                              fast_kernel ? !is_contiguous(call, input)
                                          : suggests_channels_last(call, input));
}

static COLD bool takes_fast_kernel(rule_call *call, tensor input,
                                   const optional_tensor parameters[4], optional_tensor out)
{
    for (int i = 0; i < 4; i++)
        if (parameters[i] && !is_contiguous(call, parameters[i]))
            return false;
    /* An out= that is resized is contiguous. */
    return is_contiguous_in_some_format(call, input) &&
           (!out || !same_sizes(call, sizes_of(out), sizes_of(input)) ||
            is_contiguous_in_some_format(call, out));
}

/* The kernels read one number for each channel, whatever the parameter holds. */
static inline tinfer_status check_parameter(rule_call *call, optional_tensor parameter,
                                            tinfer_dim channels)
{
    if (!parameter)
        return TINFER_OK;
    TRY(require_rank(call, parameter, 1));
    REQUIRE(must_be_at_most(call, channels, parameter->sizes[0]),
            "expected {a} to have {} elements, but got {}", ARG(parameter), channels,
            parameter->sizes[0]);
    return TINFER_OK;
}

/* The fast kernel takes a weight or bias of any rank, and the other one broadcasts all that it does
 * not update. */
COLD static tinfer_status check_odd_parameter(rule_call *call, tensor parameter,
                                              tinfer_dim channels, bool is_running,
                                              bool fast_kernel, bool training)
{
    if (fast_kernel && !is_running && parameter->rank != 1 &&
        must_be_at_most(call, channels, element_count(call, parameter)))
        return TINFER_OK;
    if (fast_kernel || (is_running && training))
        return check_parameter(call, parameter, channels);
    TRY(require_rank(call, parameter, 1));
    if (dim_equal(call, channels, 1))
        return decline(call,
                       "what the kernel does when it broadcasts {a} over one channel is not known",
                       ARG(parameter));
    return require_expandable(call, parameter, DIMS(channels));
}

/* Both kernels read every parameter as the first one's dtype. Outside training, the slow one first
 * takes the root of the variances, which turns integers into the default dtype. */
static COLD tinfer_status check_mixed_parameters(rule_call *call, tensor input,
                                                 const optional_tensor parameters[4], tensor first,
                                                 int index, bool training)
{
    tensor other = parameters[index];
    bool becomes_alike = index == 3 && !training && first->dtype == input->dtype &&
                         rule_float(other->dtype, call->default_dtype) == first->dtype;

    if (is_surely_empty(input) ||
        (becomes_alike && !takes_fast_kernel(call, input, parameters, out_argument(call))))
        return TINFER_OK;
    return require_same_dtype(call, first, other);
}

/* `counted` is for the layer, which counts each parameter's elements before any kernel sees them.
 */
ALWAYS_INLINE tinfer_status output_normalized(rule_call *call, tensor input,
                                              const optional_tensor parameters[4], bool training,
                                              bool counted)
{
    optional_tensor first = NULL;

    TRY(require_dim(call, input, 1));
    REQUIRE(training || (counted ? parameters[2] && parameters[3] : parameters[2] || parameters[3]),
            "expected running_mean and running_var outside training");
    REQUIRE_AS(VALUE_ERROR, !parameters[2] == !parameters[3],
               "expected both running_mean and running_var, or neither");
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        if (!parameters[i])
            continue;
        first = first ? first : parameters[i];
        if (UNLIKELY(parameters[i]->dtype != first->dtype))
            TRY(check_mixed_parameters(call, input, parameters, first, i, training));
        if (LIKELY(parameters[i]->rank == 1 && parameters[i]->sizes[0] == input->sizes[1]))
            continue;
        if (counted)
            TRY(require_element_count(call, parameters[i], input->sizes[1]));
        TRY(check_odd_parameter(call, parameters[i], input->sizes[1], i >= 2,
                                takes_fast_kernel(call, input, parameters, out_argument(call)),
                                training));
    }
    return output_like_input(call, input,
                             kernel_decides_layout(call, input) &&
                                 takes_fast_kernel(call, input, parameters, NULL));
}

static tinfer_status output_vector(rule_call *call, tinfer_dim length)
{
    draft result;

    TRY(begin_draft(call, 1, &result));
    result.sizes[0] = length;
    result.strides[0] = 1;
    push_fresh(call, result, dim_mul(call, length, item_size(call->dtypes[0])));
    return TINFER_OK;
}

/* The statistics are empty outside training. `reserves` adds the buffer that only cuDNN fills, and
 * `returns_running` the updated copies of the running statistics. */
RULE native_batch_norm(rule_call *call, tensor input, optional_tensor weight, optional_tensor bias,
                       optional_tensor mean, optional_tensor variance, bool training, bool reserves,
                       bool returns_running)
{
    TRY(output_normalized(call, input, (const optional_tensor[]){weight, bias, mean, variance},
                          training, false));
    REQUIRE(!training || must_have_elements(call, input),
            "expected {a} to have elements in training", ARG(input));
    TRY(output_vector(call, training ? input->sizes[1] : 0));
    TRY(output_vector(call, training ? input->sizes[1] : 0));
    if (reserves)
        TRY(training && out_argument_at(call, 3) ? output_same(call, out_argument_at(call, 3))
                                                 : output_vector(call, 0));
    if (!returns_running || !mean || !variance)
        return TINFER_OK;
    TRY(output_like(call, mean, NO_FORMAT));
    return output_like(call, variance, NO_FORMAT);
}

/* Outside training the out= form leaves the statistics as they are. */
RULE native_batch_norm_out(rule_call *call, tensor input, optional_tensor weight,
                           optional_tensor bias, optional_tensor mean, optional_tensor variance,
                           bool training, tensor saved_mean, tensor saved_deviation)
{
    const optional_tensor parameters[] = {weight, bias, mean, variance};

    if (training)
        return native_batch_norm(call, input, weight, bias, mean, variance, true, false, false);
    TRY(output_normalized(call, input, parameters, false, false));
    if ((saved_mean->rank != 1 || saved_deviation->rank != 1) && !is_surely_empty(input) &&
        takes_fast_kernel(call, input, parameters, out_argument(call)))
        return require_rank(call, saved_mean->rank != 1 ? saved_mean : saved_deviation, 1);
    TRY(output_same(call, saved_mean));
    return output_same(call, saved_deviation);
}

/* An empty input is cloned, then scaled and shifted by the first weight and bias. */
static tinfer_status output_empty_normalized(rule_call *call, tensor input,
                                             const optional_tensor affine[2])
{
    for (int i = 0; i < 2; i++) {
        if (!affine[i])
            continue;
        TRY_AS(INDEX_ERROR, require_rank_at_least(call, affine[i], 1));
        REQUIRE_AS(INDEX_ERROR, must_be_filled(call, affine[i]->sizes[0]),
                   "expected {a} to have elements", ARG(affine[i]));
        if (affine[i]->rank > 1)
            return decline(call, "how {a} is broadcast against an empty input is not known",
                           ARG(affine[i]));
    }
    return output_like(call, input, NO_FORMAT);
}

static inline tinfer_status require_one_per_channel(rule_call *call, tensor input,
                                                    const optional_tensor parameters[4])
{
    for (int i = 0; i < 4; i++)
        if (parameters[i])
            TRY(require_element_count(call, parameters[i], input->sizes[1]));
    return TINFER_OK;
}

RULE batch_norm(rule_call *call, tensor input, optional_tensor weight, optional_tensor bias,
                optional_tensor mean, optional_tensor variance, bool training)
{
    const optional_tensor parameters[] = {weight, bias, mean, variance};

    if (UNLIKELY(is_surely_empty(input) ||
                 (call->symbols && input->rank > 1 && dim_equal(call, input->sizes[1], 0))))
        return output_empty_normalized(call, input, parameters);
    if (UNLIKELY(input->rank < 2)) {
        /* Only a parameter makes the layer count the channels before the kernel does. */
        return raising(
            call, weight || bias || mean || variance ? TINFER_RUNTIME_ERROR : TINFER_INDEX_ERROR,
            require_rank_at_least(call, input, 2));
    }
    return output_normalized(call, input, parameters, training, true);
}

/* The last return numbers the implementation, which is 0 on CPU. */
RULE batch_norm_impl_index(rule_call *call, tensor input, optional_tensor weight,
                           optional_tensor bias, optional_tensor mean, optional_tensor variance,
                           bool training)
{
    if (input->rank < 2 && is_empty(call, input))
        return decline(
            call, "what the kernel takes for the channels of {a}, which has none, is not known",
            ARG(input));
    TRY(batch_norm(call, input, weight, bias, mean, variance, training));

    for (int i = 0; i < 2; i++)
        TRY(output_vector(call, training || is_empty(call, input) ? input->sizes[1] : 0));
    TRY(output_vector(call, 0));
    return output_value(call, tinfer_int(0));
}

RULE batch_norm_update_stats(rule_call *call, tensor input, optional_tensor mean,
                             optional_tensor variance)
{
    TRY(require_dim(call, input, 1));
    TRY(require_filled_from(call, input, 0));
    TRY(check_parameter(call, mean, input->sizes[1]));
    TRY(check_parameter(call, variance, input->sizes[1]));
    TRY(output_vector(call, input->sizes[1]));
    return output_vector(call, input->sizes[1]);
}

RULE batch_norm_backward(rule_call *call, tensor grad, tensor input, optional_tensor weight,
                         optional_tensor mean, optional_tensor variance, optional_tensor saved_mean,
                         optional_tensor saved_deviation, any_value wanted)
{
    const optional_tensor statistics[] = {mean, variance, saved_mean, saved_deviation};
    bool fast_kernel;

    TRY(require_dim(call, input, 1));
    TRY(require_sizes(call, grad, sizes_of(input)));
    TRY(check_parameter(call, weight, input->sizes[1]));
    for (int i = 0; i < 4; i++)
        if (statistics[i])
            TRY(require_rank(call, statistics[i], 1));
    fast_kernel = kernel_decides_layout(call, input) && is_contiguous_in_some_format(call, input) &&
                  is_contiguous_in_some_format(call, grad) &&
                  suggests_channels_last(call, grad) == suggests_channels_last(call, input);
    if (flag_at(wanted, 0))
        TRY(output_like_input(call, input, fast_kernel));
    else
        TRY(output_undefined(call));
    for (uint32_t i = 1; i < 3; i++)
        TRY(flag_at(wanted, i) ? output_vector(call, input->sizes[1]) : output_undefined(call));
    return TINFER_OK;
}

COLD_RULE batch_norm_impl_index_backward(rule_call *call, int64_t choice, tensor grad, tensor input,
                                         optional_tensor weight, optional_tensor mean,
                                         optional_tensor variance, optional_tensor saved_mean,
                                         optional_tensor saved_deviation, bool training,
                                         any_value wanted)
{
    if (!must_have_elements(call, input))
        return decline(call, "the gradients of an empty input are not known");
    REQUIRE(!training || (choice >= 0 && choice <= 2), "expected impl_index 0, 1 or 2, but got {}",
            choice);
    REQUIRE_AS(NOT_IMPLEMENTED_ERROR, choice == 0 || !training,
               "expected impl_index 0 on CPU, but got {}", choice);
    return batch_norm_backward(call, grad, input, weight, mean, variance, saved_mean,
                               saved_deviation, wanted);
}

/* Since 2.12, both statistics are cast if the means have another dtype than the weight or input. */
static tinfer_status require_one_dtype(rule_call *call, tensor input,
                                       const optional_tensor parameters[4])
{
    tensor model = parameters[0] ? parameters[0] : input;
    bool are_cast =
        is_since(call, RELEASE(2, 12)) && parameters[2] && parameters[2]->dtype != model->dtype;
    optional_tensor first = are_cast ? model : NULL;

    for (int i = 0; i < (are_cast ? 2 : 4); i++) {
        first = first ? first : parameters[i];
        if (parameters[i])
            TRY(require_same_dtype(call, first, parameters[i]));
    }
    return TINFER_OK;
}

/* Batch normalisation of a contiguous [1,N*C,...], with each parameter repeated N times. */
RULE instance_norm(rule_call *call, tensor input, optional_tensor weight, optional_tensor bias,
                   optional_tensor mean, optional_tensor variance, bool uses_input)
{
    const optional_tensor parameters[] = {weight, bias, mean, variance};
    bool writes_back = uses_input || !is_since(call, RELEASE(2, 12));

    REQUIRE(uses_input || (mean && variance),
            "expected running_mean and running_var without use_input_stats");
    TRY(require_dim(call, input, 1));
    REQUIRE_AS(VALUE_ERROR, !mean == !variance || is_empty(call, input),
               "expected both running_mean and running_var, or neither");
    for (int i = 0; i < 4; i++)
        if (parameters[i])
            TRY(require_rank_between(call, parameters[i], i >= 2 && writes_back, 1));
    for (int i = 2; i < 4 && writes_back; i++)
        if (parameters[i])
            TRY(require_no_overlap(call, parameters[i]));
    if (!is_empty(call, input)) {
        TRY(require_one_per_channel(call, input, parameters));
        TRY(require_one_dtype(call, input, parameters));
        return output_contiguous(call, sizes_of(input));
    }
    for (int i = 0; i < 2; i++)
        REQUIRE_AS(INDEX_ERROR,
                   !parameters[i] || (must_be_filled(call, input->sizes[0]) &&
                                      must_have_elements(call, parameters[i])),
                   "cannot apply {a} to an empty batch or to no channels", ARG(parameters[i]));
    /* The means over an empty batch of one channel fit statistics of any length. */
    if (writes_back && !(input->sizes[0] == 0 && dim_equal(call, input->sizes[1], 1)))
        TRY(require_one_per_channel(call, input,
                                    (const optional_tensor[]){NULL, NULL, mean, variance}));
    return output_contiguous(call, sizes_of(input));
}

COLD_RULE quantized_batch_norm(rule_call *call, tensor input, optional_tensor weight,
                               optional_tensor bias, tensor mean, tensor variance)
{
    REQUIRE(weight && bias, "expected both weight and bias");
    if (is_surely_empty(input))
        return output_like(call, input, NO_FORMAT);
    TRY(require_rank_between(call, input, 2, MAX_IMAGE_RANK));
    TRY(require_one_per_channel(call, input,
                                (const optional_tensor[]){weight, bias, mean, variance}));
    return output_images_like(call, input, input->rank > 3);
}

/* To and from quantized tensors, and the fake quantization of training. */
#include "rules/aten/factory/factory.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/view/contents.h"
#include "rules/aten/view/view.h"

static int elements_per_byte(tinfer_dtype dtype)
{
    return dtype == TINFER_QUINT4X2 ? 2 : dtype == TINFER_QUINT2X4 ? 4 : 1;
}

COLD_RULE new_quantized(rule_call *call, int_list sizes, memory_format format)
{
    int per_byte = elements_per_byte(call->dtypes[0]);
    tinfer_tensor *made;

    TRY(output_in_format(call, sizes, format));
    made = &last_output(call)->tensor;
    if (per_byte > 1 && made->rank)
        made->storage_bytes =
            dim_mul(call, product_of(call, sizes_between(made, 0, made->rank - 1)),
                    dim_ceil_div(call, size_at(made, -1), per_byte));
    return TINFER_OK;
}

/* The kernel passes the format on twice, and then objects to that. */
COLD_RULE empty_quantized(rule_call *call, int_list sizes, memory_format format)
{
    REQUIRE(format == NO_FORMAT, "memory_format cannot be given");
    return new_quantized(call, sizes, format);
}

/* Quantizing and dequantizing both keep channels-last, and nothing else of a layout. */
COLD_RULE requantized(rule_call *call, tensor self)
{
    return new_quantized(call, sizes_of(self), suggested_format(call, self));
}

COLD_RULE quantize_per_tensor_dynamic(rule_call *call, tensor self, tinfer_dtype dtype)
{
    if (dtype == TINFER_F16)
        return self->dtype == dtype ? made_contiguous(call, self, TINFER_CONTIGUOUS_FORMAT)
                                    : contiguous_like(call, self);
    REQUIRE(must_have_elements(call, self), "expected {a} to have an element", ARG(self));
    return requantized(call, self);
}

COLD_RULE dequantized(rule_call *call, tensor self)
{
    return is_quantized(self->dtype) ? requantized(call, self) : converted(call, self, TINFER_F32);
}

COLD_RULE quantize_per_tensor(rule_call *call, tensor self, int64_t zero_point)
{
    tinfer_dtype dtype = call->dtypes[0];
    int64_t least = dtype == TINFER_QINT32 ? INT32_MIN : dtype == TINFER_QINT8 ? INT8_MIN : 0;
    int64_t most = least ? -least - 1 : UINT8_MAX;

    REQUIRE(zero_point >= least && zero_point <= most, "zero_point {} is out of bounds for {t}",
            zero_point, dtype);
    return requantized(call, self);
}

COLD_RULE quantize_per_tensor_by_tensors(rule_call *call, tensor self, tensor scale,
                                         tensor zero_point)
{
    TRY(require_one_element(call, scale));
    TRY(require_one_element(call, zero_point));
    return requantized(call, self);
}

static tinfer_status require_parameter_pairs(rule_call *call, tensor scales, tensor zero_points)
{
    TRY(require_rank(call, scales, 1));
    return require_sizes(call, zero_points, sizes_of(scales));
}

COLD_RULE empty_per_channel_affine_quantized(rule_call *call, int_list sizes, tensor scales,
                                             tensor zero_points, memory_format format)
{
    TRY(require_parameter_pairs(call, scales, zero_points));
    return new_quantized(call, sizes, format);
}

COLD_RULE make_per_channel_quantized_tensor(rule_call *call, tensor self, tensor scales,
                                            tensor zero_points)
{
    return empty_per_channel_affine_quantized(call, sizes_of(self), scales, zero_points, NO_FORMAT);
}

static tinfer_status require_channel_parameters(rule_call *call, tensor self, tensor scales,
                                                tensor zero_points, int64_t axis)
{
    TRY(require_parameter_pairs(call, scales, zero_points));
    REQUIRE(axis >= 0 && axis < self->rank, "expected an axis in [0, {}], but got {}",
            self->rank - 1, axis);
    return require_same_size(call, self, (int)axis, scales, 0);
}

COLD_RULE quantize_per_channel(rule_call *call, tensor self, tensor scales, tensor zero_points,
                               int64_t axis)
{
    TRY(require_channel_parameters(call, self, scales, zero_points, axis));
    return requantized(call, self);
}

/* The kernel reads parameters[i].item(). */
static tinfer_status require_numbers_in_rows(rule_call *call, tensor parameters, int count)
{
    TRY(require_dim(call, parameters, 0));
    REQUIRE(
        !parameters->sizes[0] ||
            must_equal(call, product_of(call, sizes_between(parameters, 1, parameters->rank)), 1),
        "expected {a} to have rows of one number", ARG(parameters));
    REQUIRE_AS(INDEX_ERROR, must_be_at_most(call, count, parameters->sizes[0]),
               "expected {a} to have {} or more rows", ARG(parameters), count);
    return TINFER_OK;
}

COLD_RULE each_requantized(rule_call *call, tensor_list tensors, optional_tensor scales,
                           optional_tensor zero_points)
{
    REQUIRE_AS(NOT_IMPLEMENTED_ERROR, tensors.count || scales, "expected at least one tensor");
    TRY(require_output_count(call, tensors.count));
    if (scales && zero_points && tensors.count) {
        TRY(require_numbers_in_rows(call, scales, tensors.count));
        TRY(require_numbers_in_rows(call, zero_points, tensors.count));
    }
    for (int i = 0; i < tensors.count; i++)
        TRY((scales ? requantized : dequantized)(call, tensor_at(tensors, i)));
    return TINFER_OK;
}

COLD_RULE int_repr(rule_call *call, tensor self)
{
    int per_byte = elements_per_byte(self->dtype);

    if (per_byte == 1)
        return requantized(call, self);
    return output_contiguous(call, DIMS(dim_ceil_div(call, element_count(call, self), per_byte)));
}

/* The quantizer is no part of a tensor's description. */
COLD_RULE channel_parameters(rule_call *call)
{
    return output_data_dependent(call, DIMS(TINFER_DIM_UNKNOWN));
}

/* The values, then their mask where the schema returns one. */
COLD_RULE fake_quantize_per_tensor(rule_call *call, tensor self, int64_t least, int64_t most,
                                   optional_int zero_point)
{
    REQUIRE(least <= most, "expected quant_min to be at most quant_max, but got {} and {}", least,
            most);
    REQUIRE(!zero_point.given || (zero_point.value >= least && zero_point.value <= most),
            "expected zero_point in [{}, {}], but got {}", least, most, zero_point.value);
    for (int i = 0; i < call->op->return_count && i < 2; i++)
        TRY(tensor_like(call, self, NO_FORMAT));
    return TINFER_OK;
}

COLD_RULE fake_quantize_per_tensor_by_tensors(rule_call *call, tensor self, tensor scale,
                                              tensor zero_point, int64_t least, int64_t most,
                                              optional_tensor enabled)
{
    if (enabled)
        TRY(require_one_element(call, enabled));
    TRY(require_one_element(call, scale));
    TRY(require_one_element(call, zero_point));
    return fake_quantize_per_tensor(call, self, least, most, NO_INT);
}

COLD_RULE fake_quantize_learnable_per_tensor_affine(rule_call *call, tensor self, tensor scale,
                                                    tensor zero_point, int64_t least, int64_t most)
{
    TRY(require_numbers_in_rows(call, scale, 1));
    TRY(require_numbers_in_rows(call, zero_point, 1));
    return fake_quantize_per_tensor(call, self, least, most, NO_INT);
}

COLD_RULE fake_quantize_per_channel(rule_call *call, tensor self, tensor scales, tensor zero_points,
                                    int64_t axis, int64_t least, int64_t most)
{
    int wrapped;

    TRY(require_parameter_pairs(call, scales, zero_points));
    TRY(wrap_real_dim(call, self, axis, &wrapped));
    TRY(require_channel_parameters(call, self, scales, zero_points, axis));
    REQUIRE(must_have_elements(call, scales), "expected at least one channel");
    return fake_quantize_per_tensor(call, self, least, most, NO_INT);
}

static bool is_surely_on(tensor flag)
{
    const tinfer_value *number = flag->contents;

    if (number && number->tag == TINFER_INT_LIST)
        return number->length == 1 && number->as.integers[0] > 0;
    if (number && number->tag == TINFER_LIST)
        number = number->length == 1 ? number->as.items : NULL;
    return number && scalar_real(number) >= 1;
}

/* With both flags off no kernel runs, and any dtypes pass. */
static tinfer_status check_observed_dtypes(rule_call *call, const tensor observed[3],
                                           tensor observer_on)
{
    for (int i = 0; i < 3; i++) {
        if (observed[i]->dtype == TINFER_F32)
            continue;
        if (is_surely_on(observer_on))
            return invalid(call, "{a} is {t}, but the observer takes only f32", ARG(observed[i]),
                           observed[i]->dtype);
        return decline(call, "whether the observer is on to refuse {t} is not known",
                       observed[i]->dtype);
    }
    return TINFER_OK;
}

/* For a whole tensor they are read as numbers, and for rows they go to a kernel. */
static tinfer_status check_quantizer_dtypes(rule_call *call, tensor scale, tensor zero_point,
                                            tensor quantizer_on, bool per_row)
{
    const tinfer_dtype_set points = DTYPE_BIT(I32) | DTYPE_BIT(F32),
                           wide = DTYPE_BIT(I64) | DTYPE_BIT(F64);

    if (per_row ? scale->dtype == TINFER_F32 && dtype_in(zero_point->dtype, points)
                : dtype_in(scale->dtype, STANDARD_FLOATING_DTYPES) &&
                      dtype_in(zero_point->dtype, points | wide))
        return TINFER_OK;
    if (per_row && is_surely_on(quantizer_on)) {
        REQUIRE(dtype_in(scale->dtype, DTYPE_BIT(F32) | DTYPE_BIT(BF16)),
                "{a} is {t}, but it takes only f32", ARG(scale), scale->dtype);
        REQUIRE(dtype_in(zero_point->dtype, points | DTYPE_BIT(F16)),
                "{a} is {t}, but it takes only i32, f16 or f32", ARG(zero_point),
                zero_point->dtype);
    }
    return decline(call, "what it does with a scale of {t} and a zero point of {t} is not known",
                   scale->dtype, zero_point->dtype);
}

static tinfer_status require_observable(rule_call *call, tensor self, int64_t axis, bool per_row)
{
    REQUIRE(!per_row || axis == 0, "the observer takes only axis 0, but got {}", axis);
    return require_filled_from(call, self, per_row);
}

/* The kernel writes parameters[i] for each of the statistics. */
static tinfer_status require_numbers_for(rule_call *call, tensor parameters, tensor statistics)
{
    TRY(require_dim(call, parameters, 0));
    REQUIRE_AS(
        INDEX_ERROR, must_be_at_most(call, element_count(call, statistics), parameters->sizes[0]),
        "expected {a} to have a row for each element of {a}", ARG(parameters), ARG(statistics));
    return TINFER_OK;
}

/* Statistics that are empty get their sizes first, and so do the scale and the zero point. */
static tinfer_status require_quantizable(rule_call *call, tensor self, const tensor state[4],
                                         int64_t axis, bool per_row)
{
    if (per_row && is_empty(call, state[0]))
        return TINFER_OK;
    if (per_row) {
        TRY(require_numbers_for(call, state[2], state[0]));
        TRY(require_numbers_for(call, state[3], state[0]));
        return require_channel_parameters(call, self, state[2], state[3], axis);
    }
    for (int i = 0; i < 4; i++) {
        if (i >= 2)
            TRY(require_numbers_for(call, state[i], state[0]));
        TRY(require_one_element(call, state[i]));
    }
    return TINFER_OK;
}

COLD_RULE fused_moving_avg_obs_fake_quant(rule_call *call, tensor self, tensor observer_on,
                                          tensor fake_quant_on, tensor running_min,
                                          tensor running_max, tensor scale, tensor zero_point,
                                          int64_t axis, bool per_row)
{
    const tensor state[] = {running_min, running_max, scale, zero_point};

    /* The operator that gives no mask passes an empty input through. */
    if (call->op->return_count == 1 && is_surely_empty(self))
        return tensor_like(call, self, NO_FORMAT);
    REQUIRE(axis < self->rank, "expected an axis below {}, but got {}", self->rank, axis);
    TRY(require_one_element(call, observer_on));
    TRY(require_one_element(call, fake_quant_on));
    if (per_row)
        TRY(require_dim(call, self, 1));
    if (is_surely_on(observer_on))
        TRY(require_observable(call, self, axis, per_row));
    TRY(check_observed_dtypes(call, (const tensor[]){self, running_min, running_max}, observer_on));
    if (is_surely_on(fake_quant_on))
        TRY(require_quantizable(call, self, state, axis, per_row));
    TRY(check_quantizer_dtypes(call, scale, zero_point, fake_quant_on, per_row));
    for (int i = 0; i < 4; i++)
        if ((per_row && axis < 0) || !must_have_elements(call, self) ||
            !must_equal(call, element_count(call, state[i]), per_row ? self->sizes[axis] : 1))
            return decline(call,
                           "{a} does not suit the input, and whether the observer is on to notice "
                           "is not known",
                           ARG(state[i]));
    TRY(fake_quantize_per_tensor(call, self, 0, 0, NO_INT));
    for (int i = 2; i < call->op->return_count; i++)
        TRY(tensor_like(call, state[(i - 2) % 4], NO_FORMAT));
    return TINFER_OK;
}

COLD_RULE fake_quantize_cachemask_backward(rule_call *call, tensor grad, tensor mask)
{
    TRY(require_element_count(call, mask, element_count(call, grad)));
    return is_empty(call, grad) ? output_same(call, grad) : binary(call, grad, mask);
}

/* The gradients of the input, the scales and the zero points. */
COLD_RULE fake_quantize_learnable_backward(rule_call *call, tensor grad, tensor self, tensor scales,
                                           tensor zero_points, int64_t least, int64_t most,
                                           optional_int axis)
{
    REQUIRE(least <= 0 && most >= 0, "expected [{}, {}] to include 0", least, most);
    TRY(require_element_count(call, grad, element_count(call, self)));
    if (axis.given) {
        TRY(require_channel_parameters(call, self, scales, zero_points, axis.value));
    } else {
        TRY(require_numbers_in_rows(call, scales, 1));
        TRY(require_numbers_in_rows(call, zero_points, 1));
    }
    if (axis.given)
        TRY(require_sizes(call, grad, sizes_of(self)));
    if (require_sizes(call, grad, sizes_of(self)) != TINFER_OK || !must_have_elements(call, self) ||
        (axis.given && self->rank < 2))
        return decline(
            call,
            "the results are known only for a gradient with elements and the input's own sizes");
    TRY(tensor_like(call, self, NO_FORMAT));
    TRY(output_contiguous(call, DIMS(axis.given ? scales->sizes[0] : 1)));
    return output_contiguous(call, DIMS(axis.given ? scales->sizes[0] : 1));
}

COLD_RULE choose_qparams_optimized(rule_call *call, tensor input, int64_t count)
{
    REQUIRE_AS(VALUE_ERROR, must_have_elements(call, input), "expected {a} to have an element",
               ARG(input));
    REQUIRE(count >= 0 && must_be_at_most(call, count, element_count(call, input)),
            "expected numel in [0, {}], but got {}", element_count(call, input), count);
    TRY(output_contiguous(call, DIMS(1)));
    return output_contiguous(call, DIMS(1));
}

COLD_RULE saturate_weight_to_fp16(rule_call *call, tensor weight)
{
    TRY(require_dim(call, weight, 1));
    return output_same(call, weight);
}

COLD_RULE rowwise_prune(rule_call *call, tensor weight, tensor mask)
{
    TRY(require_rank(call, weight, 2));
    TRY(require_element_count(call, mask, weight->sizes[0]));
    TRY(output_partly_known(call, DIMS(count_among(call, mask), weight->sizes[1])));
    return output_contiguous(call, DIMS(weight->sizes[0]));
}

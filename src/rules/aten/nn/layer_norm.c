/* Normalisation of each item over its last dims, or over groups of its channels. */
#include "rules/aten/reduce/reduce.h"
#include "rules/kit/images.h"
#include "rules/targets/target.h"

ALWAYS_INLINE tinfer_status require_ending(rule_call *call, tensor self, int_list sizes)
{
    for (int i = 0; i < sizes.count; i++)
        TRY(require_size(call, self, self->rank - sizes.count + i, sizes.items[i]));
    return TINFER_OK;
}

ALWAYS_INLINE tinfer_status check_affine(rule_call *call, optional_tensor parameter, int_list sizes)
{
    if (!parameter)
        return TINFER_OK;
    TRY(require_rank(call, parameter, sizes.count));
    return require_ending(call, parameter, sizes);
}

ALWAYS_INLINE tinfer_status check_layer(rule_call *call, tensor input, int_list normalized,
                                        optional_tensor weight, optional_tensor bias)
{
    REQUIRE(normalized.count > 0, "expected normalized_shape to have at least one size");
    TRY(require_rank_at_least(call, input, normalized.count));
    TRY(require_ending(call, input, normalized));
    TRY(check_affine(call, weight, normalized));
    return check_affine(call, bias, normalized);
}

static inline dim_set last_dims(tensor self, int_list sizes)
{
    return EVERY_DIM << (self->rank - sizes.count);
}

RULE layer_norm(rule_call *call, tensor input, int_list normalized, optional_tensor weight,
                optional_tensor bias, bool with_statistics)
{
    TRY(check_layer(call, input, normalized, weight, bias));
    TRY(output_contiguous(call, sizes_of(input)));
    if (!with_statistics)
        return TINFER_OK;
    TRY(output_reduced(call, input, last_dims(input, normalized), true));
    return output_twin(call);
}

static tinfer_status output_parameter_gradient(rule_call *call, optional_tensor parameter,
                                               bool wanted, const char *name)
{
    if (!wanted)
        return output_undefined(call);
    REQUIRE(parameter, "output_mask asks for the gradient of {s}, which is None", WORDS(name));
    return output_contiguous(call, sizes_of(parameter));
}

RULE native_layer_norm_backward(rule_call *call, tensor input, int_list normalized,
                                optional_tensor weight, optional_tensor bias, any_value wanted)
{
    TRY(check_layer(call, input, normalized, weight, bias));
    TRY(flag_at(wanted, 0) ? output_contiguous(call, sizes_of(input)) : output_undefined(call));
    TRY(output_parameter_gradient(call, weight, flag_at(wanted, 1), "weight"));
    return output_parameter_gradient(call, bias, flag_at(wanted, 2), "bias");
}

RULE rms_norm(rule_call *call, tensor input, int_list normalized, optional_tensor weight)
{
    TRY(check_affine(call, weight, normalized));
    TRY_AS(VALUE_ERROR, require_rank_at_least(call, input, normalized.count));
    TRY(check_layer(call, input, normalized, NULL, NULL));
    return output_images_like(call, input, suggests_channels_last(call, input));
}

/* This one only counts `normalized`, and broadcasts its weight. */
RULE fused_rms_norm(rule_call *call, tensor input, int_list normalized, optional_tensor weight)
{
    bool channels_last = suggests_channels_last(call, input);
    shape sizes;

    if (normalized.count > 1)
        TRY(require_dim(call, input, -normalized.count));
    if (channels_last && weight)
        TRY(unchecked(require_expandable(call, weight, sizes_of(input))));
    shape_set(&sizes, sizes_of(input));
    if (weight)
        TRY(broadcast_into(call, &sizes, sizes_of(weight), weight));
    TRY(output_in_format(call, shape_sizes(&sizes), suggested_format(call, input)));
    return output_reduced(
        call, input, normalized.count && input->rank ? last_dims(input, normalized) : EVERY_DIM,
        true);
}

ALWAYS_INLINE tinfer_status check_groups(rule_call *call, tinfer_dim channels, int64_t groups,
                                         optional_tensor weight, optional_tensor bias)
{
    TRY(require_at_least(call, groups, 1, "the number of groups"));
    REQUIRE(must_be_multiple(call, channels, groups),
            "expected the {} channels to be a multiple of the {} groups", channels, groups);
    TRY(check_affine(call, weight, INTS(&channels, 1)));
    return check_affine(call, bias, INTS(&channels, 1));
}

RULE group_norm(rule_call *call, tensor input, int64_t groups, optional_tensor weight,
                optional_tensor bias)
{
    TRY(require_dim(call, input, 1));
    TRY(check_groups(call, input->sizes[1], groups, weight, bias));
    return output_images_like(call, input, suggests_channels_last(call, input));
}

RULE native_group_norm(rule_call *call, tensor input, optional_tensor weight, optional_tensor bias,
                       tinfer_dim batch, tinfer_dim channels, tinfer_dim area, int64_t groups)
{
    TRY(check_groups(call, channels, groups, weight, bias));
    TRY(require_element_count(call, input, product_of(call, DIMS(batch, channels, area))));
    REQUIRE(is_since(call, RELEASE(2, 14)) ||
                is_contiguous_in(call, input, suggested_format(call, input)),
            "expected {a} to be contiguous", ARG(input));
    TRY(output_images_like(call, input, suggests_channels_last(call, input)));
    TRY(output_contiguous(call, DIMS(batch, groups)));
    return output_twin(call);
}

RULE native_group_norm_backward(rule_call *call, tensor grad, tensor input, tensor mean,
                                tensor deviation, optional_tensor weight, tinfer_dim batch,
                                tinfer_dim channels, tinfer_dim area, int64_t groups,
                                any_value wanted)
{
    tinfer_dim elements = product_of(call, DIMS(batch, channels, area));
    tinfer_dim statistics = dim_mul(call, batch, groups);

    TRY(require_element_count(call, grad, elements));
    TRY(require_element_count(call, input, elements));
    TRY(require_element_count(call, mean, statistics));
    TRY(require_element_count(call, deviation, statistics));
    if (weight)
        TRY(require_element_count(call, weight, channels));
    TRY(flag_at(wanted, 0) ? output_images_like(call, input, suggests_channels_last(call, input))
                           : output_undefined(call));
    TRY(output_parameter_gradient(call, weight, flag_at(wanted, 1), "weight"));
    return output_parameter_gradient(call, weight, flag_at(wanted, 2), "weight");
}

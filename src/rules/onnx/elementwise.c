/* Operators whose results have the shape of an input, or the broadcast of several. */
#include "rules/onnx/progressions.h"

ONNX_RULE onnx_identity(rule_call *call, any_value input)
{
    return output_type(call, *input);
}

/* For each return. */
ONNX_RULE onnx_same(rule_call *call, loose_tensor input)
{
    for (int i = 0; i < call->op->return_count; i++)
        TRY(output_sizes_of(call, input));
    return TINFER_OK;
}

ONNX_RULE onnx_along_axis(rule_call *call, tensor input, tinfer_dim axis)
{
    int wrapped;

    if (is_number(axis))
        TRY(wrap_axis(call, axis, input->rank, &wrapped));
    return output_sizes_of(call, input);
}

ONNX_RULE onnx_like(rule_call *call, loose_tensor input, any_value data_type)
{
    call->dtypes[0] = input->dtype;
    TRY(choose_dtype(call, 0, data_type));
    return output_sizes_of(call, input);
}

ONNX_RULE onnx_unary(rule_call *call, tensor input, fold operation)
{
    tinfer_value *elements;

    TRY(output_sizes_of(call, input));
    for (int i = 0, count = has_elements(input) ? begin_contents(call, &elements) : 0; i < count;
         i++)
        elements[i] = fold_one(call, operation, element_at(input, i), input->dtype);
    return TINFER_OK;
}

/* The dtype is already chosen. */
ONNX_RULE onnx_converted(rule_call *call, tensor input)
{
    tinfer_value *elements;

    TRY(output_sizes_of(call, input));
    for (int i = 0, count = has_elements(input) ? begin_contents(call, &elements) : 0; i < count;
         i++)
        elements[i] = cast_element(call, element_at(input, i), call->dtypes[0]);
    set_progression(call, progression_of(input));
    return TINFER_OK;
}

/* The first version names the data type. */
ONNX_RULE onnx_cast(rule_call *call, loose_tensor input, any_value to)
{
    if (to->tag == TINFER_STRING)
        call->dtypes[0] = dtype_from_text(to->as.string, to->length);
    else
        TRY(choose_dtype(call, 0, to));
    REQUIRE(call->dtypes[0], "expected the attribute 'to' to name a data type");
    return input->rank < 0 ? TINFER_OK : onnx_converted(call, input);
}

ONNX_RULE onnx_variadic(rule_call *call, tensor_list operands, fold operation)
{
    bool folds = operation != FOLD_NOTHING;
    tinfer_value *elements;
    shape sizes;

    sizes.rank = 0;
    for (int i = 0; i < operands.count; i++) {
        TRY(broadcast_into(call, &sizes, sizes_of(tensor_at(operands, i)), tensor_at(operands, i)));
        folds &= has_elements(tensor_at(operands, i));
    }
    TRY(output_sizes(call, shape_sizes(&sizes)));
    for (int i = 0, count = folds ? begin_contents(call, &elements) : 0; i < count; i++) {
        for (int j = 0; j < operands.count; j++) {
            tinfer_value next =
                broadcast_element(tensor_at(operands, j), &last_output(call)->tensor, i);

            elements[i] = j ? fold_two(call, operation, elements[i], next, call->dtypes[0]) : next;
        }
    }
    return TINFER_OK;
}

ONNX_RULE onnx_binary(rule_call *call, tensor left, tensor right, fold operation)
{
    const tinfer_value operands[] = {tinfer_tensor_value(left), tinfer_tensor_value(right)};

    TRY(onnx_variadic(call, (tensor_list){operands, 2}, operation));
    fold_progression(call, operation, left, right);
    return TINFER_OK;
}

ONNX_RULE onnx_mod(rule_call *call, tensor left, tensor right, bool fmod)
{
    return onnx_binary(call, left, right,
                       fmod                       ? FOLD_FMOD
                       : is_floating(left->dtype) ? FOLD_NOTHING
                                                  : FOLD_MOD);
}

ONNX_RULE onnx_where(rule_call *call, tensor condition, tensor if_true, tensor if_false)
{
    const tinfer_value operands[] = {tinfer_tensor_value(condition), tinfer_tensor_value(if_true),
                                     tinfer_tensor_value(if_false)};
    tinfer_value *elements;
    tensor whole;

    TRY(onnx_variadic(call, (tensor_list){operands, 3}, FOLD_NOTHING));
    whole = &last_output(call)->tensor;
    for (int i = 0, count = has_elements(condition) ? begin_contents(call, &elements) : 0;
         i < count; i++)
        elements[i] = choose_element(call, broadcast_element(condition, whole, i),
                                     broadcast_element(if_true, whole, i),
                                     broadcast_element(if_false, whole, i), call->dtypes[0]);
    return TINFER_OK;
}

ONNX_RULE onnx_clip(rule_call *call, tensor input, optional_tensor min, optional_tensor max)
{
    tinfer_value *elements;

    TRY(output_sizes_of(call, input));
    for (int i = 0, count = has_elements(input) ? begin_contents(call, &elements) : 0; i < count;
         i++) {
        elements[i] = element_at(input, i);
        if (min)
            elements[i] = fold_two(call, FOLD_MAX, elements[i], sole_element(min), input->dtype);
        if (max)
            elements[i] = fold_two(call, FOLD_MIN, elements[i], sole_element(max), input->dtype);
    }
    return TINFER_OK;
}

ONNX_RULE onnx_quantize(rule_call *call, loose_tensor input, optional_tensor zero_point,
                        any_value data_type)
{
    if (!zero_point)
        call->dtypes[0] = TINFER_U8;
    TRY(choose_dtype(call, 0, data_type));
    REQUIRE(!zero_point || !zero_point->dtype || zero_point->dtype == call->dtypes[0],
            "expected {a} to have the output's dtype {t}, but got {t}", ARG(zero_point),
            call->dtypes[0], zero_point->dtype);
    return output_sizes_of(call, input);
}

ONNX_RULE onnx_dequantize(rule_call *call, loose_tensor input, loose_tensor scale,
                          any_value data_type)
{
    if (!call->dtypes[0] && dtype_in(scale->dtype, STANDARD_FLOATING_DTYPES))
        call->dtypes[0] = scale->dtype;
    TRY(choose_dtype(call, 0, data_type));
    return output_sizes_of(call, input);
}

ONNX_RULE onnx_quantize_dynamically(rule_call *call, loose_tensor input)
{
    TRY(output_sizes_of(call, input));
    TRY(output_sizes(call, NO_DIMS));
    return output_sizes(call, NO_DIMS);
}

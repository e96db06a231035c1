/* Operators that make a tensor from attributes and numbers. */
#include "rules/onnx/progressions.h"

#include <math.h>

static tinfer_status output_literal(rule_call *call, any_value literal, tinfer_dtype dtype)
{
    bool is_list = holds_items(*literal) || holds_integers(*literal);
    tinfer_dim length = literal->length;
    tinfer_tensor made = {.dtype = dtype, .rank = is_list, .sizes = &length};

    if (dtype != TINFER_STR && length <= MAX_READ_CONTENTS)
        made.contents = literal;
    return output_type(call, tinfer_tensor_value(&made));
}

ONNX_RULE onnx_constant(rule_call *call, any_value dense, any_value sparse, any_value integer,
                        any_value integers, any_value real, any_value reals, any_value string,
                        any_value strings)
{
    const any_value literals[] = {integer, integers, real, reals, string, strings, dense, sparse};
    const tinfer_dtype dtypes[] = {TINFER_I64, TINFER_F32, TINFER_STR};
    int count = 0, given = 0;

    for (int i = 0; i < 8; i++) {
        count += !is_none(literals[i]);
        given = is_none(literals[i]) ? given : i;
    }
    REQUIRE(count == 1, "expected one attribute that gives the value, but got {}", count);
    if (literals[given]->tag == TINFER_TENSOR)
        return output_type(call, *literals[given]);
    return output_literal(call, literals[given], dtypes[given / 2]);
}

ONNX_RULE onnx_constant_of_shape(rule_call *call, int_list sizes, optional_tensor value)
{
    tinfer_value *elements, fill = value ? sole_element(value) : tinfer_double(0);

    call->dtypes[0] = value ? value->dtype : TINFER_F32;
    if (sizes.count < 0)
        return TINFER_OK;
    TRY(output_sizes(call, sizes));
    for (int i = 0, count = begin_contents(call, &elements); i < count; i++)
        elements[i] = fill;
    set_progression(call, (progression){exact_integer(call, fill), 0});
    return TINFER_OK;
}

static tinfer_dim range_length(rule_call *call, tinfer_value start, tinfer_value limit,
                               tinfer_value delta, tinfer_dtype dtype)
{
    tinfer_dtype wide = is_floating(dtype) ? TINFER_F64 : TINFER_I64;
    tinfer_value span = fold_two(call, FOLD_SUB, limit, start, wide), steps;

    if (span.tag == TINFER_INT && delta.tag == TINFER_INT)
        return dim_sub(call, 0, dim_div(call, dim_sub(call, 0, span.as.integer), delta.as.integer));
    steps =
        fold_one(call, FOLD_CEIL, fold_two(call, FOLD_DIV, span, delta, TINFER_F64), TINFER_F64);
    /* With decimal steps, rounding in single precision may give another length. */
    if (dtype == TINFER_F32 && steps.tag == TINFER_DOUBLE &&
        steps.as.real != ceilf((float)span.as.real / (float)delta.as.real))
        return UNKNOWN;
    return integer_of(call, steps);
}

ONNX_RULE onnx_range(rule_call *call, loose_tensor start, loose_tensor limit, loose_tensor delta)
{
    tinfer_value first = sole_element(start), step = sole_element(delta), *elements;
    tinfer_dtype dtype = call->dtypes[0];
    tinfer_dim length;

    REQUIRE((step.tag != TINFER_INT && step.tag != TINFER_DOUBLE) || scalar_real(&step) != 0,
            "delta cannot be 0");
    length = dim_max(call, range_length(call, first, sole_element(limit), step, dtype), 0);
    TRY(output_sizes(call, DIMS(length == UNKNOWN ? fresh_size(call, 0, UNKNOWN) : length)));
    for (int i = 0, count = is_floating(dtype) ? 0 : begin_contents(call, &elements); i < count;
         i++)
        elements[i] = i ? fold_two(call, FOLD_ADD, elements[i - 1], step, dtype) : first;
    set_progression(call, (progression){exact_integer(call, first), exact_integer(call, step)});
    return TINFER_OK;
}

ONNX_RULE onnx_of_sizes(rule_call *call, int_list sizes, any_value data_type)
{
    TRY(choose_dtype(call, 0, data_type));
    return output_sizes(call, sizes);
}

ONNX_RULE onnx_of_length(rule_call *call, tinfer_dim length, any_value data_type)
{
    return onnx_of_sizes(call, DIMS(length), data_type);
}

ONNX_RULE onnx_multinomial(rule_call *call, loose_tensor input, int64_t samples,
                           any_value data_type)
{
    if (input->rank >= 0)
        TRY(require_rank(call, input, 2));
    return onnx_of_sizes(call, DIMS(size_if_known(input, 0), samples), data_type);
}

ONNX_RULE onnx_mel_weights(rule_call *call, tinfer_dim bins, tinfer_dim dft_length,
                           any_value data_type)
{
    return onnx_of_sizes(call, DIMS(dim_add(call, dim_div(call, dft_length, 2), 1), bins),
                         data_type);
}

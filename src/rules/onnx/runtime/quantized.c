/* Quantized forms of operators that pick, join and reduce. */
#include "rules/onnx/runtime/runtime_rule.h"

ONNX_RULE ort_quantized_where(rule_call *call, tensor condition, tensor if_true, tensor if_false)
{
    const tinfer_value operands[] = {tinfer_tensor_value(condition), tinfer_tensor_value(if_true),
                                     tinfer_tensor_value(if_false)};

    return onnx_variadic(call, (tensor_list){operands, 3}, FOLD_NOTHING);
}

/* Each tensor is followed by its scale and its zero point. */
ONNX_RULE ort_quantized_concat(rule_call *call, any_value triples, optional_int axis)
{
    int count = (int)(triples->length / 3);
    tinfer_value *joined = reserve(call, (size_t)count * sizeof *joined);

    REQUIRE(triples->length % 3 == 0, "expected a scale and a zero point after each tensor", 0);
    if (!joined)
        return TINFER_BUFFER_TOO_SMALL;
    for (int i = 0; i < count; i++) {
        joined[i] = triples->as.items[(size_t)i * 3];
        if (!has_rank(&joined[i]))
            return TINFER_OK;
    }
    TRY(onnx_concat(call, (tensor_list){joined, count}, axis));
    forget_contents(call);
    return TINFER_OK;
}

/* A byte of `data` may hold several elements, along the last dim. */
ONNX_RULE ort_gather_blocks(rule_call *call, tensor data, tensor indices, int64_t axis,
                            int64_t bits)
{
    tinfer_tensor unpacked;
    shape sizes;

    TRY(require_rank_at_least(call, data, 1));
    shape_set(&sizes, sizes_of(data));
    if (data->dtype == TINFER_U8 || !data->dtype) {
        REQUIRE(bits > 0 && 8 % bits == 0, "expected bits to divide 8, but got {}", bits);
        sizes.sizes[data->rank - 1] =
            data->dtype ? dim_mul(call, size_at(data, -1), 8 / bits) : UNKNOWN;
    }
    unpacked = with_sizes(data, shape_sizes(&sizes));
    return onnx_gather(call, &unpacked, indices, axis);
}

ONNX_RULE ort_sum_integers(rule_call *call, loose_tensor data, int_list axes, bool keep_dims)
{
    if (data->dtype)
        call->dtypes[0] = data->dtype == TINFER_U8 ? TINFER_U32 : TINFER_I32;
    return data->rank < 0 ? TINFER_OK
                          : onnx_reduce(call, data, axes, keep_dims, false, FOLD_NOTHING);
}

/* Bytes in a format that the hardware chooses, then the input's sizes and its strides. */
ONNX_RULE ort_quantize_blocks(rule_call *call, loose_tensor input)
{
    TRY(output_unknown_sizes(call, 1));
    for (int i = 0; i < 2; i++)
        TRY(output_sizes(call, DIMS(input->rank < 0 ? UNKNOWN : input->rank)));
    return TINFER_OK;
}

ONNX_RULE ort_dequantize_blocks(rule_call *call, int_list sizes, any_value data_type)
{
    TRY(choose_dtype(call, 0, data_type));
    return sizes.count < 0 ? TINFER_OK : output_sizes(call, sizes);
}

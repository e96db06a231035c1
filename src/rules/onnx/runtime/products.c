/* Products of matrices: fused, transposed and quantized. */
#include "rules/onnx/runtime/runtime_rule.h"

/* With `rows_first` the rows come before the batch. A vector is never transposed. */
static tinfer_tensor as_matrices(tensor self, bool transposed, bool rows_first, shape *sizes)
{
    shape_set(sizes, sizes_of(self));
    if (rows_first)
        move_dim(sizes, 0, self->rank - 2);
    if (transposed && self->rank > 1)
        move_dim(sizes, self->rank - 1, self->rank - 2);
    return with_sizes(self, shape_sizes(sizes));
}

ONNX_RULE ort_fused_matmul(rule_call *call, tensor left, tensor right, bool left_transposed,
                           bool right_transposed, bool left_rows_first, bool right_rows_first)
{
    tinfer_tensor operands[2];
    shape sizes[2];

    if (left_rows_first || right_rows_first) {
        TRY(require_rank_at_least(call, left, 3));
        TRY(require_rank(call, right, left->rank));
    }
    operands[0] = as_matrices(left, left_transposed, left_rows_first, &sizes[0]);
    operands[1] = as_matrices(right, right_transposed, right_rows_first, &sizes[1]);
    return onnx_matmul(call, left_transposed || left_rows_first ? &operands[0] : left,
                       right_transposed || right_rows_first ? &operands[1] : right);
}

/* The weights are packed, and stand for a matrix of [inner, columns]. */
ONNX_RULE ort_matmul_packed(rule_call *call, tensor left, tinfer_dim inner, tinfer_dim columns)
{
    TRY(require_rank_at_least(call, left, 1));
    TRY(require_size(call, left, left->rank - 1, inner));
    return output_resized(call, left, left->rank - 1, columns);
}

/* The weights stand for a matrix of [N, K]. */
ONNX_RULE ort_matmul_bnb4(rule_call *call, tensor left, tinfer_dim k, tinfer_dim n, bool transposed)
{
    return transposed ? ort_matmul_packed(call, left, k, n) : ort_matmul_packed(call, left, n, k);
}

ONNX_RULE ort_matmul_fpq4(rule_call *call, tensor left, int_list right_sizes)
{
    TRY(require_length(call, right_sizes, "B_shape", 2));
    return ort_matmul_packed(call, left, item_or(right_sizes, 0, UNKNOWN),
                             item_or(right_sizes, 1, UNKNOWN));
}

/* For two unsigned operands the schema's text says u32, and its inference i32. */
ONNX_RULE ort_matmul_integer16(rule_call *call, loose_tensor left, loose_tensor right)
{
    if (left->dtype == TINFER_I16 || right->dtype == TINFER_I16)
        call->dtypes[0] = TINFER_I32;
    return left->rank < 0 || right->rank < 0 ? TINFER_OK : onnx_matmul(call, left, right);
}

/* The result is quantized if it has a zero point. */
ONNX_RULE ort_quantized_gemm(rule_call *call, loose_tensor left, loose_tensor right,
                             optional_tensor bias, bool left_transposed, bool right_transposed,
                             optional_tensor zero_point)
{
    call->dtypes[0] = zero_point ? zero_point->dtype : TINFER_F32;
    return onnx_gemm(call, left, right, bias, left_transposed, right_transposed);
}

ONNX_RULE ort_gemm_float8(rule_call *call, loose_tensor left, loose_tensor right,
                          bool left_transposed, bool right_transposed, any_value data_type)
{
    TRY(choose_dtype(call, 0, data_type));
    return onnx_gemm(call, left, right, NULL, left_transposed, right_transposed);
}

ONNX_RULE ort_inverse(rule_call *call, tensor input)
{
    TRY(require_rank_at_least(call, input, 2));
    TRY(require_same_size(call, input, -2, input, -1));
    return output_sizes_of(call, input);
}

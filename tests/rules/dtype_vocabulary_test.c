/* Each word of the dtype vocabulary, through a row that uses it. */
#include "support/expect.h"

Test(dtype_vocabulary, operands_promote_by_rank_and_kind)
{
    expect("mul.Tensor(i32[2], f64[])", "f64[2]");
    expect("mul.Tensor(f16[2], f64[])", "f16[2]");
    expect("mul.Tensor(b8[2], 2)", "i64[2]");
    expect("mul.Tensor(i8[2], 2.5)", "f32[2]");
    expect("mul.Tensor(f16[2], 1.0+2.0j)", "c32[2]");
    expect("cat([u8[1], i8[1]])", "i16[2]");
    expect("stack([i64[], f16[]])", "f16[2]");
}

Test(dtype_vocabulary, unary_rules_turn_one_dtype_into_another)
{
    expect("sin(i16[2])", "f32[2]");
    expect("sum(u8[2])", "i64[]");
    expect("sum(u8[2], dtype=f16)", "f16[]");
    expect("abs(c64[2])", "f32[2]");
    expect("complex(f64[2], f64[2])", "c128[2]");
    expect("any(u8[2])", "u8[]");
    expect("any(f32[2])", "b8[]");
    expect("float_power.Tensor_Scalar(f16[2], 2)", "f64[2]");
    expect("int_repr(qint32[2])", "i32[2]");
    expect("_make_per_tensor_quantized_tensor(i8[2], 0.5, 0)", "qint8[2]");
}

Test(dtype_vocabulary, the_first_argument_given_or_a_mode_may_choose)
{
    expect("native_layer_norm(bf16[2,3], [3], None, f32[3], 1e-05)",
           "(bf16[2,3], f32[2,1], f32[2,1])");
    expect("div.Tensor_mode(i32[2], i32[2], rounding_mode=None)", "f32[2]");
    expect("div.Tensor_mode(i32[2], i32[2], rounding_mode=\"floor\")", "i32[2]");
}

Test(dtype_vocabulary, shapes_may_choose)
{
    expect("sum_to_size(i32[2,3], [2, 3])", "i32[2,3]@self");
    expect("sum_to_size(i32[2,3], [1, 3])", "i64[1,3]");
    expect("einsum(\"ij->i\", [i32[2,3]])", "i64[2]");
}

Test(dtype_vocabulary, operands_must_match_or_cast_safely)
{
    expect_error("mm(f32[2,3], f64[3,2])", "mat2 is f64, but self is f32; they must match");
    expect_error("sin.out(i32[2], out=i32[2])", "cannot be cast to out");
    expect_error("add_.Tensor(i32[2], f32[2])", "cannot be cast to self");
    expect("add_.Tensor(f16[2], f64[2])", "f16[2]@self");
}

Test(dtype_vocabulary, a_scalar_must_fit_the_dtype)
{
    expect("masked_fill.Scalar(i8[2], b8[2], 127)", "i8[2]");
    expect_error("masked_fill.Scalar(i8[2], b8[2], 128)", "value is out of the range");
    expect("masked_fill.Scalar(u8[2], b8[2], -255)", "u8[2]");
    expect_error("masked_fill.Scalar(u8[2], b8[2], -256)", "value is out of the range");
    expect("masked_fill.Scalar(f16[2], b8[2], inf)", "f16[2]");
    expect_error("masked_fill.Scalar(f16[2], b8[2], 100000.0)", "value is out of the range");
    expect("masked_fill.Scalar(i32[2], b8[2], -65504)", "i32[2]");
    expect_error("masked_fill.Scalar(i16[2], b8[2], 40000)", "value is out of the range");
    expect_error("masked_fill.Scalar(f16[2], b8[2], 65505)", "value is out of the range");
    expect_error("full_like(i64[2], 300, dtype=i8)", "out of the range of i8");
    expect_error("masked_fill.Scalar(i32[2], b8[2], nan)", "value is out of the range");
    expect("masked_fill.Scalar(f32[2], b8[2], 1.0+0.0j)", "f32[2]");
    expect_error("masked_fill.Scalar(f32[2], b8[2], 1.0+2.0j)", "value is out of the range");
}

Test(dtype_vocabulary, conditions_measure_numbers_sizes_and_items)
{
    expect_error("pow.Tensor_Scalar(i32[2], -1)", "exponent is below 0");
    expect("pow.Tensor_Scalar(i32[2], 2)", "i32[2]");
    expect("mm(b8[0,3], b8[3,2])", "b8[0,2]");
    expect_error("mm(b8[1,3], b8[3,2])", "no kernel");
    expect("argmax(u32[3,1], 1)", "i64[3]");
    expect_error("argmax(u32[3,1], 0)", "no kernel");
    expect_error("index.Tensor(f32[3,3], [None, f32[2]])", "indices holds f32");
}

Test(dtype_vocabulary, conditions_measure_what_a_kernel_skips)
{
    expect("_adaptive_avg_pool2d(i32[2,4,3], [5, 0])", "i32[2,5,0]");
    expect_error("_adaptive_avg_pool2d(i32[2,4,3], [5, 1])", "no kernel");
    expect("_upsample_bilinear2d_aa(i32[1,2,4,3], [4, 3], False)", "i32[1,2,4,3]");
    expect_error("_upsample_bilinear2d_aa(i32[1,2,4,3], [3, 4], False)", "no kernel");
    expect("argsort(f8e5m2[3][0])", "i64[3]");
    expect_error("argsort(f8e5m2[3])", "no kernel");
    expect("linalg_vector_norm(f8e5m2[1,3,1], 2, [0, -1])", "f8e5m2[3]");
    expect_error("linalg_vector_norm(f8e5m2[1,3,1], 2, [1])", "no kernel");
    expect("var.out(f16[2,3], [1], out=f32[2])", "f32[2]@out");
    expect_error("var.out(f16[1,3], [1], out=f32[1])", "reduced to 1 element");
}

Test(dtype_vocabulary, a_missing_kernel_may_be_found_before_a_mixture)
{
    expect_raises(TINFER_RUNTIME_ERROR, "thnn_conv2d(f32[1,2,3,3], f64[2,2,1,1], [1, 1])");
    expect_raises(TINFER_NOT_IMPLEMENTED_ERROR, "thnn_conv2d(b8[1,2,3,3], f64[2,2,1,1], [1, 1])");
    expect_raises(TINFER_VALUE_ERROR, "cat([])");
}

Test(dtype_vocabulary, what_was_not_learned_is_declined)
{
    expect_no_rule("mm(b8x1[2,3], b8x1[3,2])");
    expect_no_rule("sin(2.5)");
}

#include "support/expect.h"

Test(pointwise, broadcasting_and_promotion)
{
    expect("add.Tensor(i32[2,3], f32[3])", "f32[2,3]");
    expect("add.Tensor(f16[2,1,3], f64[])", "f16[2,1,3]");
    expect("add.Tensor(i8[3], i16[4,1,1])", "i16[4,1,3]");
    expect("add.Tensor(u8[3], 2.5)", "f32[3]");
    expect("div.Tensor(i64[2], i32[2])", "f32[2]");
    expect("eq.Tensor(f32[2,1], c64[3])", "b8[2,3]");
    expect("addcmul(f32[1,3], f32[2,1], f64[4,1,1])", "f64[4,2,3]");
    expect_error("add.Tensor(f32[2,3], f32[4])", "size");
    expect_error("bitwise_and.Tensor(f32[2], f32[2])", "f32");
}

Test(pointwise, strides_follow_the_iterator)
{
    expect("add.Tensor(f32[2,3][1,2], f32[2,3])", "f32[2,3][1,2]");
    expect("add.Tensor(f32[2,3], f32[2,3][1,2])", "f32[2,3]");
    expect("add.Tensor(f32[3], f32[2,3][1,2])", "f32[2,3][1,2]");
    expect("mul.Tensor(f32[2,3,4,5][60,1,15,3], f32[3,1,1])", "f32[2,3,4,5][60,1,15,3]");
    expect("neg(f32[2,3][2,8])", "f32[2,3][1,2]");
    expect("neg(f32[2,1,1,3][3,1,3,1])", "f32[2,1,1,3]");
    expect("add.Tensor(i32[2,3][0,1], f32[2,3][1,2])", "f32[2,3]");
    expect("atan2(i32[2,3][0,1], i32[2,3][1,2])", "f32[2,3]");
    expect("float_power.Tensor_Tensor(f32[2,3][0,1], f32[2,3][1,2])", "f64[2,3]");
    expect("pow.Scalar(2, f32[2,3][1,2])", "f32[2,3]");
}

Test(pointwise, operands_in_the_order_of_rows_give_a_contiguous_result)
{
    expect("mul(f32[2,1,4][40,9,2], f32[3,1][5,0])", "f32[2,3,4]");
    expect("mul(f32[3][0], f32[2,1])", "f32[2,3]");
    expect("mul(f32[1], f32[2,0])", "f32[2,0]");
    expect("mul(f32[0,1,3], f32[0,10,3])", "f32[0,10,3]");
    expect("addcmul(f32[3], f32[2,1], f32[4,1,3][9,3,1])", "f32[4,2,3]");
    expect_error("mul(f32[2], f32[3])", "size 2 or 1 at dim 0");
    expect_error("mul(f32[2,3], f32[0,3])", "size 2 or 1 at dim 0");
}

Test(pointwise, one_operand_out_of_that_order_is_followed)
{
    expect("mul(f32[2,1,3][3,1,1], f32[3])", "f32[2,1,3][3,1,1]");
    expect("mul(f32[2,3][0,0], f32[2,3][1,2])", "f32[2,3][1,2]");
    expect("addcmul(f32[3], f32[2,1], f32[2,3][1,2])", "f32[2,3][1,2]");
}

Test(pointwise, a_tensor_without_dims_promotes_only_to_a_higher_kind)
{
    expect("mul(f16[2,3], f64[])", "f16[2,3]");
    expect("mul_(f32[2,3], f64[])", "f32[2,3]@self");
    expect("mul(f16[], f64[])", "f64[]");
    expect("mul(f16[2], c64[])", "c32[2]");
    expect("mul(i32[2], f64[])", "f64[2]");
}

Test(pointwise, written_forms)
{
    expect("add_.Tensor(f32[2,3][1,2], f64[3])", "f32[2,3][1,2]@self");
    expect("add.out(f32[2,3][1,2], f32[3], out=f64[0])", "f64[2,3][1,2]@out");
    expect("add.out(f32[2,3], f32[3], out=f32[2,3][1,2])", "f32[2,3][1,2]@out");
    expect("div.out(f32[3,2], f32[3,2], out=f32[2,2][1,2])", "f32[3,2]@out");
    expect("gelu.out(f32[10,10], out=f32[9,10][20,2])", "f32[10,10]@out");
    expect_error("add_.Tensor(f32[3], f32[2,3])", "self");
    expect_error("add_.Tensor(i32[3], f32[3])", "cast");
    expect_error("add_.Tensor(f32[2,3][0,1], f32[3])", "overlap");
}

Test(pointwise, arithmetic_checks_its_parameters)
{
    expect("div.Tensor_mode(i32[3], i64[3], rounding_mode=\"floor\")", "i64[3]");
    expect("div.Tensor_mode(i32[3], i64[3], rounding_mode=None)", "f32[3]");
    expect_error("div.Tensor_mode(f32[3], f32[3], rounding_mode=\"up\")", "rounding_mode");
    expect_error("remainder.Scalar(i32[3], 0)", "other is 0");
    expect("remainder.Scalar(i32[0], 0)", "i32[0]");
    expect_error("pow.Tensor_Scalar(i32[3], -1)", "exponent");
    expect("pow.Tensor_Scalar(i32[3], 0.5)", "f32[3]");
    expect("polygamma(2, i32[3])", "f32[3]");
    expect_error("polygamma(-1, f32[3])", "n to be");
    expect("mvlgamma(f32[2,3][1,2], 1)", "f32[2,3]");
    expect_error("mvlgamma(f32[3], 0)", "p to be");
    expect("isclose(f32[2,1], f32[3])", "b8[2,3]");
    expect_error("isclose(f32[3], f32[3], -1.0)", "rtol");
    expect("allclose(f32[0], f32[0])", "True");
}

Test(pointwise, composites)
{
    expect("ldexp.Tensor(f32[2,3][1,2], i32[3])", "f32[2,3][1,2]");
    expect("ldexp.Tensor(f32[3], i32[2,3][1,2])", "f32[2,3][1,2]");
    expect("ldexp.Tensor(f32[2,3], f64[3])", "f64[2,3]");
    expect("frexp.Tensor(f64[2,3][1,2])", "(f64[2,3][1,2], i32[2,3][1,2])");
    expect("conj_physical(f32[3])", "f32[3]@self");
    expect("conj_physical(c64[2,3][1,2])", "c64[2,3][1,2]");
}

Test(pointwise, the_dtype_chooses_the_layout)
{
    expect("angle(c64[2,3][1,2])", "f32[2,3]");
    expect("angle(f32[2,3][1,2])", "f32[2,3][1,2]");
    expect("abs(c64[2,3][1,2])", "f32[2,3][1,2]");
    expect("abs.out(c64[2,3][1,2], out=f32[0])", "f32[2,3]@out");
    expect("abs.out(c64[2,3][1,2], out=c64[0])", "c64[2,3][1,2]@out");
    expect("ldexp.Tensor(f32[1,2], f32[2,2][1,2])", "f32[2,2]");
    expect("ldexp.Tensor(f64[1,2], f64[2,2][1,2])", "f64[2,2][1,2]");
    expect("nan_to_num.out(i8[2,3][1,2], out=i8[0])", "i8[2,3]@out");
    expect("nan_to_num.out(f32[2,3][1,4], out=f32[0])", "f32[2,3][1,2]@out");
}

Test(pointwise, the_dtype_decides_whether_anything_is_written)
{
    expect("nan_to_num_(i8[2,3][0,1])", "i8[2,3][0,1]@self");
    expect_error("nan_to_num_(f32[2,3][0,1])", "overlap");
    expect("conj_physical_(f32[2][0])", "f32[2][0]@self");
    expect_error("conj_physical_(c64[2][0])", "overlap");
}

Test(pointwise, activations)
{
    expect("gelu(f32[2,3][1,2], approximate=\"tanh\")", "f32[2,3][1,2]");
    expect_error("gelu(f32[3], approximate=\"erf\")", "approximate");
    expect("gelu_backward(f64[3], f64[2,3])", "f64[2,3]");
    expect_error("hardtanh(u8[3], -1, 1)", "u8");
    expect_error("celu(f32[3], 0)", "alpha");
    expect("celu(f32[3], 2)", "f32[3]");
    expect_error("softshrink(f32[3], -1)", "lambd");
    expect("softshrink(f32[3], 1)", "f32[3]");
    expect("leaky_relu_backward(f32[2,3], f32[2,3][1,2], 0.1, False)", "f32[2,3][1,2]");
    expect_error("leaky_relu_backward(f32[3], f32[3], -0.1, True)", "slope");
    expect("log_sigmoid_forward(f32[2,3][1,2])", "(f32[2,3], f32[2,3])");
    expect("log_sigmoid_backward(f32[2,3][1,2], f32[2,3], f32[2,3])", "f32[2,3][1,2]");
}

Test(pointwise, selections)
{
    expect("clamp(i32[3], 0.5)", "f32[3]");
    expect_error("clamp(f32[3])", "min and max");
    expect("clamp.Tensor(f32[3], None, f64[2,1])", "f64[2,3]");
    expect("clamp.Tensor(f32[3], f32[4,1,1], f32[2,1])", "f32[4,2,3]");
    expect("where.self(b8[2,1], i32[3], f16[])", "f16[2,3]");
    expect("where.ScalarOther(b8[2,3][1,2], i32[3], 1.5)", "f32[2,3][1,2]");
    expect("masked_fill.Scalar(f32[2,3][1,2], b8[3], 1)", "f32[2,3]");
    expect_error("masked_fill.Tensor(f32[3], b8[3], f32[1])", "rank");
    expect("isin.Tensor_Tensor(f32[2,3][1,2], f32[4])", "b8[2,3]");
    expect_error("isin.Tensor_Tensor(f32[2,3], f32[2,2][1,2])", "view");
    expect("isin.Scalar_Tensor(1, f32[40])", "b8[]");
    expect("isin.Scalar_Tensor(0.5, u8[2,3][0,1])", "b8[]");
    expect_error("isin.Scalar_Tensor(5, u8[2,3][0,1])", "view");
}

#include "support/expect.h"

Test(factory, from_sizes)
{
    expect("zeros([2,3])", "f32[2,3]");
    expect("full([2], 1)", "i64[2]");
    expect("empty.memory_format([2,3,4,5], dtype=i8, memory_format=channels_last)",
           "i8[2,3,4,5][60,1,15,3]");
    expect("empty_strided([2,3], [1,4])", "f32[2,3][1,4]");
    expect_error("empty_strided([2,3], [1])", "strides");
    expect_error("empty_strided([2,2], [1,-2])", "negative stride");
    expect_no_rule("new_empty_strided(bf16[0,1,0], [0,1,0], [1,-2,1])");
    expect("empty_permuted([2,3,4], [2,0,1])", "f32[2,3,4][3,1,6]");
    expect_error("empty_permuted([2,3], [1,1])", "more than once");
    expect_error("empty_permuted([2,3], [0])", "physical_layout");
    expect("eye.m(2, 3)", "f32[2,3]");
    expect_error("zeros([2,-1])", "negative");
}

Test(factory, in_the_image_of_a_tensor)
{
    expect("ones_like(i32[2,3][1,2])", "i32[2,3][1,2]");
    expect("ones_like(i32[2,3][1,2], dtype=f64, memory_format=contiguous_format)", "f64[2,3]");
    expect("new_zeros(f16[2], [3,4])", "f16[3,4]");
    expect("fill.Tensor(f32[2,3][1,2], i64[])", "f32[2,3][1,2]");
    expect("_shape_as_tensor(f32[2,3,4])", "i64[3]");
    expect("_new_zeros_with_same_feature_meta(f32[5,2,3], f32[2,3][1,2], self_num_batch_dims=1)",
           "f32[5,2,3][6,1,2]");
}

Test(factory, sequences)
{
    expect("arange(5)", "i64[5]");
    expect("arange.start_step(0, 1, 0.3)", "f32[4]");
    expect("arange.start_step(7, 0, -2)", "i64[4]");
    expect("arange.start_step(0, 3.1, 1.5, dtype=i32)", "i32[3]");
    expect("arange.start_step(2.1, -2.9, -1.0, dtype=i64)", "i64[4]");
    expect_error("arange.start_step(0, 3, 0.5, dtype=i64)", "step");
    expect_error("arange.start_step(0, 5, 0)", "step");
    expect_error("arange.start_step(0, 5, -1)", "does not lead");
    expect("arange.start_out(0, 6, 1, out=f32[2,3])", "f32[2,3]@out");
    expect("range.step(0, 4, 2)", "f32[3]");
    expect("linspace(0, 1, 7)", "f32[7]");
    expect_error("linspace(0, 1, -1)", "steps");
    expect("linspace.Tensor_Tensor(f32[], f32[], 4)", "f32[4]");
    expect("_dim_arange(f32[2,5], -1)", "i64[5]");
    expect("fft_rfftfreq(9)", "f32[5]");
    expect("hann_window(6)", "f32[6]");
    expect("tril_indices(4, 3, -1)", "i64[2,6]");
    expect("triu_indices(4, 6, 2)", "i64[2,10]");
}

Test(factory, conversions_copy_only_when_they_must)
{
    expect("to.dtype(f32[2,3][1,2], f32)", "f32[2,3][1,2]@self");
    expect("to_dense_backward(f32[2,3][1,4], f64[4])", "f64[2,3][1,2]");
    expect("to.dtype(f32[2,3][1,2], f64)", "f64[2,3][1,2]");
    expect("to.dtype(f32[2,3][1,2], f32, False, True)", "f32[2,3][1,2]");
    expect("to.other(f32[3], i8[2])", "i8[3]");
    expect("clone(f32[2,3][2,8])", "f32[2,3][1,2]");
    expect("copy_(f32[2,3], i8[3])", "f32[2,3]@self");
    expect_error("copy_(f32[3], f32[2,3])", "src");
    expect("copy(f32[2,3][1,2], i8[3])", "f32[2,3][1,2]");
    expect("resolve_conj(c64[3])", "c64[3]@self");
    expect("resolve_neg(f32[3])", "f32[3]@self");
    expect("_lazy_clone(f32[2,3][2,8])", "f32[2,3][2,8]");
    expect("_to_cpu([f32[2], i8[3]])", "[f32[2]@tensors, i8[3]@tensors]");
}

Test(factory, draws_check_their_distributions)
{
    expect("uniform(f32[2,3][1,2], -200.0, 200.0)", "f32[2,3][1,2]");
    expect_error("uniform(f32[3], 1.0, 0.0)", "at most");
    expect_error("uniform(f16[3], 0.0, 100000.0)", "out of bounds");
    expect_error("normal_functional(f32[3], 0.0, -1.0)", "std");
    expect("normal.Tensor_float(f32[2,3][1,2], 1.0)", "f32[2,3]");
    expect("normal.float_float(0.0, 1.0, [2,3])", "f32[2,3]");
    expect_error("exponential(f32[3], 0.0)", "above 0");
    expect("cauchy(f32[3])", "f32[3]");
    expect_error("geometric(f32[3], 1.0)", "(0, 1)");
    expect("geometric(i32[3], 0.5)", "i32[3]");
    expect("bernoulli.p(f32[2,3][1,2], 0.5)", "f32[2,3]");
    expect_error("bernoulli_.float(f32[3], 2.0)", "[0, 1]");
    expect("bernoulli.Tensor(f32[2,3], f32[3])", "f32[2,3]");
    expect("binomial(f32[2,3][1,2], f32[2,3][1,2])", "f32[2,3]");
}

Test(factory, integer_draws_fit_their_dtype)
{
    expect("randint(5, [2,3])", "i64[2,3]");
    expect_error("randint.low(3, 3, [2])", "low bound");
    expect_error("randint(300, [2], dtype=u8)", "out of bounds");
    expect("randint_like(i8[2,3][1,2], 100)", "i8[2,3][1,2]");
    expect_error("randint_like(u8[0], 900)", "out of bounds");
    expect("randint_like.Tensor(i32[3], i64[])", "i32[3]");
    expect("randperm(4)", "i64[4]");
    expect_error("randperm(3000, dtype=f16)", "cannot count");
    expect("_sobol_engine_draw(i64[2], 4, i64[2,30], 2, 0, None)", "(f32[4,2], i64[2])");
    expect("_sobol_engine_initialize_state_(i64[2,30], 2)", "i64[2,30]@self");
}

Test(factory, sobol_ranks)
{
    expect_error("_sobol_engine_scramble_(i64[2,30], i64[2,2], 2)", "ltm");
    expect_error("_sobol_engine_ff_(i64[], 3, i64[2,30], 2, 0)", "rank");
}

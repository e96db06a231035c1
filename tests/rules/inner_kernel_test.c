/* Operators whose sizes decide which inner kernel runs, and so which dtypes they take. */
#include "support/expect.h"

Test(inner_kernel, flip_copies_whole_rows_of_any_dtype)
{
    expect("flip(u16[2,3], [0])", "u16[2,3]");
    expect("flip(u16[2,1], [1])", "u16[2,1]");
    expect_error("flip(u16[2,3], [1])", "flips single elements");
}

Test(inner_kernel, empty_products_reach_no_kernel)
{
    expect("tensordot(b8[0,3], b8[3,2], [1], [0])", "b8[0,2]");
    expect_error("tensordot(b8[2,3], b8[3,2], [1], [0])", "multiplies matrices");
    expect("linalg_multi_dot([b8[0,3], b8[3,2]])", "b8[0,2]");
    expect_error("linalg_multi_dot([b8[2,3], b8[3,2]])", "multiplies matrices");
}

Test(inner_kernel, tensordot_sums_a_dim_that_it_broadcasts)
{
    expect_error("tensordot(u16[2,2], u16[2,1,2], [0, 1], [2, 0])", "sums u16");
}

Test(inner_kernel, float8_is_multiplied_only_as_two_matrices)
{
    expect("matmul(f8e4m3fn[2,3,4], f8e4m3fn[4,5])", "f8e4m3fn[2,3,5]");
    expect_error("matmul(f8e4m3fn[2,3,4], f8e4m3fn[2,4,5])", "multiplies batches");
    expect_error("bmm(f8e4m3fn[2,3,4], f8e4m3fn[2,4,5])", "multiplies batches");
}

Test(inner_kernel, isin_sorts_many_tests_and_searches_few)
{
    expect("isin.Tensor_Tensor(u16[5], u16[40])", "b8[5]");
    expect_error("isin.Tensor_Tensor(u16[5], u16[2])", "searches a few");
}

Test(inner_kernel, logspace_fills_a_single_step)
{
    expect("logspace(0, 2, 1, dtype=b8)", "b8[1]");
    expect_error("logspace(0, 2, 2, dtype=b8)", "no kernel");
}

Test(inner_kernel, trilinear_keeps_an_integer_dtype)
{
    expect("_trilinear(i32[8,3], i32[5,3,4], i32[8,4], [1, 3], [0], [1, 2], [2, 3])", "i32[8,5]");
}

Test(inner_kernel, norms_with_mixed_dtypes)
{
    expect("batch_norm(bf16[2,3,4], f32[3], f32[3], f32[3], f32[3], False, 0.1, 1e-05, True)",
           "bf16[2,3,4]");
    expect_error("batch_norm(f32[2,3,4], f32[3], f32[3], f32[3], f16[3], False, 0.1, 1e-05, True)",
                 "must match");
    expect_error("_weight_norm(bf16[2,3], f32[2,1], 0)", "must match");
    expect_error("_weight_norm(c64[2,3], c64[2,1], 0)", "takes no c64");
}

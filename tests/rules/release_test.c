/* Operators and behaviour that only some releases have. */
#include "support/expect.h"

Test(releases, philox)
{
    expect_on("cpu-2.14,threads=1,isa=avx2", "_philox_key_split(u64[4,2], 3)", "u64[3,4,2]");
    expect_on("cpu-2.14,threads=1,isa=avx2", "_philox_key_split(u64[3], 2)", "error");
    expect_on("cpu-2.14,threads=1,isa=avx2", "_philox_key_fold_in(u64[3,2][1,3], 3)", "u64[3,2]");
    expect_on("cpu-2.14,threads=1,isa=avx2", "_philox_key_fold_in.Tensor(u64[3,2], u64[3])",
              "error");
    expect_on("cpu-2.14,threads=1,isa=avx2", "_philox_normal(f32[2,3][1,2], u64[2,1,2])",
              "f32[2,3][1,2]");
    expect_on("cpu-2.14,threads=1,isa=avx2", "_philox_uniform_(f32[2,3], u64[2,2])", "error");
}

Test(releases, new_factors)
{
    expect_on("cpu-2.14,threads=1,isa=avx2", "linalg_polar(f32[2,4,3])",
              "(f32[2,4,3], f32[2,3,3])");
    expect_on("cpu-2.14,threads=1,isa=avx2", "linalg_polar(f32[3,4])", "error");
    expect_on("cpu-2.14,threads=1,isa=avx2", "linalg_matrix_sqrth(c64[3,3][1,3])", "c64[3,3]");
}

Test(releases, changes_in_2_14)
{
    expect_on("cpu-2.14,threads=1,isa=avx2",
              "_pdist_backward(grad_output=f32[3], self=f32[3,2], p=2.0, pdist=f32[3])",
              "f32[3,2]");
    expect_error("native_group_norm(f32[2,2,2][1,2,4], None, None, 2, 2, 2, 2, 0.5)", "contiguous");
    expect("arange.start_step(0, 3.5, 1, dtype=i64)", "i64[3]");
    expect_on("cpu-2.14,threads=1,isa=avx2", "arange.start_step(0, 3.5, 1, dtype=i64)", "i64[4]");
}

Test(releases, overloads_for_named_dims)
{
    expect_on("cpu-2.12,threads=1,isa=avx2", "zeros.names([2,3], names=None)", "f32[2,3]");
    expect_on("cpu-2.12,threads=1,isa=avx2", "rename(f32[2,3][1,2], None)", "f32[2,3][1,2]@self");
    expect_on("cpu-2.12,threads=1,isa=avx2", "zeros.names([2], names=[\"N\"])", "no rule");
}

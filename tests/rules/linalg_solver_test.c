/* Solutions of linear systems. */
#include "support/expect.h"

Test(solver, solve_tells_vectors_from_matrices_by_their_sizes)
{
    expect("linalg_solve(f32[3,3], f32[3])", "f32[3]");
    expect("linalg_solve(f32[2,3,3], f32[2,3])", "f32[2,3][1,2]");
    expect("linalg_solve(f32[2,3,3], f32[3,4])", "f32[2,3,4][12,1,3]");
    expect("linalg_solve(f32[3,3], f32[2,4,3], left=False)", "f32[2,4,3]");
    expect("_linalg_solve_ex(f32[3,3], f32[2,3,4])",
           "(f32[2,3,4][12,1,3], f32[3,3][1,3], i32[3], i32[])");
    expect_error("linalg_solve(f32[3,3], f32[3], left=False)", "left is False");
    expect_error("linalg_solve(f32[3,3], f32[4,2])", "size 4");
}

Test(solver, with_factors)
{
    expect("linalg_lu_solve(f32[3,3], i32[3], f32[2,3,4])", "f32[2,3,4][12,1,3]");
    expect("linalg_lu_solve(f32[3,3], i32[3], f32[4,3], left=False)", "f32[4,3]");
    expect_error("lu_solve(f32[3,4], f32[2,3,3], i32[3])", "rank 2");
    expect("cholesky_solve(f32[3,4], f32[2,3,3])", "f32[2,3,4][12,1,3]");
    expect("_cholesky_solve_helper(f32[3,4], f32[3,3], False)", "f32[3,4][1,3]");
    expect("_cholesky_solve_helper(f32[3,4], f32[3,5], False)", "f32[3,4][1,3]");
    expect("linalg_solve_triangular(f32[2,3,3], f32[4,3], upper=True, left=False)",
           "f32[2,4,3][12,1,4]");
    expect("triangular_solve(f32[2,3,4], f32[3,3])", "(f32[2,3,4][12,1,3], f32[2,3,3][9,1,3])");
}

Test(solver, tensorsolve)
{
    expect("linalg_tensorsolve(f32[6,2,3], f32[6])", "f32[2,3]");
    expect("linalg_tensorsolve(f32[2,6,3], f32[6], [0])", "f32[3,2]");
    expect_error("linalg_tensorsolve(f32[6,2,2], f32[6])", "4 unknowns");
}

Test(solver, the_driver_chooses_the_outputs_of_lstsq)
{
    expect("linalg_lstsq(f32[5,3], f32[5,2])", "(f32[3,2][1,5], f32[0], i64[], f32[0])");
    expect("linalg_lstsq(f32[4,5,3], f32[4,5], driver=\"GELS\")",
           "(f32[4,3][5,1], f32[4,1], i64[0], f32[0])");
    expect("linalg_lstsq(f32[3,5], f32[3,2], driver=\"gelsd\")",
           "(f32[5,2][1,5], f32[0], i64[], f32[3])");
    expect("linalg_lstsq(f32[5,3], f32[5,2], driver=\"gelss\")",
           "(f32[3,2][1,5], f32[?], i64[], f32[3])");
    expect_error("linalg_lstsq(f32[5,3], f32[5,2], driver=\"qr\")", "driver");
    expect_error("linalg_lstsq(f32[5,3], f32[4,2])", "size 4");
    expect("linalg_lstsq.out(f32[5,3], f32[5,2], solution=f32[0], residuals=f32[7], rank=i64[], "
           "singular_values=f32[9])",
           "(f32[3,2][1,5]@solution, f32[7]@residuals, i64[]@rank, f32[9]@singular_values)");
    expect("linalg_lstsq.out(f32[5,3], f32[5,2], solution=f32[1], residuals=f32[7], rank=i64[], "
           "singular_values=f32[9])",
           "(f32[3,2]@solution, f32[0]@residuals, i64[]@rank, f32[0]@singular_values)");
}

/* Factors and spectra of matrices. */
#include "support/expect.h"

Test(factor, square_factors_are_column_major)
{
    expect("linalg_cholesky_ex(f32[2,3,3], upper=True)", "(f32[2,3,3][9,1,3], i32[2])");
    expect("linalg_inv(f32[3,3])", "f32[3,3][1,3]");
    expect_error("linalg_inv(f32[3,4])", "3 by 4");
    expect("cholesky(f32[3,3])", "f32[3,3][1,3]");
    expect("cholesky(f32[0,4])", "f32[0,4]");
    expect("cholesky_inverse(f32[2,3,3])", "f32[2,3,3][9,1,3]");
    expect("linalg_ldl_factor_ex(f32[2,3,3])", "(f32[2,3,3][9,1,3], i32[2,3], i32[2])");
    expect("linalg_tensorinv(f32[6,2,3], 1)", "f32[2,3,6][3,1,6]");
    expect_error("linalg_tensorinv(f32[6,2,2], 1)", "6 and 4");
    expect_error("linalg_tensorinv(f32[2,2], 0)", "ind");
}

Test(factor, lu)
{
    expect("linalg_lu_factor_ex(f32[2,3,5])", "(f32[2,3,5][15,1,3], i32[2,3], i32[2])");
    expect_error("linalg_lu_factor(f32[3,5], pivot=False)", "pivoting");
    expect("linalg_lu(f32[2,5,3])", "(f32[2,5,5], f32[2,5,3], f32[2,3,3])");
    expect("linalg_lu(f32[0,3], pivot=False)", "(f32[0], f32[0,0], f32[0,3])");
    expect("lu_unpack(f32[2,5,3], i32[2,3])", "(f32[2,5,5], f32[2,5,3], f32[2,3,3])");
    expect("lu_unpack(f32[5,3], i32[0], True, False)", "(f32[0], f32[5,3], f32[3,3])");
    expect("lu_unpack(f32[5,3], i32[3], False)", "(f32[5,5], f32[0], f32[0])");
    expect("lu_unpack(f32[2,5,3], i32[1,3])", "(f32[2,5,5], f32[2,5,3], f32[2,3,3])");
    expect("linalg_det(f32[2,3,3])", "f32[2]");
    expect("_linalg_slogdet(f32[2,3,3])", "(f32[2], f32[2], f32[2,3,3][9,1,3], i32[2,3])");
}

Test(factor, qr)
{
    expect("linalg_qr(f32[5,3])", "(f32[5,3][1,5], f32[3,3][1,3])");
    expect("linalg_qr(f32[2,5,3], \"complete\")", "(f32[2,5,5][25,1,5], f32[2,5,3][15,1,5])");
    expect("linalg_qr(f32[3,5], \"r\")", "(f32[0], f32[3,5][1,3])");
    expect_error("linalg_qr(f32[3,5], \"full\")", "mode");
    expect("qr(f32[5,3], False)", "(f32[5,5][1,5], f32[5,3][1,5])");
    expect("geqrf(f32[2,5,3])", "(f32[2,5,3][15,1,5], f32[2,3])");
    expect("linalg_householder_product(f32[2,5,3], f32[2,2])", "f32[2,5,3][15,1,5]");
    expect_error("orgqr(f32[3,5], f32[3])", "fewer rows");
    expect_error("orgqr(f32[5,3], f32[4])", "at most 3");
    expect("ormqr(f32[5,3], f32[3], f32[4,5], False)", "f32[4,5][1,4]");
    expect_error("ormqr(f32[5,3], f32[3], f32[4,5])", "input3");
}

Test(factor, older_out_kernels_copy_unless_every_argument_suits_lapack)
{
    expect("geqrf.a(f32[5,3], a=f32[0], tau=f32[3])", "(f32[5,3][1,5]@a, f32[3]@tau)");
    expect("geqrf.a(f32[5,3], a=f32[0], tau=f32[3][2])", "(f32[5,3]@a, f32[3][2]@tau)");
    expect("orgqr.out(f32[5,3], f32[3], out=f32[0])", "f32[5,3][1,5]@out");
    expect("orgqr.out(f32[5,3], f32[3], out=f64[0])", "f64[5,3]@out");
    expect("linalg_eig.out(f32[3,3], eigenvalues=c64[0], eigenvectors=c64[2])",
           "(c64[3]@eigenvalues, c64[3,3]@eigenvectors)");
}

Test(factor, powers_and_exponentials)
{
    expect("linalg_matrix_power(f32[3,3][1,3], 1)", "f32[3,3]");
    expect("linalg_matrix_power(f32[3,3], -1)", "f32[3,3][1,3]");
    expect("linalg_matrix_exp(f32[2,3,3][1,2,6])", "f32[2,3,3]");
    expect("linalg_matrix_exp(f32[2,3,1,1][1,2,1,1])", "f32[2,3,1,1][1,2,1,1]");
    expect_error("linalg_matrix_exp(f32[2,4,3,3][9,18,3,1])", "no view");
    expect("matrix_exp_backward(f32[3,3], f32[3,3])", "f32[3,3][6,1]+3");
}

Test(factor, eigenvalues)
{
    expect("linalg_eig(f32[2,3,3])", "(c64[2,3], c64[2,3,3][9,1,3])");
    expect("linalg_eigh(f32[3,3], \"u\")", "(f32[3], f32[3,3][1,3])");
    expect("_linalg_eigh(f32[3,3], \"L\", False)", "(f32[3], f32[0])");
    expect_error("linalg_eigvalsh(f32[3,3], \"X\")", "UPLO");
}

Test(factor, singular_values)
{
    expect("linalg_svd(f32[5,3])", "(f32[5,5][1,5], f32[3], f32[3,3][1,3])");
    expect("linalg_svd(f32[2,3,5], False)", "(f32[2,3,3][9,1,3], f32[2,3], f32[2,3,5][15,1,3])");
    expect("_linalg_svd(f32[5,3], False, False)", "(f32[0], f32[3], f32[0])");
    expect_error("linalg_svdvals(f32[5,3], driver=\"gesvd\")", "driver");
    expect("svd(c64[3,5])", "(c64[3,3][1,3], f32[3], c64[5,3])");
    expect("svd(f32[3,5], True, False)", "(f32[3,3], f32[3], f32[5,5][1,5])");
    expect("svd.U(f32[3,5], True, False, U=f32[0], S=f32[0], V=f32[0])",
           "(f32[3,3]@U, f32[3]@S, f32[5,5]@V)");
}

Test(factor, tolerances_broadcast_with_the_batch)
{
    expect("linalg_matrix_rank.atol_rtol_tensor(f32[2,3,5], atol=f32[4,1])", "i64[4,2]");
    expect_error("linalg_matrix_rank(f32[3,5], 0.1, True)", "square");
    expect("linalg_matrix_rank.atol_rtol_tensor_out(f32[2,3,5], out=i64[2][3])", "i64[2][3]@out");
    expect("linalg_matrix_rank.atol_rtol_tensor_out(f32[3,5], atol=f32[2], out=i64[2][3])",
           "i64[2]@out");
    expect("linalg_pinv.atol_rtol_tensor(f32[3,5], rtol=f32[2])", "f32[2,5,3]");
    expect("linalg_pinv.atol_rtol_tensor(f32[3,0], rtol=f32[2])", "f32[0,3]");
    expect("pinverse(f32[2,3,5])", "f32[2,5,3]");
}

Test(factor, condition_numbers)
{
    expect("linalg_cond(f32[2,3,5])", "f32[2]");
    expect_error("linalg_cond(f32[2,3,5], 1)", "square");
    expect_error("linalg_cond(f32[3,3], 3)", "order");
    expect("linalg_cond.p_str(f32[2,3,3], \"nuc\")", "f32[2]");
}

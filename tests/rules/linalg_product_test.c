/* Products of vectors, matrices and tensors. */
#include "support/expect.h"

Test(product, matrices)
{
    expect("mm(f32[4,7][1,4], f32[7,2])", "f32[4,2]");
    expect("mm(f32[4,0], f32[0,2])", "f32[4,2]");
    expect_error("mm(f32[4,7], f32[6,2])", "mat2");
    expect("addmm(f32[4,1], f32[4,7], f32[7,2])", "f32[4,2]");
    expect_error("addmm(f32[4], f32[4,7], f32[7,2])", "size 2");
    expect("bmm(f32[3,4,7], f32[3,7,2])", "f32[3,4,2]");
    expect_error("bmm(f32[3,4,7], f32[1,7,2])", "dim 0");
    expect("baddbmm(f32[2], f32[3,4,7], f32[3,7,2])", "f32[3,4,2]");
    expect("addbmm(f32[], f32[3,4,7], f32[3,7,2])", "f32[4,2]");
    expect("_sparse_mm(f32[4,7], f32[7,2])", "f32[4,2][1,4]");
}

Test(product, addbmm_resizes_a_self_that_it_broadcasts)
{
    expect("addbmm_(f32[2]+1, f32[3,4,7], f32[3,7,2])", "f32[4,2]+1@self");
    expect("addbmm_(f32[4,2][1,4], f32[3,4,7], f32[3,7,2])", "f32[4,2][1,4]@self");
    expect_error("addbmm_(f32[5,10][1,0], f32[2,5,3], f32[2,3,10])", "overlap");
    expect_error("addmm_(f32[2], f32[4,7], f32[7,2])", "rank 2");
}

Test(product, matmul_broadcasts_batches_and_drops_vectors)
{
    expect("matmul(f32[7], f32[7])", "f32[]");
    expect("matmul(f32[7], f32[3,7,2])", "f32[3,2]");
    expect("matmul(f32[3,4,7], f32[7])", "f32[3,4]");
    expect("matmul(f32[3,4,7][1,3,12], f32[7,2])", "f32[3,4,2]");
    expect("matmul(f32[3,4,7], f32[3,7,2])", "f32[3,4,2]");
    expect("matmul(f32[5,1,4,7], f32[3,7,2])", "f32[5,3,4,2]");
    expect_error("matmul(f32[5,4,7], f32[3,7,2])", "broadcast");
    expect_error("matmul(f32[], f32[7])", "rank 1 or more");
}

Test(product, matmul_writes_through_views_of_out)
{
    expect("matmul.out(f32[7], f32[7,2], out=f32[2][3])", "f32[2]@out");
    expect("matmul.out(f32[7], f32[7,2], out=f32[1,2][6,3])", "f32[2][3]@out");
    expect("matmul.out(f32[3,4,7], f32[7,2], out=f32[3,4,2][16,4,1])", "f32[3,4,2][16,4,1]@out");
    expect_error("matmul.out(f32[3,4,7], f32[7,2], out=f32[3,4,2][1,3,12])", "size");
    expect("matmul.out(f32[3,4,7][1,3,12], f32[7,2], out=f32[3,4,2][1,3,12])",
           "f32[3,4,2][1,3,12]@out");
    expect_error("matmul.out(f32[7], f32[3,7,2][14,1,7], out=f32[3,2][1,3])", "size");
}

Test(product, the_bias_of_linear_must_suit_the_path_taken)
{
    expect("linear(f32[3,4,7], f32[2,7], f32[2])", "f32[3,4,2]");
    expect("linear(f32[3,4,7], f32[7])", "f32[3,4]");
    expect("linear(f32[3,4,7], f32[2,7], f32[4,2])", "f32[3,4,2]");
    expect("linear(f32[3,4,7], f32[2,7], f32[12,1])", "f32[3,4,2]");
    expect_error("linear(f32[3,4,7], f32[2,7], f32[4,1])", "bias");
    expect("linear(f32[3,4,7][1,3,12], f32[2,7], f32[4,1])", "f32[3,4,2]");
    expect_error("linear(f32[4,7], f32[7], f32[])", "rank 2");
    expect_error("linear(f32[8,3][6,2]+1, f32[4,3][6,2]+1, f64[4][2]+1)", "bias");
    expect("linear(f32[2,8,3][1,2,16], f32[4,3], f64[4])", "f32[2,8,4]");
    expect("linear.out(f32[3,4,7], f32[2,7], f32[4,1], out=f32[0])", "f32[3,4,2]@out");
    expect("linear.out(f32[4,7], f32[2,7], f32[2], out=f32[0])", "f32[4,2]@out");
}

Test(product, vectors)
{
    expect("dot(f32[5], f32[5])", "f32[]");
    expect_error("vdot(f32[5], f32[4])", "size 5");
    expect("mv(f32[4,5], f32[5])", "f32[4]");
    expect("addmv(f32[1], f32[4,5], f32[5])", "f32[4]");
    expect("addmv(f32[], f32[4,0], f32[0])", "f32[]");
    expect("addmv(f32[], f32[4,0], f32[0], beta=0)", "f32[4]");
    expect("outer(f32[4][2], f32[5])", "f32[4,5]");
    expect("addr(f32[4,5][1,4], f32[4], f32[5])", "f32[4,5][1,4]");
    expect_error("addr(f32[4], f32[4], f32[5])", "size 5");
    expect("cross(f32[4,3,3], f32[1,3,3])", "f32[4,3,3]");
    expect_error("linalg_cross(f32[3,4], f32[3,4])", "size 3");
}

Test(product, contractions)
{
    expect("tensordot(f32[2,3,4], f32[4,5,1], [2, 1], [0, -1])", "f32[2,5]");
    expect("tensordot(f32[2,3], f32[4], [], [])", "f32[2,3,4]");
    expect_error("tensordot(f32[2,3], f32[4], [1], [0])", "size 4");
    expect_error("tensordot(f32[2,3], f32[3], [0, 1], [0])", "one length");
    expect("inner(f32[2,3], f32[4,3])", "f32[2,4]");
    expect("inner(f32[], f32[4,3][1,4])", "f32[4,3][1,4]");
    expect("linalg_multi_dot([f32[3], f32[3,4], f32[4,5]])", "f32[5]");
    expect_error("linalg_multi_dot([f32[2,3], f32[3], f32[3,5]])", "rank 2");
    expect("chain_matmul([f32[2,3][1,2]])", "f32[2,3][1,2]");
    expect("chain_matmul([f32[2,3], f32[3,6]])", "f32[2,6]");
    expect("_compute_linear_combination(f32[3,4,5], f32[2,3])", "f32[2,4,5]");
}

Test(product, kron_views_an_elementwise_product)
{
    expect("kron(f32[3], f32[2,4])", "f32[2,12]");
    expect("kron(f32[2,3][1,2], f32[4,5][1,4])", "f32[8,15][1,8]");
    expect_error("kron(f32[2,3][1,2], f32[4,5])", "no view");
    expect("kron.out(f32[2,3][1,2], f32[4,5], out=f32[0])", "f32[8,15]@out");
}

Test(product, bilinear_forms)
{
    expect("bilinear(f32[6,2], f32[6,3], f32[4,2,3], f32[4])", "f32[6,4]");
    expect("bilinear(f32[2], f32[3], f32[4,2,3])", "f32[4]");
    expect_error("bilinear(f32[6,2], f32[5,3], f32[4,2,3])", "input2");
    expect("_trilinear(f32[6,2], f32[4,2,3], f32[6,3], [1, 3], [0], [1, 2], [2, 3])", "f32[6,4]");
    expect_error("_trilinear(f32[6,2], f32[4,2,3], f32[6,3], [1, 3], [0], [1, 2], [2, 3], 4)",
                 "unroll_dim");
    expect("_trilinear(f32[6,1], f32[4,2,3], f32[6,3], [1, 3], [0], [1, 2], [2, 3])", "f32[6,4]");
}

Test(product, vandermonde)
{
    expect("vander(f32[4])", "f32[4,4]");
    expect("vander(f32[4], 0)", "f32[4,0]");
    expect("linalg_vander(f32[2,4], N=3)", "f32[2,4,3]");
    expect_error("linalg_vander(f32[1])", "2 or more");
}

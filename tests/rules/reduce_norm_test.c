/* Norms, distances and covariances. */
#include "support/expect.h"

Test(norm, vector_norms_without_an_identity_need_elements)
{
    expect("linalg_vector_norm(f32[3,4], 2, [0], True)", "f32[1,4]");
    expect("linalg_vector_norm(f32[3,0], 1)", "f32[]");
    expect_error("linalg_vector_norm(f32[3,0], inf)", "size 0");
    expect_error("norm.ScalarOpt_dim(f32[3,0], -1, [1])", "size 0");
    expect("norm.ScalarOpt_dim(f32[3,0], None, [1])", "f32[3]");
    expect("frobenius_norm.dim(f32[2,3,4], [0, 2])", "f32[3]");
    expect_error("frobenius_norm.dim(f32[2,3,4], [0, 1, 2])", "at most 2");
}

Test(norm, matrix_norms)
{
    expect("linalg_matrix_norm(f32[2,3,4], 1, [0, 2], True)", "f32[1,3,1]");
    expect("linalg_matrix_norm(f32[3,0], inf)", "f32[]");
    expect("linalg_matrix_norm(f32[3,0], -inf)", "f32[]");
    expect_error("linalg_matrix_norm(f32[3,0], -1)", "size 0");
    expect_error("linalg_matrix_norm(f32[3,4], 3)", "order");
    expect_error("linalg_matrix_norm.str_ord(f32[3,4], \"max\")", "fro or nuc");
    expect_error("linalg_matrix_norm(f32[3,4], 1, [0])", "2 dims");
    expect("nuclear_norm(f32[2,3,4])", "f32[2]");
    expect("nuclear_norm.dim(f32[2,3,4], [0, 1], True)", "f32[1,1,4][1,1,1]");
}

Test(norm, linalg_norm_chooses_by_the_number_of_dims)
{
    expect("linalg_norm(f32[2,3,4])", "f32[]");
    expect("linalg_norm(f32[5], 3)", "f32[]");
    expect_error("linalg_norm(f32[3,4], 3)", "order");
    expect("linalg_norm(f32[3,4], 3, [1])", "f32[3]");
    expect_error("linalg_norm(f32[2,3,4], 2)", "rank 2 or less");
    expect("linalg_norm.ord_str(f32[3,4], \"fro\", None, True)", "f32[1,1]");
}

Test(norm, norms_of_slices)
{
    expect("norm_except_dim(f32[2,3,4])", "f32[2,1,1]");
    expect("norm_except_dim(f32[2,3,4], 2, 1)", "f32[1,3,1][1,1,1]");
    expect("norm_except_dim(f32[2,3,4], 2, -1)", "f32[]");
    expect("renorm(f32[3,4][1,3], 2, 0, 1.0)", "f32[3,4]");
    expect_error("renorm(f32[3,4], 0, 0, 1.0)", "positive");
    expect_error("renorm(f32[3,4], 2, 0, -1.0)", "maxnorm");
    expect_error("renorm(f32[3,0], inf, 0, 1.0)", "size 0");
}

Test(norm, paired_points_broadcast)
{
    expect("dist(f32[3,1], f32[4])", "f32[]");
    expect_error("dist(f32[3], f32[4])", "broadcast");
    expect("pairwise_distance(f32[5,1,3], f32[4,3], 2.0, 1e-06, True)", "f32[5,4,1]");
    expect_error("pairwise_distance(f32[1099511627776,1,2][0,0,1], f32[1099511627776,2][0,1])",
                 "overflow");
    expect("cosine_similarity(f32[5,1], f32[5,3])", "f32[5]");
    expect_error("cosine_similarity(f32[5,3], f32[5,3], 1, -1.0)", "eps");
    expect("linalg_vecdot(f32[2,1], f32[4])", "f32[2]");
    expect("linalg_vecdot(f32[4], f32[4], dim=3)", "f32[]");
    expect_error("linalg_vecdot(f32[1], f32[4])", "size 4");
}

Test(norm, all_pairs_of_points)
{
    expect("cdist(f32[2,1,5,3], f32[4,6,3])", "f32[2,4,5,6]");
    expect_error("cdist(f32[5,3], f32[6,2])", "size 2");
    expect_error("cdist(f32[5,3], f32[6,3], -1.0)", "p to be");
    expect_error("cdist(f32[5,3], f32[6,3], 2.0, 3)", "compute_mode");
    expect("_euclidean_dist(f32[5,3], f32[6,3])", "f32[5,6]");
    expect("_cdist_backward(f32[2,5,6], f32[5,3], f32[2,6,3], 2.0, f32[2,5,6])", "f32[2,5,3]");
    expect("_cdist_backward(f32[0,5,6], f32[5,3][1,5], f32[0,6,3], 2.0, f32[0,5,6])",
           "f32[5,3][1,5]");
    expect("pdist(f32[5,3][1,5])", "f32[10]");
    expect("pdist(f32[0,3])", "f32[0]");
    expect_error("_pdist_forward(f32[5,3][1,5])", "contiguous");
    expect("_pdist_backward(f32[10], f32[5,3], 2.0, f32[10])", "f32[5,3]");
    expect("_pdist_backward(f32[12], f32[5,3], 2.0, f32[10])", "f32[5,3]");
}

Test(norm, one_variable_has_a_scalar_covariance)
{
    expect("cov(f32[3,7], aweights=f32[7])", "f32[3,3]");
    expect("cov(f32[1,7])", "f32[]");
    expect("corrcoef(f32[7])", "f32[]");
    expect_error("cov(f32[3,7], fweights=i64[3])", "7 elements");
    expect_error("cov(f32[3,0], aweights=f32[0])", "sum");
}

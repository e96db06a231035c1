/* Kernels that treat the tensors they write to differently from call to call. */
#include "support/expect.h"

Test(destinations, adding_a_batch_restrides)
{
    expect("im2col.out(f32[1,3,3], [2,2], [1,1], [0,0], [1,1], out=f32[4,4][1,4])", "f32[4,4]@out");
    expect("im2col.out(f32[1,1,3,3], [2,2], [1,1], [0,0], [1,1], out=f32[1,4,4][16,1,4])",
           "f32[1,4,4][16,1,4]@out");
    expect("col2im.out(f32[4,4], [3,3], [2,2], [1,1], [0,0], [1,1], out=f32[1,3,3][9,1,3])",
           "f32[1,3,3]@out");
    expect("slow_conv_transpose3d.out(f32[1,2,2,2], f32[1,2,1,1,1], [1,1,1], "
           "out=f32[2,2,2,2][16,8,4,2])",
           "f32[2,2,2,2]@out");
}

Test(destinations, only_a_batch_is_restrided)
{
    expect("reflection_pad2d.out(f32[2,3,3], [0,2,0,1], out=f32[2,4,5][20,1,4])",
           "f32[2,4,5][20,1,4]@out");
    expect("reflection_pad2d.out(f32[1,2,3,3], [0,2,0,1], out=f32[1,2,4,5][40,20,1,4])",
           "f32[1,2,4,5]@out");
    expect_error("reflection_pad2d.out(f32[2,3,3], [0,2,0,1], out=f32[2,4,5][0,1,4])", "overlap");
    expect("max_unpool2d.out(f32[1,2,1], i64[1,2,1], [3,6], out=f32[1,3,6][18,1,3])",
           "f32[1,3,6][18,1,3]@out");
    expect("max_pool3d_with_indices.out(f32[2,2,2,2], [1], out=f32[2,2,2,2][16,8,4,2], "
           "indices=i64[0])",
           "(f32[2,2,2,2][16,8,4,2]@out, i64[2,2,2,2]@indices)");
    expect(
        "max_pool3d_with_indices.out(f32[2,2,2,2][1,8,4,2], [1], out=f32[2,2,2,2], indices=i64[0])",
        "(f32[2,2,2,2][1,8,4,2]@out, i64[2,2,2,2][1,8,4,2]@indices)");
    expect("max_pool3d_with_indices.out(f32[1,2,2,2,2], [1], out=f32[1,2,2,2,2][1,16,8,4,2], "
           "indices=i64[0])",
           "(f32[1,2,2,2,2]@out, i64[1,2,2,2,2]@indices)");
}

Test(destinations, a_complex_inverse_transform_is_copied)
{
    expect("fft_ifft.out(c64[2,3,4], None, 0, out=c64[0])", "c64[2,3,4]@out");
    expect("fft_ifft.out(f32[2,3,4], None, 0, out=c64[0])", "c64[2,3,4][1,8,2]@out");
}

Test(destinations, training_leaves_the_reserve)
{
    expect("_batch_norm_with_update.out(f32[2,2], None, None, f32[2], f32[2], 0.1, 0.1, "
           "out=f32[0], save_mean=f32[0], save_invstd=f32[0], reserve=u8[3])",
           "(f32[2,2]@out, f32[2]@save_mean, f32[2]@save_invstd, u8[3]@reserve)");
    expect("_batch_norm_no_update.out(f32[2,2], None, None, f32[2], f32[2], 0.1, 0.1, out0=f32[0], "
           "out1=f32[0], out2=f32[0], out3=u8[3])",
           "(f32[2,2]@out0, f32[0]@out1, f32[0]@out2, u8[0]@out3)");
}

Test(destinations, dropout_writes_only_in_training)
{
    expect_error("dropout_(f32[5,5][0,1], 0.5, True)", "overlap");
    expect("dropout_(f32[5,5][0,1], 0.5, False)", "f32[5,5][0,1]@self");
}

Test(destinations, overlap_that_only_some_paths_notice)
{
    expect_no_rule("matmul.out(f32[2,2], f32[2], out=f32[2][0])");
    expect_no_rule("linalg_lu.out(f32[7,5], P=f32[7,7], L=f32[7,5][0,1], U=f32[5,5])");
    expect_no_rule("linalg_vector_norm.out(f32[1,3], 2, [0], out=f32[3][0])");
    expect_no_rule("pow.Scalar_out(1, f64[3], out=f64[3][0])");
    expect_no_rule("addmv_(f32[5][0], f32[5,0], f32[0])");
}

Test(destinations, a_rectified_sum_may_miss_its_destination)
{
    expect_no_rule("_add_relu.out(f32[2], f32[2], out=f64[2])");
    expect_no_rule("_add_relu_.Tensor(f32[2], f64[2])");
    expect("_add_relu_.Tensor(f64[2], f32[2])", "f64[2]@self");
    expect("_add_relu_.Scalar(f32[2], 1)", "f32[2]@self");
}

Test(destinations, batch_norm_chooses_its_kernel_by_out)
{
    expect_error("native_batch_norm.out(f32[3,2,4], None, f32[2,2], None, None, True, 0.1, 0.1, "
                 "out=f32[3,2,4][16,8,2], save_mean=f32[2], save_invstd=f32[2])",
                 "rank 1");
}

Test(destinations, contiguous_even_before_a_resize)
{
    expect_error(
        "max_unpool3d.out(f32[1,1,2,1], i64[1,1,2,1], [1,3,6], [1,1,1], [0,0,0], out=f32[2][2])",
        "contiguous");
}

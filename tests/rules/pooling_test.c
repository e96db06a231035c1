#include "support/expect.h"

Test(pooling, windows)
{
    expect("max_pool2d(f32[2,3,11,12], [3,3], [2,2], [1,1])", "f32[2,3,6,6]");
    expect("max_pool2d(f32[3,11,12], [3], [], [0], [2])", "f32[3,3,3]");
    expect("max_pool2d_with_indices(f32[2,3,11,12][396,1,36,3], [2,3], [3,4])",
           "(f32[2,3,4,3][36,1,9,3], i64[2,3,4,3][36,1,9,3])");
    expect("max_pool3d(f32[1,2,6,7,8][672,1,112,16,2], [2,2,2])", "f32[1,2,3,3,4][72,1,24,8,2]");
    expect("avg_pool2d(f32[2,3,9,9][243,1,27,3], [3,3])", "f32[2,3,3,3][27,1,9,3]");
    expect("avg_pool3d(f32[2,3,4,6,6][432,1,108,18,3], [2,2,2])", "f32[2,3,2,3,3]");
    expect("avg_pool1d(f32[2,3,9][27,1,3], [2])", "f32[2,3,4][12,1,3]");
}

Test(pooling, ceil_mode_starts_inside_the_input)
{
    expect("max_pool1d(f32[2,8], [3], [2], ceil_mode=True)", "f32[2,4]");
    expect("max_pool1d(f32[2,7], [2], [2], [1], ceil_mode=True)", "f32[2,4]");
    expect("avg_pool2d(f32[1,1,2,7], [3,1], [2,4], ceil_mode=True)", "f32[1,1,1,2]");
}

Test(pooling, bad_windows)
{
    expect_error("max_pool2d(f32[2,3,8,8], [3,3], [1,1], [2,2])", "half the kernel");
    expect_error("max_pool2d(f32[2,3,2,8], [3,3])", "does not fit");
    expect_error("max_pool2d(f32[2,0,8,8], [2,2])", "size 0");
    expect_error("max_pool2d(f32[2,3,8,8], [0,2])", "kernel size");
    expect_error("max_pool2d(f32[2,3,8,8], [2,2], [4294967296,1])", "32 bits");
    expect_error("avg_pool2d(f32[2,3,8,8], [2,2], divisor_override=0)", "divisor_override");
    expect_error("avg_pool3d(f32[1,2,2,8,8], [3,3,3], [1,1,1], [1,1,1])", "does not fit");
}

Test(pooling, narrow_integers_limit_channels_last_planes)
{
    expect("max_pool2d(u8[1,2,11,11][242,1,22,2], [2,2])", "u8[1,2,5,5][50,1,10,2]");
    expect_error("max_pool2d(u8[1,2,12,11][264,1,22,2], [2,2])", "at most 127");
}

Test(pooling, one_dim_has_two_kernels)
{
    expect("max_pool1d(f32[2,3,8][24,1,3], [2])", "f32[2,3,4]");
    expect("max_pool1d_with_indices(f32[2,3,8][24,1,3], [2])",
           "(f32[2,3,4][12,1,3], i64[2,3,4][12,1,3])");
}

Test(pooling, volumes_without_a_batch)
{
    expect("max_pool3d(f32[3,4,6,6], [2,2,2])", "f32[3,2,3,3]");
    expect("max_pool3d(f32[3,4,6,6][1,108,18,3], [2,2,2])", "f32[3,2,3,3][1,27,9,3]");
    expect_error("max_pool3d(f32[3,4,6,6][144,1,24,4], [2,2,2])", "channels-last");
}

Test(pooling, gradients)
{
    expect("max_pool2d_with_indices_backward(f32[2,3,4,4], f32[2,3,8,8][192,1,24,3], [2,2], [], "
           "[0,0], [1,1], False, i64[2,3,4,4])",
           "f32[2,3,8,8][192,1,24,3]");
    expect_error("max_pool2d_with_indices_backward(f32[2,3,4,5], f32[2,3,8,8], [2,2], [], [0,0], "
                 "[1,1], False, i64[2,3,4,4])",
                 "grad_output");
    expect("max_pool3d_with_indices_backward(f32[3,2,2,2][1,12,6,3], f32[3,4,4,4], [2], [], [0], "
           "[1], False, i64[3,2,2,2])",
           "f32[3,4,4,4][1,48,12,3]");
    expect("avg_pool2d_backward(f32[2,3,4,4], f32[2,3,8,8][192,1,24,3], [2,2], [], [0,0], False, "
           "True, None)",
           "f32[2,3,8,8][192,1,24,3]");
    expect("_adaptive_avg_pool2d_backward(f32[2,3,2,2], f32[2,3,8,8][192,1,24,3])",
           "f32[2,3,8,8][192,1,24,3]");
    expect("adaptive_max_pool3d_backward(f32[2,3,2,2,2], f32[2,3,4,4,4][192,1,48,12,3], "
           "i64[2,3,2,2,2])",
           "f32[2,3,4,4,4]");
    expect("fractional_max_pool2d_backward(f32[2,3,4,4], f32[2,3,9,9][243,1,27,3], [2,2], [4,4], "
           "i64[2,3,4,4])",
           "f32[2,3,9,9]");
}

Test(pooling, adaptive)
{
    expect("adaptive_avg_pool2d(f32[2,3,8,8][192,1,24,3], [3,5])", "f32[2,3,3,5][45,1,15,3]");
    expect("adaptive_avg_pool2d.out(f32[2,4,4], [2,2], out=f32[2,2,2][1,2,4])",
           "f32[2,2,2][1,2,4]@out");
    expect("adaptive_avg_pool2d.out(f32[2,2,4,4], [2,2], out=f32[2,2,2,2][1,2,4,8])",
           "f32[2,2,2,2]@out");
    expect("adaptive_avg_pool2d(f32[2,3,8,8][192,1,24,3], [1,1])", "f32[2,3,1,1][3,1,3,3]");
    expect("adaptive_avg_pool2d(f32[8,8], [1,1])", "f32[1,1]");
    expect_error("adaptive_avg_pool2d(f32[8,8], [2,2])", "rank");
    expect("adaptive_avg_pool3d(f32[2,3,4,4,4][192,1,48,12,3], [2,2,2])", "f32[2,3,2,2,2]");
    expect("adaptive_avg_pool1d(f32[3,8], [5])", "f32[3,5]");
    expect("adaptive_max_pool2d(f32[2,3,8,8][192,1,24,3], [3,5])",
           "(f32[2,3,3,5][45,1,15,3], i64[2,3,3,5][45,1,15,3])");
    expect_error("adaptive_max_pool2d(f32[2,3,8,8], [3])", "output_size");
}

Test(pooling, fractional)
{
    expect("fractional_max_pool2d(f32[2,3,9,9], [3,3], [7,4], f32[2,3,2])",
           "(f32[2,3,7,4], i64[2,3,7,4])");
    expect_error("fractional_max_pool2d(f32[2,3,9,9], [3,3], [4,4], f32[2,4,2])", "random_samples");
    expect_error("fractional_max_pool3d(f32[2,3,9,9,9], [3,3,3], [7,4,4], f32[2,3,3])",
                 "do not fit");
}

Test(pooling, unpooling)
{
    expect("max_unpool2d(f32[2,3,4,4][48,1,12,3], i64[2,3,4,4], [8,9])",
           "f32[2,3,8,9][216,1,27,3]");
    expect("max_unpool3d(f32[3,2,2,2], i64[3,2,2,2], [4,4,5], [2,2,2], [0,0,0])", "f32[3,4,4,5]");
    expect_error("max_unpool2d(f32[2,3,4,4], i64[2,3,4,5], [8,8])", "indices");
}

Test(pooling, quantized)
{
    expect("quantized_max_pool2d(quint8[2,3,8,8][192,1,24,3], [2,2])",
           "quint8[2,3,4,4][48,1,12,3]");
    expect("quantized_max_pool1d(quint8[2,3,8][24,1,3], [2])", "quint8[2,3,4][12,1,3]");
    expect("quantized_max_pool3d(quint8[2,3,4,4,4], [2,2,2])", "quint8[2,3,2,2,2]");
}

Test(pooling, samples_of_an_empty_batch)
{
    expect_error("fractional_max_pool2d(f32[0,3,9,9], [4,4], [2,2], f32[2])", "random_samples");
}

Test(pooling, short_quantized_settings)
{
    expect_no_rule("quantized_max_pool2d(quint8[2,2,2], [2,2], [], [0])");
    expect_error("quantized_max_pool2d(quint8[2,2,2], [2,2], [], [0,0,0])", "padding");
}

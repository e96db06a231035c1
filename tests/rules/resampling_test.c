#include "support/expect.h"

Test(resampling, upsampling)
{
    expect("upsample_nearest1d(f32[2,3,5], [11])", "f32[2,3,11]");
    expect("upsample_bilinear2d(f32[2,3,4,6][72,1,18,3], [7,3], False)", "f32[2,3,7,3][63,1,9,3]");
    expect("upsample_trilinear3d(f32[0,3,2,2,2], [3,3,3], True)", "f32[0,3,3,3,3]");
    expect_error("upsample_nearest2d(f32[2,3,4,6], [0,3])", "output_size");
    expect_error("upsample_nearest2d(f32[2,0,4,6], [2,3])", "size 0");
}

Test(resampling, scales)
{
    expect("upsample_nearest2d.vec(f32[2,3,5,7], None, [1.5,0.6])", "f32[2,3,7,4]");
    expect("upsample_bicubic2d.vec(f32[2,3,5,7], [4,4], False, None)", "f32[2,3,4,4]");
    expect_error("upsample_nearest2d.vec(f32[2,3,5,7], [4,4], [2.0,2.0])", "exactly one");
    expect_error("upsample_nearest2d.vec(f32[2,3,5,7], None, [2.0])", "scale_factors");
    expect_error("upsample_nearest1d.vec(f32[2,3,5], None, [1e300])", "cannot scale");
}

Test(resampling, upsampling_gradients)
{
    expect("upsample_bilinear2d_backward(f32[2,3,7,5][105,1,15,3], [7,5], [2,3,4,6], False)",
           "f32[2,3,4,6][72,1,18,3]");
    expect("upsample_bicubic2d_backward(f32[2,3,7,5][105,1,15,3], [7,5], [2,3,4,6], False)",
           "f32[2,3,4,6]");
    expect_error("upsample_nearest1d_backward(f32[2,3,7], [8], [2,3,4])", "grad_output");
}

Test(resampling, grids)
{
    expect("grid_sampler(f32[2,3,4,6][72,1,18,3], f32[2,5,7,2], 0, 0, False)", "f32[2,3,5,7]");
    expect("grid_sampler_3d(f32[2,3,4,4,4], f32[2,5,6,7,3], 1, 0, False)", "f32[2,3,5,6,7]");
    expect_error("grid_sampler_3d(f32[2,3,4,4,4], f32[2,5,6,7,3], 2, 0, False)", "bicubic");
    expect_error("grid_sampler_2d(f32[2,3,4,6], f32[3,5,7,2], 0, 0, False)", "grid");
    expect("grid_sampler_2d_backward(f32[2,3,5,7], f32[2,3,4,6], f32[2,5,7,2], 0, 0, False, "
           "[False,True])",
           "(None, f32[2,5,7,2])");
    expect("affine_grid_generator(f32[2,2,3], [2,3,4,6], False)", "f32[2,4,6,2]");
    expect_error("affine_grid_generator(f32[2,2,3], [2,3,4,6,6], False)", "theta");
    expect("affine_grid_generator_backward(f32[2,4,5,6,3], [2,1,4,5,6], False)",
           "f32[2,3,4][12,1,3]");
}

Test(resampling, symbolic_sizes_scale_by_fractions)
{
    expect("upsample_nearest2d.vec(f32[batch,3,height,width], None, [2.0,0.5])",
           "f32[batch,3,2*height,width//2]");
    expect("upsample_nearest1d.vec(f32[2,3,length], None, [1.7])", "f32[2,3,(17*length)//10]");
}

Test(resampling, an_empty_grid_takes_any_width)
{
    expect("affine_grid_generator(f32[0,4,3], [0,3,4,5], False)", "f32[0,4,5,2]");
}

Test(resampling, bytes_that_the_avx2_kernel_overruns)
{
    expect("upsample_bilinear2d(u8[1,4,4,4], [1, 1], False)", "u8[1,4,1,1]");
    expect_no_rule("upsample_bilinear2d(u8[1,3,4,4], [1, 1], False)");
    expect_no_rule(
        "upsample_bilinear2d.out(u8[1,3,4,4], [2, 2], False, out=u8[1,3,2,2][12,1,6,3])");
    expect_no_rule("upsample_bilinear2d.out(u8[1,1,4,4], [2, 2], False, out=u8[1,1,2,2][4,4,1,2])");
}

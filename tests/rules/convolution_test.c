#include "support/expect.h"

Test(convolution, sizes)
{
    expect(
        "convolution(f32[2,3,17,12], f32[8,3,3,5], f32[8], [2,1], [1,2], [1,2], False, [0,0], 1)",
        "f32[2,8,9,8]");
    expect("convolution(f32[2,6,20,20], f32[9,2,4,4], None, [3], [0], [1], False, [0], 3)",
           "f32[2,9,6,6]");
    expect("convolution(f32[2,4,9], f32[6,4,3], None, [2], [1], [1], False, [0], 1)", "f32[2,6,5]");
    expect("convolution(f32[1,2,5,6,7], f32[3,2,2,3,4], None, [1], [0,1,2], [1], False, [0], 1)",
           "f32[1,3,4,6,8]");
    expect("convolution(f32[2,4,5,6], f32[4,3,3,3], f32[6], [2,3], [1,0], [1,2], True, [1,2], 2)",
           "f32[2,6,10,22]");
    expect("conv2d(f32[3,9,9], f32[5,3,2,2])", "f32[5,8,8]");
    expect("conv1d(f32[2,3,9], f32[5,3,4], f32[5], [2])", "f32[2,5,3]");
    expect("conv_transpose1d(f32[4,7], f32[4,2,3], None, [2])", "f32[2,15]");
}

Test(convolution, bad_operands)
{
    expect_error("conv2d(f32[2,3,9,9], f32[4,2,3,3])", "size 2 at dim 1");
    expect_error("conv2d(f32[2,3,2,9], f32[4,3,3,3])", "does not fit");
    expect_error("conv2d(f32[2,3,9,9], f32[4,3,3,3], f32[5])", "bias");
    expect_error("conv2d(f32[2,4,9,9], f32[3,2,3,3], groups=2)", "groups");
    expect_error("conv2d(f32[2,3,9,9], f32[4,3,3,3], None, [0,1])", "stride");
    expect_error("conv2d(f32[2,3,9,9], f32[4,3,3,3], None, [1,1], [0,-1])", "padding");
    expect_error("conv2d(f32[2,3,9,9], f32[4,3,3,3], None, [1,1,1])", "stride");
    expect_error("conv2d(f32[2,3,0,9], f32[4,3,1,1], None, [1,1], [1,1])", "size 0");
    expect_error("conv2d(f32[9,9], f32[4,3,3,3])", "rank");
    expect_error("conv_transpose1d(f32[1,2,6], f32[2,2,3], None, [2], [0], [2])", "output_padding");
}

Test(convolution, empty_input)
{
    expect("conv2d(f32[0,3,9,9], f32[4,3,3,3])", "f32[0,4,7,7]");
    expect("conv2d(f32[2,0,9,9], f32[4,0,3,3])", "f32[2,0,7,7]");
    expect("conv_transpose1d(f32[0,2,6], f32[2,2,3], None, [2], [0], [2])", "f32[0,2,15]");
    expect_error("conv2d(f32[0,3,2,9], f32[4,3,3,3])", "does not fit");
}

Test(convolution, only_onednn_leaves_no_element)
{
    expect("conv_transpose2d.input(f32[2,2,3,1], f32[2,3,1,2], None, [1,1], [0,1])",
           "f32[2,3,3,0]");
    expect_error("conv_transpose2d.input(f64[2,2,3,1], f64[2,3,1,2], None, [1,1], [0,1])",
                 "no element");
}

Test(convolution, channels_last)
{
    expect("conv2d(f32[2,3,8,8][192,1,24,3], f32[4,3,3,3])", "f32[2,4,6,6][144,1,24,4]");
    expect("conv2d(f32[2,3,8,8], f32[4,3,3,3][27,1,9,3])", "f32[2,4,6,6][144,1,24,4]");
    expect("conv2d(f32[2,6,1,1], f32[4,6,1,1][6,1,6,6])", "f32[2,4,1,1][4,1,4,4]");
    expect("conv2d(f64[2,6,1,5][30,1,30,6], f64[6,1,1,3], groups=6)", "f64[2,6,1,3][18,1,18,6]");
    expect("conv2d(f64[2,6,1,3][18,1,18,6], f64[6,1,1,3], groups=6)", "f64[2,6,1,1]");
    expect("conv2d(f32[2,3,8,8][400,2,50,6], f32[4,3,3,3])", "f32[2,4,6,6][144,1,24,4]");
    expect("conv2d(f32[3,8,8][1,24,3], f32[4,3,3,3])", "f32[4,6,6]");
    expect("conv1d(f32[2,3,8][24,1,3], f32[4,3,3])", "f32[2,4,6]");
    expect("conv1d(f32[2,3,8], f32[4,3,3][9,1,3])", "f32[2,4,6][24,1,4]");
}

Test(convolution, volumes_are_channels_last_only_with_onednn)
{
    expect("conv3d(f32[2,3,4,5,6][360,1,90,18,3], f32[4,3,2,2,2])",
           "f32[2,4,3,4,5][240,1,80,20,4]");
    expect("conv3d(f64[2,3,4,5,6][360,1,90,18,3], f64[4,3,2,2,2])", "f64[2,4,3,4,5]");
    expect("conv3d(f32[1,3,4,5,6][360,1,90,18,3], f32[4,3,2,2,2])", "f32[1,4,3,4,5]");
    expect("conv3d(f32[1,3,4,5,6][360,1,90,18,3], f32[4,3,2,4,4])", "f32[1,4,3,2,3][72,1,24,12,4]");
    expect("conv3d(f32[1,30,30,30,2][54000,1,1800,60,30], f32[4,30,2,2,2])",
           "f32[1,4,29,29,1][3364,1,116,4,4]");
    expect("conv3d(f32[2,3,4,5,6][360,1,90,18,3], f32[4,3,3,1,1])", "f32[2,4,2,5,6]");
    expect("conv3d(f32[16,3,4,5,6][360,1,90,18,3], f32[4,3,3,1,1])",
           "f32[16,4,2,5,6][240,1,120,24,4]");
    expect("conv_transpose3d.input(f32[2,3,4,5,6][360,1,90,18,3], f32[3,2,2,2,2], None, [1], [0], "
           "[1], 1, [2])",
           "f32[2,2,7,8,9]");
}

Test(convolution, padding_modes)
{
    expect("conv2d.padding(f32[2,3,8,9], f32[4,3,3,5], padding=\"same\")", "f32[2,4,8,9]");
    expect("conv2d.padding(f32[2,3,8,9][216,1,27,3], f32[4,3,2,4], padding=\"same\")",
           "f32[2,4,8,9][288,1,36,4]");
    expect("conv1d.padding(f32[3,9], f32[4,3,4], padding=\"valid\")", "f32[4,6]");
    expect_error("conv2d.padding(f32[2,3,8,9], f32[4,3,3,3], None, [2,2], \"same\")", "stride 1");
    expect_error("conv2d.padding(f32[2,3,8,9], f32[4,3,3,3], padding=\"full\")", "padding");
}

Test(convolution, complex_parts)
{
    expect("conv2d(c64[2,3,6,6][108,1,18,3], c64[4,3,2,2])", "c64[2,4,5,5][100,1,20,4]");
}

Test(convolution, gradients)
{
    expect("convolution_backward(f32[2,4,6,6], f32[2,3,8,8], f32[4,3,3,3], [4], [1], [0], [1], "
           "False, [0], 1, [True,True,True])",
           "(f32[2,3,8,8], f32[4,3,3,3], f32[4])");
    expect("convolution_backward(f32[2,4,6,6], f32[2,3,8,8][192,1,24,3], f32[4,3,3,3], None, [1], "
           "[0], [1], False, [0], 1, [True,True,False])",
           "(f32[2,3,8,8][192,1,24,3], f32[4,3,3,3][27,1,9,3], None)");
    expect("convolution_backward(f64[2,4,6,6], f64[2,4,8,8][256,1,32,4], f64[4,2,3,3], None, [1], "
           "[0], [1], False, [0], 2, [True,True,False])",
           "(f64[2,4,8,8][256,1,32,4], f64[4,2,3,3][18,1,6,2], None)");
    expect("convolution_backward(f32[0,4,6], f32[0,3,8], f32[4,3,3], [4], [1], [0], [1], False, "
           "[0], 1, [False,True,True])",
           "(None, f32[4,3,3], f32[4])");
    expect_error("convolution_backward(f32[2,4,5], f32[2,3,8], f32[4,3,3], None, [1], [0], [1], "
                 "False, [0], 1, [True,True,False])",
                 "grad_output");
}

Test(convolution, onednn_gives_an_unwanted_gradient)
{
    expect("convolution_backward(f32[2,4,6,6], f32[2,3,8,8], f32[4,3,3,3], [4], [1], [0], [1], "
           "False, [0], 1, [False,False,True])",
           "(None, f32[4,3,3,3], f32[4])");
    expect("convolution_backward(f32[2,4,6], f32[2,3,8], f32[4,3,3], [4], [1], [0], [1], False, "
           "[0], 1, [False,False,True])",
           "(None, f32[4,3,1,3], f32[4])");
    expect("convolution_backward(f64[2,4,6], f64[2,3,8], f64[4,3,3], [4], [1], [0], [1], False, "
           "[0], 1, [False,False,True])",
           "(None, None, f64[4])");
}

Test(convolution, second_gradients)
{
    expect("_convolution_double_backward(f32[2,4,8], f32[6,2,3], f32[6], f32[2,6,3], f32[6,2,3], "
           "f32[2,4,8], [2], [0], [1], False, [0], 2, [True,True,True])",
           "(f32[2,6,3], f32[2,4,8], f32[6,2,3][4,24,1])");
    expect("_convolution_double_backward(f32[2,3,4], f32[3,2,3], None, f32[2,2,6], f32[3,2,3], "
           "f32[2,3,4], [1], [0], [1], True, [0], 1, [True,True,True])",
           "(f32[2,2,6], f32[2,3,4], f32[3,2,3][3,9,1])");
    expect("_convolution_double_backward(None, None, f32[4], f32[2,4,6], f32[4,3,3], f32[2,3,8], "
           "[1], [0], [1], False, [0], 1, [True,True,True])",
           "(f32[2,4,6][0,1,0]@ggb, None, None)");
}

Test(convolution, kernels)
{
    expect("thnn_conv2d(f32[2,3,7,7][147,1,21,3], f32[4,3,3,3], [3,3], f32[4], [2,2], [1,1])",
           "f32[2,4,4,4][64,1,16,4]");
    expect("thnn_conv2d(f32[2,3,7,7], f32[4,18], [2,3], None, [1,1], [-1,0])", "f32[2,4,4,5]");
    expect_error("thnn_conv2d(f32[2,3,7,7], f32[4,3,3,3], [2,2])", "size 6 at dim 1");
    expect("slow_conv3d(f32[1,4,5,5,5], f32[6,2,2,2,2], [2,2,2])", "f32[1,6,4,4,4]");
    expect("slow_conv_dilated2d(f32[3,4,9], f32[2,3,3,3], [3,3], None, [1,1], [0,0], [2,2])",
           "f32[2,0,5]");
    expect_error("slow_conv_dilated3d(f32[1,2,5,5,5], f32[2,2,2,2,2], [2,2,3])", "weight");
    expect("slow_conv_transpose2d(f32[2,4,4], f32[2,3,2,2], [2,2], None, [2,2])", "f32[1,3,8,8]");
    expect("slow_conv_transpose3d(f32[2,4,4,4], f32[2,3,2,2,2], [2,2,2], f32[3])", "f32[3,5,5,5]");
    expect("_slow_conv2d_backward.output_mask(f32[2,4,5,5], f32[2,3,7,7], f32[4,3,3,3], [3,3], "
           "[1,1], [0,0], [True,False,True])",
           "(f32[2,3,7,7], None, f32[4])");
    expect("mkldnn_convolution(f32[2,4,7,7][196,1,28,4], f32[6,2,3,3], f32[6], [1,1], [2,2], "
           "[1,1], 2)",
           "f32[2,6,4,4][96,1,24,6]");
    expect("_nnpack_spatial_convolution(f32[2,3,7,7][147,1,21,3], f32[4,3,3,3], None, [1,1])",
           "f32[2,4,7,7]");
    expect_error("_nnpack_spatial_convolution(f32[2,3,7,7], f32[4,3,3,3], None, [3,3])", "padding");
}

Test(convolution, time_major)
{
    expect("conv_tbc(f32[7,2,3], f32[3,3,5], f32[5], 2)", "f32[9,2,5]");
    expect_error("conv_tbc(f32[7,2,3], f32[3,4,5], f32[5])", "weight");
    expect("conv_tbc_backward(f32[9,2,5], f32[7,2,3], f32[3,3,5], f32[5], 2)",
           "(f32[7,2,3], f32[3,3,5], f32[5])");
}

Test(convolution, columns)
{
    expect("im2col(f32[2,3,7,8], [2,3], [1,2], [1,0], [2,1])", "f32[2,18,16]");
    expect_error("im2col(f32[3,7,8], [9,3], [1,1], [0,0], [1,1])", "does not fit");
    expect("col2im(f32[12,20], [5,6], [2,2], [1,1], [0,0], [1,1])", "f32[3,5,6]");
    expect_error("col2im(f32[2,10,20], [5,6], [2,2], [1,1], [0,0], [1,1])", "multiple");
    expect_error("col2im(f32[2,12,21], [5,6], [2,2], [1,1], [0,0], [1,1])", "size 20");
}

/* The expected sides are the formulas of PyTorch's manual. */
Test(convolution, symbolic_sizes)
{
    expect("conv2d(f32[batch,3,height,width], f32[8,3,3,3], None, [2,2], [1,1])",
           "f32[batch,8,(height+1)//2,(width+1)//2]");
    expect("conv_transpose1d(f32[batch,4,length], f32[4,2,4], None, [2], [1])",
           "f32[batch,2,2*length]");
}

Test(convolution, sizes_that_overflow)
{
    expect_error("conv1d(f32[1,1,4], f32[1,1,2], None, [1], [9223372036854775807])", "overflows");
}

Test(convolution, unchecked_time_major_gradients)
{
    expect_no_rule("conv_tbc_backward(f32[2], f32[2], f32[11], f32[], 1)");
}

Test(convolution, slow_kernels_need_a_batch_for_channels_last)
{
    expect_error("slow_conv_transpose2d(f32[2,3,4], f32[2,3,2,2][12,1,6,3], [2,2])", "batch");
    expect_error("slow_conv_dilated2d(f32[3,3,4], f32[2,3,2,2][12,1,6,3], [2,2])", "batch");
}

/* Results that depend on which kernel the target picks. */
#include "support/expect.h"

Test(kernel_choice, a_small_pointwise_convolution_needs_threads_for_onednn)
{
    expect("conv3d(f32[2,8,2,2,2][64,1,32,16,8], f32[4,8,1,1,1])", "f32[2,4,2,2,2]");
    expect_on("cpu,threads=4,isa=avx2", "conv3d(f32[2,8,2,2,2][64,1,32,16,8], f32[4,8,1,1,1])",
              "f32[2,4,2,2,2][32,1,16,8,4]");
    expect("conv3d(f32[16,8,2,2,2][64,1,32,16,8], f32[4,8,1,1,1])", "f32[16,4,2,2,2][32,1,16,8,4]");
    expect_on("cpu,threads=4,isa=avx2", "conv3d(f32[1,8,2,2,2][64,1,32,16,8], f32[4,8,1,1,1])",
              "f32[1,4,2,2,2]");
}

Test(kernel_choice, onednn_takes_halves_on_some_processors)
{
    expect("conv3d(bf16[1,8,2,2,2][64,1,32,16,8], bf16[4,8,1,1,1])", "bf16[1,4,2,2,2]");
    expect_on("cpu,threads=1,isa=avx512", "conv3d(bf16[1,8,2,2,2][64,1,32,16,8], bf16[4,8,1,1,1])",
              "bf16[1,4,2,2,2][32,1,16,8,4]");
    expect_on("cpu,threads=1,isa=avx512", "conv3d(f16[1,8,2,2,2][64,1,32,16,8], f16[4,8,1,1,1])",
              "f16[1,4,2,2,2]");
    expect_on("cpu,threads=1,isa=avx512_fp16",
              "conv3d(f16[1,8,2,2,2][64,1,32,16,8], f16[4,8,1,1,1])",
              "f16[1,4,2,2,2][32,1,16,8,4]");
}

Test(kernel_choice, another_processor_declines_only_where_the_choice_shows)
{
    expect_on("cpu,isa=other", "conv2d(f32[2,8,3,3], f32[4,8,2,2])", "f32[2,4,2,2]");
    expect_on("cpu,isa=other", "conv3d(bf16[1,8,2,2,2][64,1,32,16,8], bf16[4,8,1,1,1])", "no rule");
    expect_on("cpu,isa=other", "fft_fft(c64[4])", "no rule");
}

Test(kernel_choice, nnpack_takes_large_batches_without_onednn)
{
    expect_on("cpu,threads=1,isa=avx2,onednn=off",
              "conv2d(f32[16,2,3,3][18,1,6,2], f32[4,2,2,2][8,1,4,2])", "f32[16,4,2,2]");
    expect_on("cpu,threads=1,isa=avx2,onednn=off",
              "conv2d(f32[15,2,3,3][18,1,6,2], f32[4,2,2,2][8,1,4,2])", "f32[15,4,2,2][16,1,8,4]");
    expect_on("cpu,threads=1,isa=avx2,onednn=off",
              "conv2d(f32[16,2,2,2][8,1,4,2], f32[4,2,1,1], None, [1,1], [1,1])",
              "f32[16,4,4,4][64,1,16,4]");
    expect_on("cpu,threads=1,isa=avx2,onednn=off",
              "convolution_backward(f32[16,3,4,1], f32[16,3,4,1], f32[3,3,1,1][3,1,3,3], [3], [1], "
              "[0], [1], False, [0], 1, [True,False,False])",
              "(f32[16,3,4,1][12,1,3,3], None, None)");
}

Test(kernel_choice, onednn_gives_the_weights_gradient_with_the_biass)
{
    expect("convolution_backward(bf16[2,6,3,3], bf16[2,4,5,5], bf16[6,4,3,3], [6], [1], [0], [1], "
           "False, [0], 1, [False,False,True])",
           "(None, None, bf16[6])");
    expect_on("cpu,threads=1,isa=avx512",
              "convolution_backward(bf16[2,6,3,3], bf16[2,4,5,5], bf16[6,4,3,3], [6], [1], [0], "
              "[1], False, [0], 1, [False,False,True])",
              "(None, bf16[6,4,3,3], bf16[6])");
}

Test(kernel_choice, an_f64_weight_rules_channels_last_out_for_onednn)
{
    expect("convolution_backward(f32[2,4,2,2], f32[2,2,3,3][18,1,6,2], f64[4,2,2,2], [4], [1], "
           "[0], [1], False, [0], 1, [False,True,False])",
           "(None, f32[4,2,2,2], None)");
}

Test(kernel_choice, a_slow_kernel_mistakes_a_weight_of_one_filter)
{
    expect_error("convolution_backward(f64[2,1,2,2], f64[2,3,4,4][48,1,12,3], "
                 "f64[1,3,3,3][3,1,9,3], [1], [1], [0], [1], False, [0], 1, [False,True,False])",
                 "weight");
}

Test(kernel_choice, only_slow_kernels_cast_a_bias)
{
    expect("convolution(f64[2,2,3,3], f64[4,2,2,2], f32[4], [1], [0], [1], False, [0], 1)",
           "f64[2,4,2,2]");
    expect_error("convolution(f32[2,2,3,3], f32[4,2,2,2], f64[4], [1], [1], [1], False, [0], 1)",
                 "bias");
    expect_error("conv2d(f64[2,2,3,3], f64[4,2,2,2], f32[4])", "bias");
    expect_error("convolution(i64[2,2,3,3], i64[2,4,2,2], f32[4], [1], [0], [1], True, [0], 1)",
                 "bias");
}

Test(kernel_choice, onednn_refuses_interleaved_rows_in_attentions_gradient)
{
    expect_on("cpu,threads=1,isa=avx512",
              "_scaled_dot_product_flash_attention_for_cpu_backward(bf16[1,1,17,64], "
              "bf16[1,1,17,64][1,1,1,17], bf16[1,1,17,64], bf16[1,1,17,64], bf16[1,1,17,64], "
              "f32[1,1,17], 0.0, False)",
              "error");
    expect("_scaled_dot_product_flash_attention_for_cpu_backward(bf16[1,1,17,64], "
           "bf16[1,1,17,64][1,1,1,17], bf16[1,1,17,64], bf16[1,1,17,64], bf16[1,1,17,64], "
           "f32[1,1,17], 0.0, False)",
           "(bf16[1,1,17,64][1088,64,64,1], bf16[1,1,17,64][1088,64,64,1], "
           "bf16[1,1,17,64][1088,64,64,1])");
}

Test(kernel_choice, batch_norms_fast_kernel_takes_parameters_of_one_dtype)
{
    expect_error("batch_norm(f32[2,3,2,2][12,1,6,3], f32[3], f32[3], f32[3], i32[3], False, 0.1, "
                 "1e-05, True)",
                 "running_var");
    expect_error(
        "native_batch_norm(bf16[2,3,2,2], bf16[3], f32[3], f32[3], f32[3], True, 0.1, 1e-05)",
        "weight");
}

Test(kernel_choice, onednn_and_the_own_cells_mix_other_dtypes)
{
    expect("lstm.input(f32[5,2,3], [f32[1,2,4], f32[1,2,4]], [f32[16,3], f32[16,4], i64[16], "
           "f32[16]], True, 1, 0.0, False, False, False)",
           "(f32[5,2,4], f32[1,2,4], f32[1,2,4])");
    expect_on("cpu,threads=1,isa=avx2,onednn=off",
              "lstm.input(f32[5,2,3], [f32[1,2,4], f32[1,2,4]], [f32[16,3], f32[16,4], i64[16], "
              "f32[16]], True, 1, 0.0, False, False, False)",
              "error");
    expect_error("lstm.input(f32[5,2,3], [f32[1,2,4], i64[1,2,4]], [f32[16,3], f32[16,4]], False, "
                 "1, 0.0, False, False, False)",
                 "hx");
    expect_on("cpu,threads=1,isa=avx2,onednn=off",
              "lstm.input(f32[5,2,3], [f32[1,2,4], i64[1,2,4]], [f32[16,3], f32[16,4]], False, 1, "
              "0.0, False, False, False)",
              "(f32[5,2,4], f32[1,2,4], f32[1,2,4])");
    expect_error("gelu_backward(f64[4], f32[4])", "oneDNN");
    expect_on("cpu,threads=1,isa=avx2,onednn=off", "gelu_backward(f64[4], f32[4])", "f64[4]");
    expect("convolution_backward(f32[2,4,2,2], f32[2,2,3,3], bf16[4,2,2,2], [4], [1], [0], [1], "
           "False, [0], 1, [True,True,False])",
           "(f32[2,2,3,3], f32[4,2,2,2], None)");
}

#include "support/expect.h"

Test(quantize, to_and_from_integers)
{
    expect("quantize_per_tensor(f32[2,3][1,2], 0.1, 3, qint8)", "qint8[2,3]");
    expect("quantize_per_tensor(f32[2,3,4,5][60,1,15,3], 0.1, 3, quint8)",
           "quint8[2,3,4,5][60,1,15,3]");
    expect_error("quantize_per_tensor(f32[3], 0.1, 300, quint8)", "zero_point");
    expect("quantize_per_tensor.tensor_qparams(f32[3], f32[], i64[], quint8)", "quint8[3]");
    expect("quantize_per_tensor.tensors([f32[2], f32[3]], f32[2], i64[2], quint8)",
           "[quint8[2], quint8[3]]");
    expect("quantize_per_tensor_dynamic(f32[2,3], quint8, False)", "quint8[2,3]");
    expect("quantize_per_channel(f32[2,3], f64[3], i64[3], 1, qint8)", "qint8[2,3]");
    expect_error("quantize_per_channel(f32[2,3], f64[3], i64[3], 0, qint8)", "size");
    expect("_make_per_channel_quantized_tensor(i8[2,3], f64[3], i64[3], 1)", "qint8[2,3]");
    expect("dequantize.self(qint8[2,3])", "f32[2,3]");
    expect("int_repr(quint8[2,3])", "u8[2,3]");
    expect("int_repr(quint4x2[3,4])", "u8[6]");
    expect("_empty_affine_quantized([3,3], dtype=quint4x2)", "quint4x2[3,3]");
}

Test(quantize, fake_quantization)
{
    expect("fake_quantize_per_tensor_affine_cachemask(f32[2,3][1,2], 0.1, 0, 0, 255)",
           "(f32[2,3][1,2], b8[2,3][1,2])");
    expect_error("fake_quantize_per_tensor_affine(f32[3], 0.1, 300, 0, 255)", "zero_point");
    expect("fake_quantize_per_tensor_affine.tensor_qparams(f32[3], f32[1], i32[1], 0, 255)",
           "f32[3]");
    expect("fake_quantize_per_channel_affine(f32[2,3], f32[3], i32[3], 1, 0, 255)", "f32[2,3]");
    expect("_fake_quantize_learnable_per_tensor_affine(f32[3], f32[1], f32[1], 0, 255)", "f32[3]");
    expect("fake_quantize_per_tensor_affine_cachemask_backward(f32[2,3], b8[2,3])", "f32[2,3]");
    expect("_fake_quantize_learnable_per_tensor_affine_backward(f32[2,3], f32[2,3], f32[1], "
           "f32[1], 0, 255)",
           "(f32[2,3], f32[1], f32[1])");
    expect("_fake_quantize_learnable_per_channel_affine_backward(f32[2,3], f32[2,3], f32[3], "
           "f32[3], 1, 0, 255)",
           "(f32[2,3], f32[3], f32[3])");
    expect("fused_moving_avg_obs_fake_quant(f32[2,3], i64[1], i64[1], f32[1], f32[1], f32[1], "
           "i32[1], 0.1, 0, 255, 0)",
           "f32[2,3]");
    expect("fused_moving_avg_obs_fake_quant(f32[2,3], i64[1], i64[1], f32[], f32[], f32[1], "
           "i32[1], 0.1, 0, 255, -1)",
           "f32[2,3]");
}

Test(quantize, preparing_weights)
{
    expect("choose_qparams_optimized(f32[6], 6, 10, 0.1, 4)", "(f32[1], f32[1])");
    expect("_saturate_weight_to_fp16(f32[2,3])", "f32[2,3]@weight");
}

Test(quantize, halves_are_not_quantized)
{
    expect("quantize_per_tensor_dynamic(f16[2,3], f16, False)", "f16[2,3]@self");
    expect("quantize_per_tensor_dynamic(f32[2,3,4,5][60,1,15,3], f16, False)", "f16[2,3,4,5]");
}

Test(quantize, no_format_beside_a_model)
{
    expect_error("empty_quantized([2,3], quint8[], memory_format=contiguous_format)",
                 "memory_format");
}

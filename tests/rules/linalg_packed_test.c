/* Grouped, scaled and packed matrix products. */
#include "support/expect.h"

Test(packed, grouped_rows_are_aligned)
{
    expect("_grouped_mm(f32[2,3,8], f32[2,8,5][64,1,8])", "f32[2,3,5][24,8,1]");
    expect("_grouped_mm(f32[6,8], f32[2,8,4], i32[2])", "f32[6,4]");
    expect("_grouped_mm(f32[6,8], f32[8,4], i32[3])", "f32[3,6,4]");
    expect("_grouped_mm(bf16[8,16], bf16[2,16,12][192,1,16], i32[2])", "bf16[8,12][16,1]");
    expect_error("_grouped_mm(f32[6,8], f32[2,8,4])", "offs");
    expect_error("_grouped_mm(f32[2,3,6], f32[2,6,4])", "16 bytes");
    expect_error("_grouped_mm(f32[2,3,8][48,16,2], f32[2,8,4])", "dense rows");
}

Test(packed, scales_are_for_the_whole_or_for_each_line)
{
    expect("_scaled_mm(f8e4m3fn[3,16], f8e4m3fn[16,8][1,16], f32[], f32[], f32[8], None, f32)",
           "f32[3,8]");
    expect("_scaled_mm(f8e4m3fn[3,16], f8e4m3fn[16,8][1,16], f32[3,1], f32[1,8], None, None, f32)",
           "f32[3,8]");
    expect_error(
        "_scaled_mm(f8e4m3fn[3,16], f8e4m3fn[16,8][1,16], f32[3], f32[8], None, None, f32)",
        "scale_a");
    expect("_scaled_mm_v2(f8e4m3fn[3,16], f8e4m3fn[16,8][1,16], [f32[3,1]], [1], [0], [f32[1,8]], "
           "[1], [0], None, bf16)",
           "bf16[3,8]");
    expect("_scaled_mm_v2(f8e4m3fn[3,16], f8e4m3fn[16,8][1,16], [f32[1]], [0], [0], [f32[1]], [0], "
           "[0], None, bf16)",
           "bf16[3,8]");
    expect_error("_scaled_mm_v2(f8e4m3fn[3,16], f8e4m3fn[16,8][1,16], [f32[1]], [0], [0], "
                 "[f32[1,8]], [1], [0], None, bf16)",
                 "one recipe");
}

Test(packed, integer_weights)
{
    expect("_convert_weight_to_int4pack_for_cpu(i32[32,64], 2)", "u8[32,32]");
    expect_error("_convert_weight_to_int4pack_for_cpu(i32[8,64], 2)", "multiple of 16");
    expect("_weight_int4pack_mm_for_cpu(f32[3,64], u8[32,32], 32, f32[2,32,2])", "f32[3,32]");
    expect_error("_weight_int4pack_mm_for_cpu(f32[3,64], u8[32,32], 16, f32[4,32,2])",
                 "qGroupSize");
    expect_error("_weight_int4pack_mm_for_cpu(f32[3,64], u8[32,32], 128, f32[1,32,2])", "divide");
    expect("_weight_int8pack_mm(f32[3,16], i8[8,16], f32[8])", "f32[3,8]");
    expect_error("_weight_int8pack_mm(f32[3,16][1,3], i8[8,16], f32[8])", "dense rows");
    expect("_dyn_quant_pack_4bit_weight(u8[8,32], f32[8,2], f32[8], 32, 64, 8)", "f32[280]");
    expect_error("_dyn_quant_pack_4bit_weight(u8[8,32], f32[8,2], None, 16, 64, 8)", "block_size");
    expect("_dyn_quant_matmul_4bit(f32[3,64], f32[272], 32, 64, 8)", "f32[3,8]");
    expect_error("_dyn_quant_matmul_4bit(f32[3,64], f32[100], 32, 64, 8)", "272 elements");
}

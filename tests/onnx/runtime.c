/* What runtime.nodes cannot run on a CPU. The expected sizes are those of the schemas' text. */
#include "support/values.h"

#define MS "com.microsoft::"

Test(onnx_runtime, every_operator_has_a_rule)
{
    int count = 0;

    for (const tinfer_op *op = NULL; (op = tinfer_op_next(NULL, op));) {
        if (!tinfer_op_has_tag(op, "onnxruntime"))
            continue;
        count++;
        cr_expect_str_not_empty(tinfer_op_rule(op, TINFER_RULE_SHAPE), "%s", tinfer_op_name(op));
    }
    cr_expect_eq(count, 115 + 8 + 28);
    cr_expect_eq(tinfer_onnx_opset("com.microsoft"), 1);
    cr_expect_eq(tinfer_onnx_opset("com.microsoft.nchwc"), 1);
}

Test(onnx_runtime, a_custom_operator_replaces_one_of_the_same_name)
{
    const tinfer_op_rules rules = {.dtype = "i64", .shape = "unary(x)"};
    tinfer_context *context = test_context();

    cr_assert_eq(
        tinfer_context_register(context, MS "Gelu(Tensor x) -> Tensor", &rules, NULL, NULL),
        TINFER_OK);
    cr_expect_str_eq(answer_in(context, MS "Gelu(f32[2])"), "i64[2]");
    cr_expect_str_eq(answer_in(NULL, MS "Gelu(f32[2])"), "f32[2]");
    cr_expect_eq(
        tinfer_context_register(context, MS "Gelu(Tensor x) -> Tensor", &rules, NULL, NULL),
        TINFER_INVALID);
}

Test(onnx_runtime, packed_attention)
{
    expect(MS "MultiHeadAttention(f16[b,s,2,3,4], num_heads=2)",
           "(f16[b,s,8], f16[b,2,s,4], f16[b,2,s,4], ?[b,2,s,s])");
    expect(MS "MultiHeadAttention(f16[b,s,8], f16[b,t,2,2,4], num_heads=2)",
           "(f16[b,s,8], f16[b,2,t,4], f16[b,2,t,4], ?[b,2,s,t])");
    expect(MS "DecoderMaskedMultiHeadAttention(f16[b,1,24], None, None, None, None, f16[b,2,m,4], "
              "f16[b,2,m,4], i32[1], num_heads=2)",
           "(f16[b,1,8], f16[b,2,m,4], f16[b,2,m,4], ?[b,2,1,?])");
    expect(MS "PackedAttention(f16[n,5], f16[5,24], f16[24], i32[b,s], i32[b+1], num_heads=2)",
           "f16[n,8]");
    expect(MS "PackedMultiHeadAttention(f16[n,2,3,4], None, None, None, i32[b,s], i32[b+1], "
              "num_heads=2)",
           "f16[n,8]");
    expect(MS "GatedRelativePositionBias(f16[n,8], f16[8], f16[1,2,s,s], f16[4,8], f16[8], "
              "f16[1,2,1,1], i32[b,s], num_heads=2)",
           "f16[b,2,s,s]");
    expect(MS "RemovePadding(f16[b,s,8], i32[b])", "(f16[unk0,8], i32[b,s], i32[b+1], i32[1])");
    expect(MS "RestorePadding(f16[n,8], i32[b,s])", "f16[b,s,8]");
}

Test(onnx_runtime, caches_in_shared_buffers)
{
    expect(MS "Attention(f16[b,s,8], f16[8,24], f16[24], None, f16[2,b,2,m,4], None, i32[], "
              "num_heads=2, past_present_share_buffer=1)",
           "(f16[b,s,8], f16[2,b,2,m,4])");
    expect(MS "SparseAttention(f16[b,s,64], None, None, f16[b,2,m,8], f16[b,2,m,8], i32[1,2], "
              "i32[1,1], i32[], i32[b], num_heads=4, kv_num_heads=2, sparse_block_size=16)",
           "(f16[b,s,32], f16[b,2,m,8], f16[b,2,m,8])");
    expect(MS "PagedAttention(f16[n,64], None, None, f16[k,256,2,8], f16[k,256,2,8], i32[b+1], "
              "i32[b], i32[b,m], num_heads=4, kv_num_heads=2)",
           "(f16[n,32], f16[k,256,2,8], f16[k,256,2,8])");
    expect(MS "GroupQueryAttention(f16[b,1,64], None, None, u8[b,2,99,4], u8[b,2,99,4], i32[b], "
              "i32[]{7}, num_heads=4, kv_num_heads=2, kv_cache_bit_width=4)",
           "(f16[b,1,32], u8[b,2,99,4], u8[b,2,99,4], f16[b,4,1,7])");
}

Test(onnx_runtime, operators_of_other_devices)
{
    expect(MS "BiasSplitGelu(f16[b,s,2560], f16[2560])", "f16[b,s,1280]");
    expect(MS "BitmaskDropout(f16[5,7])", "(f16[5,7], u32[2])");
    expect(MS "ComplexMul(f32[n,1,2], f32[3,2])", "f32[n,3,2]");
    expect(MS "Rfft(f32[b,9])", "f32[b,5,2]");
    expect(MS "Irfft(f32[b,5,2], signal_ndim=1)", "f32[b,?]");
    expect(MS "IsAllFinite([f32[2], f32[3]])", "b8[]");
    expect(MS "RelativePositionBias(f16[32,8], i64[]{s}, i64[]{t}, max_distance=8)",
           "f16[1,8,s,t]");
    expect(MS "NhwcConv(f16[b,9,9,4], f16[6,3,3,4], kernel_shape=[3,3])", "f16[b,7,7,6]");
    expect(MS "NhwcConv(f16[b,9,9,4], f16[6,3,3,4])", "f16[b,7,?,6]");
    expect(MS "NhwcFusedConv(f16[b,9,9,4], f16[6,4,3,1])", "f16[b,7,9,6]");
    expect(MS "SparseToDenseMatMul(f32[3,m], f32[3,n], transA=1)", "f32[m,n]");
    expect(MS "QuantizeBFP(f32[2,3], bfp_type=0)", "(u8[?], i64[2], i64[2])");
    expect(MS "DequantizeBFP(u8[n], i64[2]{2,3}, i64[2], bfp_type=0, dtype=10)", "f16[2,3]");
    expect(MS "DequantizeWithOrder(i8[n,3], f32[], order_input=1, order_output=1, to=10)",
           "f16[n,3]");
    expect(MS "ReduceSumInteger(u8[n,3], axes=[1], keepdims=1)", "u32[n,1]");
    expect(MS "MatMulInteger16(u16[2,3], u16[3,4])", "?[2,4]");
    expect_no_rule(MS "EPContext([f32[2]])");
}

Test(onnx_runtime, an_unknown_rank_hides_only_its_own_sizes)
{
    expect(MS "Attention(f32[*], f32[8,24], num_heads=2)", "(f32[?,?,8], f32[2,?,2,?,4])");
    expect(MS "MultiHeadAttention(f32[b,s,8], f32[*], f32[b,t,6], num_heads=2)",
           "(f32[b,s,6], f32[b,2,t,4], f32[b,2,t,3], ?[b,2,s,t])");
    expect(MS "MultiHeadAttention(f32[b,s,8], f32[*], f32[*], num_heads=2)",
           "(f32[b,s,?], f32[b,2,?,4], f32[b,2,?,?], ?[b,2,s,?])");
    expect(MS "QGemm(u8[*], f32[], u8[], u8[3,4], f32[], u8[])", "f32[?,4]");
}

Test(onnx_runtime, quantized_operators_do_not_pass_contents_on)
{
    expect(MS "QLinearConcat(f32[], u8[], [u8[1]{3}, f32[], u8[]], axis=0)", "u8[1]");
    expect(MS "QLinearAdd(u8[1]{3}, f32[], u8[], u8[1]{3}, f32[], u8[], f32[])", "u8[1]");
}

Test(onnx_runtime, errors)
{
    expect_error(MS "Attention(f32[b,s,8], f32[9,24], num_heads=2)", "weights to have size 8");
    expect_error(MS "MultiHeadAttention(f32[b,s,8], f32[b,s,8], f32[b,s,8], num_heads=0)",
                 "num_heads");
    expect_error(MS "GroupQueryAttention(f32[1,1,56], None, None, None, None, i32[1], i32[], "
                    "num_heads=3, kv_num_heads=2)",
                 "multiple of 2");
    expect_error(MS "MatMulNBits(f32[n,31], u8[6,2,8], f32[12], K=32, N=6, block_size=16)",
                 "A to have size 32");
    expect_error(MS "QLinearConcat(f32[], u8[], [u8[1], f32[]], axis=0)", "zero point");
    expect_error(MS "FusedMatMul(f32[2,3], f32[3,4], transBatchA=1)", "rank 3");
}

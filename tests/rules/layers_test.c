#include "support/expect.h"
#include "support/values.h"

#include <string.h>

Test(layers, dropout)
{
    expect("dropout(f32[3,4][1,3], 0.5, True)", "f32[3,4][1,3]");
    expect("dropout(f32[3,4], 0.5, False)", "f32[3,4]@input");
    expect("dropout(f32[3,4], 1.0, True)", "f32[3,4]");
    expect_error("dropout(f32[3,4], 1.5, False)", "[0, 1]");
    expect("dropout_(f32[3,4][0,1], 0.0, True)", "f32[3,4][0,1]@self");
    expect("feature_dropout(f32[2,3,4,6][72,1,18,3], 0.5, True)", "f32[2,3,4,6][72,1,18,3]");
    expect_error("feature_dropout(f32[3], 0.5, True)", "rank");
    expect("native_dropout(f32[3,4][1,3], 0.5, None)", "(f32[3,4][1,3], b8[3,4][1,3])");
    expect("native_dropout(f32[3,4], 0.5, False)", "(f32[3,4], b8[3,4])");
    expect("native_dropout(f32[0], 0.5, True)", "(f32[0]@input, f32[0])");
    expect("native_dropout_backward(f32[3,4][1,3], b8[3,4], 2.0)", "f32[3,4][1,3]");
}

Test(layers, gates)
{
    expect("glu(f32[6,4][1,6], 0)", "f32[3,4][1,3]");
    expect_error("glu(f32[3,5])", "even");
    expect("glu_backward(f32[3,2], f32[3,4][1,3], 1)", "f32[3,4]");
    expect("glu_jvp(f32[3,2][1,3], f32[3,4], f32[3,4], 1)", "f32[3,2][1,3]");
    expect("glu_backward_jvp(f32[3,4], f32[3,2], f32[3,4], f32[3,2], f32[3,4], 1)", "f32[3,4]");
}

Test(layers, slopes)
{
    expect("prelu(f32[2,3,4,6][72,1,18,3], f32[3])", "f32[2,3,4,6][72,1,18,3]");
    expect_error("prelu(f32[2,3], f32[2])", "weight");
    expect("_prelu_kernel(f32[2,3], f32[1,3])", "f32[2,3]");
    expect("_prelu_kernel_backward(f32[2,3], f32[2,3][1,2], f32[1,3])",
           "(f32[2,3][1,2], f32[2,3][1,2])");
    expect("rrelu(f32[2,3][1,2])", "f32[2,3]");
    expect_error("rrelu(f32[2,3], 0.5, 0.25)", "lower");
    expect("rrelu_with_noise_functional(f32[2,3][1,2], f32[2,3])", "(f32[2,3][1,2], f32[2,3])");
    expect("rrelu_with_noise.out(f32[2,3][1,2], f32[2,3], out=f32[0])", "f32[2,3][1,2]@out");
    expect("rrelu_with_noise_backward(f32[2,3], f32[2,3], f32[2,3][1,2], 0.1, 0.3, True, False)",
           "f32[2,3][1,2]");
    expect("rrelu_with_noise_backward(f32[2,3], f32[2,3][1,2], f32[2,3], 0.1, 0.3, False, False)",
           "f32[2,3][1,2]");
}

Test(layers, flash_attention_keeps_the_layout_of_the_query)
{
    expect("scaled_dot_product_attention(f32[2,4,5,8][160,8,32,1], f32[2,4,7,8], f32[2,4,7,8], "
           "f32[5,7])",
           "f32[2,4,5,8][160,8,32,1]");
    expect("scaled_dot_product_attention(f32[2,4,5,8][160,8,32,1], f32[2,2,7,8], f32[2,2,7,8], "
           "enable_gqa=True)",
           "f32[2,4,5,8][160,8,32,1]");
    expect("_scaled_dot_product_flash_attention_for_cpu(f32[2,4,5,8], f32[2,4,7,8], f32[2,4,7,8])",
           "(f32[2,4,5,8], f32[2,4,5][20,1,4])");
    expect("_scaled_dot_product_flash_attention_for_cpu_backward(f32[2,4,5,8], f32[2,4,5,8], "
           "f32[2,4,7,8], f32[2,4,7,8], f32[2,4,5,8], f32[2,4,5], 0.0, False)",
           "(f32[2,4,5,8][160,8,32,1], f32[2,4,7,8][224,8,32,1], f32[2,4,7,8][224,8,32,1])");
    expect("_fused_sdp_choice(f32[2,4,5,8], f32[2,4,7,8], f32[2,4,7,8])", "1");
    expect("_fused_sdp_choice(f32[2,2,2,2], f32[2,2,2,2], f64[2,2,2,2])", "0");
}

Test(layers, other_attention_is_contiguous)
{
    expect("scaled_dot_product_attention(f32[2,4,5,8][160,8,32,1], f32[2,4,7,8], f32[2,4,7,8], "
           "None, 0.1)",
           "f32[2,4,5,8]");
    expect("scaled_dot_product_attention(f32[2,4,5,8][160,8,32,1], f32[2,2,7,8], f32[2,2,7,6], "
           "enable_gqa=True)",
           "f32[2,4,5,6]");
    expect("scaled_dot_product_attention(f32[2,4,5,8][160,8,32,1], f32[2,4,7,8], f32[2,4,7,8], "
           "f32[4,5,7])",
           "f32[2,4,5,8]");
    expect("scaled_dot_product_attention(f32[5,8], f32[3,7,8], f32[7,6])", "f32[3,5,6]");
    expect("scaled_dot_product_attention(f32[2,0,8], f32[2,7,3], f32[2,7,6])", "f32[2,0,6]");
    expect("_scaled_dot_product_attention_math(f32[2,5,8], f32[2,7,8], f32[2,7,6])",
           "(f32[2,5,6], f32[2,5,7])");
}

Test(layers, bad_attention)
{
    expect_error("scaled_dot_product_attention(f32[2,5,8], f32[2,7,9], f32[2,7,6])", "key");
    expect_error("scaled_dot_product_attention(f32[2,5,8], f32[2,7,8], f32[2,7,6], f32[5,7], "
                 "is_causal=True)",
                 "is_causal");
    expect_error("scaled_dot_product_attention(f32[2,4,5,8], f32[2,4,7,8], f32[2,4,7,8], f32[7])",
                 "attn_mask");
    expect_error(
        "scaled_dot_product_attention(f32[2,4,5,8], f32[2,3,7,8], f32[2,3,7,8], enable_gqa=True)",
        "heads");
}

Test(layers, transformers)
{
    expect("_transform_bias_rescale_qkv(f32[2,5,18], f32[18], 3)",
           "(f32[2,3,5,2], f32[2,3,5,2]+60, f32[2,3,5,2]+120)");
    expect("_native_multi_head_attention(f32[2,5,6], f32[2,5,6], f32[2,5,6], 6, 3, f32[18,6], "
           "f32[18], f32[6,6], f32[6], b8[2,5], True, False, 1)",
           "(f32[2,5,6], f32[2,3,5,5])");
    expect("_native_multi_head_attention(f32[2,5,6], f32[2,5,6], f32[2,5,6], 6, 3, f32[18,6], "
           "f32[18], f32[6,6], f32[6], None, False)",
           "(f32[2,5,6], None)");
    expect_error("_native_multi_head_attention(f32[2,5,6], f32[2,5,6], f32[2,5,6], 6, 4, "
                 "f32[18,6], f32[18], f32[6,6], f32[6])",
                 "heads");
    expect("_transformer_encoder_layer_fwd(f32[2,5,6], 6, 3, f32[18,6], f32[18], f32[6,6], f32[6], "
           "True, False, 0.01, f32[6], f32[6], f32[6], f32[6], f32[9,6], f32[9], f32[6,9], f32[6])",
           "f32[2,5,6]");
}

Test(layers, cells)
{
    expect("rnn_tanh_cell(f32[2,3], f32[2,5], f32[5,3], f32[5,5], f32[5], f32[5])", "f32[2,5]");
    expect("gru_cell(f32[2,3], f32[2,5][1,2], f32[15,3], f32[15,5])", "f32[2,5][1,2]");
    expect("lstm_cell(f32[2,3], [f32[2,5], f32[2,5]], f32[20,3], f32[20,5])",
           "(f32[2,5], f32[2,5])");
    expect_error("lstm_cell(f32[2,3], [f32[2,5]], f32[20,3], f32[20,5])", "hx");
    expect_error("gru_cell(f32[2,3], f32[2,5], f32[20,3], f32[20,5])", "w_ih");
    expect("_thnn_differentiable_gru_cell_backward(f32[2,5], f32[2,15], f32[2,15], f32[2,5], "
           "f32[15], f32[15])",
           "(f32[2,15], f32[2,15], f32[2,5], f32[15], f32[15])");
    expect("_thnn_differentiable_lstm_cell_backward(None, None, f32[2,20], f32[2,20], None, None, "
           "f32[2,5], f32[2,5])",
           "(None, None, None, None, None)");
    expect("mkldnn_rnn_layer_backward(f32[5,2,3], f32[16,3], f32[16,4], f32[16], f32[16], "
           "f32[2,4], f32[2,4], f32[5,2,4], f32[2,4], f32[2,4], f32[5,2,4], None, None, False, 2, "
           "4, 1, True, True, False, [], False, u8[65536])",
           "(f32[5,2,3], f32[16,3], f32[16,4], f32[16], f32[16], f32[2,4], f32[2,4])");
}

Test(layers, recurrent_layers)
{
    expect("gru.input(f32[2,7,3], f32[2,2,5], [f32[15,3], f32[15,5], f32[15,3], f32[15,5]], False, "
           "1, 0.0, False, True, True)",
           "(f32[2,7,10][10,20,1], f32[2,2,5])");
    expect("lstm.input(f32[7,2,3], [f32[1,2,4], f32[1,2,5]], [f32[20,3], f32[20,4], f32[20], "
           "f32[20], f32[4,5]], True, 1, 0.0, False, False, False)",
           "(f32[7,2,4], f32[1,2,4], f32[1,2,5])");
    expect("rnn_relu.input(f32[7,2,3], f32[2,2,5], [f32[5,3], f32[5,5], f32[5,5], f32[5,5]], "
           "False, 2, 0.5, True, False, False)",
           "(f32[7,2,5], f32[2,2,5])");
    expect_error("rnn_relu.input(f32[7,2,3], f32[2,2,5], [f32[5,3], f32[5,5], f32[5,3], f32[5,5]], "
                 "False, 2, 0.5, True, False, False)",
                 "params");
    expect_error("rnn_relu.input(f32[7,2,3], f32[1,3,5], [f32[5,3], f32[5,5]], False, 1, 0.0, "
                 "True, False, False)",
                 "hx");
    expect_error("rnn_relu.input(f32[0,2,3], f32[1,2,5], [f32[5,3], f32[5,5]], False, 1, 0.0, "
                 "True, False, False)",
                 "sequence length");
}

Test(layers, packed_sequences)
{
    expect("gru.data(f32[5,3], i64[3]{2,2,1}, f32[1,2,4], [f32[12,3], f32[12,4]], False, 1, 0.0, "
           "False, "
           "False)",
           "(f32[5,4], f32[1,2,4])");
    expect_no_rule("gru.data(f32[7,3], i64[3]{2,2,1}, f32[1,2,4], [f32[12,3], f32[12,4]], False, "
                   "1, 0.0, False, False)");
}

Test(layers, a_bias_of_one_number_is_broadcast)
{
    expect("gru.input(f32[7,2,3], f32[1,2,4], [f32[12,3], f32[12,4], f32[1], f32[12]], "
           "True, 1, 0.0, False, False, False)",
           "(f32[7,2,4], f32[1,2,4])");
}

Test(layers, only_onednn_knows_its_workspace)
{
    expect("mkldnn_rnn_layer(f32[7,2,3], f32[20,3], f32[20,5], f32[20], f32[20], f32[2,5], "
           "f32[2,5], False, [], 2, 5, 1, True, False, False, True)",
           "(f32[7,2,5], f32[2,5], f32[2,5], u8[?])");
}

Test(layers, the_state_of_a_custom_cell_holds_tensors)
{
    const tinfer_op_rules rules = {.dtype = "x", .shape = "recurrent_cell(4, x, hx, w, w)"};

    cr_assert_eq(
        tinfer_context_register(test_context(),
                                "my::cell(Tensor x, Tensor?[] hx, Tensor w) -> (Tensor, Tensor)",
                                &rules, NULL, NULL),
        TINFER_OK);
    cr_expect_not_null(
        strstr(answer_in(test_context(), "my::cell(f32[2,5], [f32[2,5], None], f32[20,5])"),
               "expected hx to hold tensors"));
}

Test(layers, bias_gradients_follow_the_biases)
{
    expect("mkldnn_rnn_layer_backward(f32[5,2,3], f32[16,3], f32[16,4], f32[2,16], f32[2,16], "
           "f32[2,4], f32[2,4], f32[5,2,4], f32[2,4], f32[2,4], f32[5,2,4], None, None, False, 2, "
           "4, 1, True, True, False, [], False, u8[65536])",
           "(f32[5,2,3], f32[16,3], f32[16,4], f32[2,16], f32[2,16], f32[2,4], f32[2,4])");
}

Test(layers, an_encoder_bias_that_is_no_vector)
{
    expect_error("_transformer_encoder_layer_fwd(f32[2,2,4], 4, 2, f32[12,4], f32[12], f32[4,4], "
                 "f32[4], False, True, 1e-05, f32[4], f32[4], f32[4], f32[4], f32[2,4], "
                 "f32[2,2], f32[4,2], f32[4])",
                 "size 4");
}

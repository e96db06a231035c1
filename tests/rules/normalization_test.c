#include "support/expect.h"

Test(normalization, batch_statistics_are_empty_outside_training)
{
    expect("native_batch_norm(f32[4,3,5], f32[3], f32[3], f32[3], f32[3], True, 0.1, 0.01)",
           "(f32[4,3,5], f32[3], f32[3])");
    expect("native_batch_norm(f32[4,3,5], f32[3], f32[3], f32[3], f32[3], False, 0.1, 0.01)",
           "(f32[4,3,5], f32[0], f32[0])");
    expect("_batch_norm_with_update_functional(f32[4,3], None, None, f32[3], f32[3], 0.1, 0.01)",
           "(f32[4,3], f32[3], f32[3], u8[0], f32[3], f32[3])");
    expect("_batch_norm_impl_index(f32[4,3], None, None, None, None, True, 0.1, 0.01, True)",
           "(f32[4,3], f32[3], f32[3], u8[0], 0)");
    expect("batch_norm_update_stats(f32[4,3,5], f32[3], f32[3], 0.1)", "(f32[3], f32[3])");
    expect("native_batch_norm.out(f32[4,3], None, None, f32[3], f32[3], False, 0.1, 0.01, "
           "out=f32[0], save_mean=f32[7], save_invstd=f32[7])",
           "(f32[4,3]@out, f32[7]@save_mean, f32[7]@save_invstd)");
}

Test(normalization, batch_layouts)
{
    expect("batch_norm(f32[2,3,4,6][72,1,18,3], f32[3], f32[3], f32[3], f32[3], False, 0.1, 0.01, "
           "True)",
           "f32[2,3,4,6][72,1,18,3]");
    expect(
        "batch_norm(f32[2,3,1,1][3,1,3,3], f32[3], f32[3], f32[3], f32[3], False, 0.1, 0.01, True)",
        "f32[2,3,1,1]");
    expect("batch_norm(f32[2,3,1,1][3,1,3,3], f32[3][2], f32[3], f32[3], f32[3], False, 0.1, 0.01, "
           "True)",
           "f32[2,3,1,1][3,1,3,3]");
    expect("native_batch_norm_backward(f32[2,3,4,6], f32[2,3,4,6][72,1,18,3], f32[3], None, None, "
           "f32[3], f32[3], True, 0.01, [True,True,False])",
           "(f32[2,3,4,6][72,1,18,3], f32[3], None)");
    expect_error("native_batch_norm_backward(f32[2,2,2], f32[2,2,2], None, f32[], f32[2], f32[2], "
                 "f32[2], True, 1e-05, [True, True, True])",
                 "running_mean");
    expect("_batch_norm_impl_index_backward(0, f32[2,3], f32[2,3], f32[3], f32[3], f32[3], f32[3], "
           "f32[3], True, 0.01, [False,True,True], u8[0])",
           "(None, f32[3], f32[3])");
    expect("quantized_batch_norm(quint8[2,3,4], f32[3], f32[3], f32[3], f32[3], 0.01, 0.5, 0)",
           "quint8[2,3,4]");
    expect("batch_norm(f32[2,3,4,1][12,1,3,1], None, None, None, None, True, 0.1, 0.01, True)",
           "f32[2,3,4,1][12,1,3,3]");
}

Test(normalization, batch_parameters)
{
    expect_error("batch_norm(f32[4,3], f32[4], None, None, None, True, 0.1, 0.01, True)", "weight");
    expect_error("batch_norm(f32[4,3], None, None, None, None, False, 0.1, 0.01, True)",
                 "running_mean");
    expect_error("batch_norm(f32[4,3], None, None, f32[1,3], f32[3], True, 0.1, 0.01, True)",
                 "running_mean");
    expect("batch_norm(f32[4,3], f32[1,3], None, None, None, True, 0.1, 0.01, True)", "f32[4,3]");
    expect("native_batch_norm(f32[4,3][1,4], f32[1], None, None, None, True, 0.1, 0.01)",
           "(f32[4,3], f32[3], f32[3])");
    expect_error("native_batch_norm(f32[4,3][1,4], f32[5], None, None, None, True, 0.1, 0.01)",
                 "weight");
}

Test(normalization, empty_batch)
{
    expect("batch_norm(f32[0], None, None, None, None, False, 0.1, 0.01, True)", "f32[0]");
    expect("batch_norm(f32[0,3], f32[3], f32[3], None, None, True, 0.1, 0.01, True)", "f32[0,3]");
    expect("_batch_norm_impl_index(f32[0,3], None, None, None, None, True, 0.1, 0.01, True)",
           "(f32[0,3], f64[3], f64[3], u8[0], 0)");
    expect_error("native_batch_norm(f32[0,3], None, None, None, None, True, 0.1, 0.01)",
                 "elements");
}

Test(normalization, instances)
{
    expect(
        "instance_norm(f32[2,3,4,6][72,1,18,3], f32[3], f32[3], None, None, True, 0.1, 0.01, True)",
        "f32[2,3,4,6]");
    expect("instance_norm(f32[2,3,0], f32[3], None, None, None, True, 0.1, 0.01, True)",
           "f32[2,3,0]");
    expect_error("instance_norm(f32[2,3,4], f32[2], None, None, None, True, 0.1, 0.01, True)",
                 "weight");
    expect_error("instance_norm(f32[2,3,4], None, None, f32[3][0], f32[3], True, 0.1, 0.01, True)",
                 "overlap");
}

Test(normalization, layers)
{
    expect("native_layer_norm(f32[2,3,4,6][72,1,18,3], [4,6], f32[4,6], None, 0.01)",
           "(f32[2,3,4,6], f32[2,3,1,1], f32[2,3,1,1])");
    expect("layer_norm(f32[2,5], [5], f32[5], f32[5])", "f32[2,5]");
    expect_error("layer_norm(f32[2,5], [4])", "input");
    expect_error("layer_norm(f32[2,5], [5], f32[1,5])", "weight");
    expect_error("layer_norm(f32[2,5], [])", "normalized_shape");
    expect("native_layer_norm_backward(f32[2,5], f32[2,5], [5], f32[2,1], f32[2,1], f32[5], "
           "f32[5], [True,False,True])",
           "(f32[2,5], None, f32[5])");
}

Test(normalization, root_mean_square)
{
    expect("rms_norm(f32[4,5][1,4], [5], f32[5])", "f32[4,5]");
    expect("rms_norm(f32[2,3,4,6][72,1,18,3], [6])", "f32[2,3,4,6][72,1,18,3]");
    expect("_fused_rms_norm(f32[2,5], [5], f32[3,1,1], None)", "(f32[3,2,5], f32[2,1])");
}

Test(normalization, groups)
{
    expect("group_norm(f32[2,6,4,4][96,1,24,6], 3, f32[6], f32[6])", "f32[2,6,4,4][96,1,24,6]");
    expect_error("group_norm(f32[2,6,4], 4)", "groups");
    expect("native_group_norm(f32[2,6,4], None, None, 2, 6, 4, 2, 0.01)",
           "(f32[2,6,4], f32[2,2], f32[2,2])");
    expect_error("native_group_norm(f32[2,6,4][24,1,6], None, None, 2, 6, 4, 2, 0.01)",
                 "contiguous");
    expect_error("native_group_norm(f32[2,6,4], None, None, 2, 6, 5, 2, 0.01)", "elements");
    expect("native_group_norm_backward(f32[2,6,4], f32[2,6,4], f32[2,3], f32[2,3], f32[6], 2, 6, "
           "4, 3, [True,True,True])",
           "(f32[2,6,4], f32[6], f32[6])");
}

Test(normalization, weights)
{
    expect("_weight_norm(f32[4,3,2][1,4,12], f32[4,1,1], 0)", "f32[4,3,2]");
    expect("_weight_norm(f32[4,3,2], f32[1,3,1], 1)", "f32[4,3,2]");
    expect("_weight_norm_interface(f32[4,3], f32[4,1][2,2], 0)", "(f32[4,3], f32[4,1][2,2])");
    expect_error("_weight_norm_interface(f32[4,3,2], f32[1,3,1], 1)", "first or the last");
    expect("_weight_norm_interface_backward(f32[4,3], f32[4,3], f32[4,1], f32[4,1], 0)",
           "(f32[4,3], f32[4,1])");
    expect_error("_weight_norm_interface_backward(f32[4,3], f32[4,3][1,4], f32[4,1], f32[4,1], 0)",
                 "saved_v");
    expect("_weight_norm_differentiable_backward(f32[4,3], f32[4,3], f32[1,3], f32[1,3], 1)",
           "(f32[4,3], f32[1,3])");
}

Test(normalization, softmax)
{
    expect("softmax.int(f32[2,3,4,6][72,1,18,3], 1)", "f32[2,3,4,6]");
    expect("_log_softmax(f32[], -1, False)", "f32[]");
    expect_error("_softmax(f32[2,3], -3, False)", "dim");
    expect("_softmax_backward_data(f32[2,3][1,2], f32[2,3], 1, f32)", "f32[2,3]");
    expect_error("_softmax_backward_data(f32[2,3], f32[3,3], 1, f32)", "output");
    expect_error("_softmax_backward_data(f32[0,0], f32[2,0], -1, f32)", "output");
    expect("_masked_softmax(f32[2,3,4,4], b8[2,4], 3, 1)", "f32[2,3,4,4]");
    expect("_masked_softmax(f32[2,3][1,2], b8[2,3])", "f32[2,3][1,2]");
    expect_error("_masked_softmax(f32[2,3,4,4], b8[2,4], 3, 0)", "mask");
    expect("_masked_softmax_backward(f32[2,3], f32[2,3], b8[2,3], 1)", "f32[2,3]");
}

Test(normalization, a_length_without_dims)
{
    expect_no_rule("_weight_norm_differentiable_backward(f32[2], f32[2], f64[], f32[2], 0)");
}

Test(normalization, a_mask_of_padding_is_expanded_for_an_inner_dim)
{
    expect("_masked_softmax(f32[2,2,3,2], b8[2,3], 3, 1)", "f32[2,2,3,2]");
    expect_error("_masked_softmax(f32[2,2,3,2], b8[2,3], 2, 1)", "mask");
}

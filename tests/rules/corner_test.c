/* Corners in which a kernel takes another path than it usually does. */
#include "support/expect.h"

Test(corner, an_empty_tensor_reaches_no_kernel)
{
    expect("argmax(u16[0,2], -1)", "i64[0]");
    expect("hash_tensor(c128[0,2], [1])", "u64[0]");
    expect("matmul(c64[2,2,2], f32[2,2,0])", "f32[2,2,0]");
    expect("multilabel_margin_loss_forward(i32[0,2], i64[0,2], 1)", "(i32[], i32[0,2])");
    expect("quantize_per_tensor.tensors([], f32[], f32[], quint8)", "[]");
}

Test(corner, a_mask_beside_an_index_is_no_fault_of_dtypes)
{
    expect("_index_put_impl_(f32[2,3], [b8[2], None], f32[1,3])", "f32[2,3]@self");
    expect("_unsafe_index_put(f32[2,2], [b8[2]], f32[2])", "f32[2,2]");
    expect("_index_put_impl(f32[2,2], [b8[2]], f32[1,2], True)", "f32[2,2]");
}

Test(corner, a_wrong_target_is_no_missing_kernel)
{
    expect_raises(TINFER_RUNTIME_ERROR, "multilabel_margin_loss_forward(f32[2,3], f32[2,3], 1)");
}

Test(corner, only_the_norm_of_lists_refuses_a_flag_for_its_order)
{
    expect("linalg_vector_norm(f32[2], True)", "f32[]");
    expect_error("_foreach_norm.Scalar([f32[2]], True)", "ord");
}

Test(corner, a_fused_step_types_each_parameter_alone)
{
    expect("_fused_sgd_([f32[2], f64[2]], [f32[2], f64[2]], [], weight_decay=0.0, momentum=0.0, "
           "lr=0.1, dampening=0.0, nesterov=False, maximize=False, is_first_step=True)",
           "()");
    expect_error("_fused_sgd_([f32[2], f64[2]], [f32[2], f32[2]], [], weight_decay=0.0, "
                 "momentum=0.0, lr=0.1, dampening=0.0, nesterov=False, maximize=False, "
                 "is_first_step=True)",
                 "must match");
}

Test(corner, an_observer_minds_dtypes_only_while_it_is_on)
{
    expect_error("fused_moving_avg_obs_fake_quant(f64[2], i64[1]{1}, i64[1]{1}, f64[1], f64[1], "
                 "f32[1], i32[1], 0.01, 0, 255, 0)",
                 "only f32");
    expect_no_rule("fused_moving_avg_obs_fake_quant(f64[2], i64[1], i64[1], f64[1], f64[1], "
                   "f32[1], i32[1], 0.01, 0, 255, 0)");
}

Test(corner, a_grid_of_16_bits_needs_two_points_a_side)
{
    expect("affine_grid_generator(bf16[2,2,3], [2, 3, 4, 5], False)", "bf16[2,4,5,2]");
    expect_error("affine_grid_generator(bf16[2,2,3], [2, 3, 4, 1], False)", "one point");
}

Test(corner, no_kernel_divides_c32)
{
    expect_error("_weight_norm(f16[2,2,2], c32[2,2,2], 1)", "divides");
    expect("_weight_norm(c32[2,2,2], f16[2,2,2], 1)", "c32[2,2,2]");
    expect("gradient.tensorarray(c32[2,3], spacing=[f16[3]], dim=[1], edge_order=2)", "[c32[2,3]]");
    expect_error("gradient.scalarrayarray(f16[2,2], spacing=[1.0+2.0j], dim=[1])", "divides");
}

Test(corner, recurrent_layers)
{
    expect("rnn_relu.input(f32[2,2,2], f32[1,2,2], [f32[2,2], f32[2,2], f64[], f32[2]], True, 1, "
           "0.0, False, False, False)",
           "(f32[2,2,2], f32[1,2,2])");
    expect_error("rnn_relu.input(c64[2,2,2], c64[1,2,2], [c64[2,2], c64[2,2]], False, 1, 0.0, "
                 "False, False, False)",
                 "c64");
}

Test(corner, layouts_and_aliases)
{
    expect("chain_matmul.out([f32[2,2][1,2]], out=f32[0])", "f32[2,2]@out");
    expect("_weight_norm(f32[2,3,2], f32[1,1,3,1][1,1,1,3], 1)", "f32[1,2,3,2][2,2,4,1]");
    expect_no_rule("frexp.Tensor_out(f32[2,2][1,2], mantissa=f32[2,2], exponent=i32[2,1])");
    expect("dequantize.tensors([quint8[], f32[2]])", "[f32[], f32[2]@tensors]");
    expect("slow_conv_transpose2d(f32[2,3,4], f32[2,5,2,2], [2, 2])", "f32[1,5,4,5]");
    expect("slow_conv_transpose2d(f32[2,3,4][12,1,3], f32[2,5,2,2], [2, 2])", "f32[5,4,5]");
    expect_error("_dyn_quant_pack_4bit_weight(u8[2], f32[2], f32[2,2][1,2], 32, 32, 4)", "view");
}

Test(corner, a_storage_grows_for_a_wider_dtype_only_with_another_geometry)
{
    expect_error("set_.source_Tensor(f64[2], f32[2])", "too small");
    expect("set_.source_Tensor(f64[2], f32[2][3])", "f64[2][3]@self");
}

Test(corner, only_a_final_copy_casts_to_the_destination)
{
    expect("linalg_matrix_power.out(f32[2,2], 4, out=f64[0])", "f64[2,2]@out");
    expect_error("linalg_matrix_power.out(f32[2,2], 5, out=f64[0])", "must match");
    expect_error("linalg_lstsq.out(f32[2,3], f32[2], driver='gels', solution=f32[0], "
                 "residuals=f32[0], rank=i32[0], singular_values=f32[0])",
                 "rank is i32");
}

Test(corner, only_the_dilated_kernel_has_gradients_of_integers)
{
    expect("convolution_backward(i64[1,2,2,2], i64[1,2,4,4], i64[2,2,2,2], None, [1, 1], [0, 0], "
           "[2, 2], False, [0, 0], 1, [True, False, False])",
           "(i64[1,2,4,4], None, None)");
    expect_error("convolution_backward(i64[1,2,3,3], i64[1,2,4,4], i64[2,2,2,2], None, [1, 1], "
                 "[0, 0], [1, 1], False, [0, 0], 1, [True, False, False])",
                 "no kernel");
}

Test(corner, an_expanded_number_is_one_number)
{
    expect_error("mul.Tensor(f8e4m3fn[2,5], f8e4m3fn[5][0])", "one number");
    expect("mul.Tensor(f8e4m3fn[2,5], f8e4m3fn[2,5][1,0])", "f8e4m3fn[2,5]");
}

Test(corner, expanded_destinations)
{
    expect_error("masked_select.out(f32[6], b8[6], out=f32[3][0])", "expanded");
    expect_error("inner.out(f32[], f32[], out=f32[2][0])", "expanded");
    expect("nan_to_num.out(u8[3], out=u8[2][0])", "u8[3]@out");
    expect_no_rule("sum.IntList_out(f16[4,5][1,0], [-1], out=f16[4][0])");
    expect_error("var.out(c64[5,5], [1], out=f32[5][0])", "expanded");
    expect_error("binary_cross_entropy.out(f32[2,2], f32[2,2], None, -2, out=f32[2,2][1,0])",
                 "expanded");
    expect_no_rule("addmv.out(f32[4], f32[4,2], f32[2], beta=0, out=f32[4][0])");
    expect_no_rule("bmm.out(f32[8,128,2], f32[8,2,256], out=f32[8,128,256][256,0,1])");
    expect_no_rule("mm.out(f32[4,0], f32[0,3], out=f32[4,3][1,0])");
    expect_no_rule("_unique2.out(f32[5], out0=f32[5][0], out1=i64[0], out2=i64[0])");
}

Test(corner, destinations_that_keep_their_strides)
{
    expect("kthvalue.values(f32[2,2,3], 1, values=f32[2,2,1][1,2,1], indices=i64[0])",
           "(f32[2,2][1,2]@values, i64[2,2]@indices)");
    expect("linalg_lstsq.out(f32[2,3,2], f32[2,3,2], driver=\"gels\", solution=f32[2,3,2][6,1,3], "
           "residuals=f32[2,2], rank=i64[2], singular_values=f32[2,2])",
           "(f32[2,2,2][6,1,3]@solution, f32[2,2]@residuals, i64[2]@rank, "
           "f32[2,2]@singular_values)");
}

Test(corner, sizes_and_numbers_choose_which_dtypes_matter)
{
    expect("conv_tbc(f16[1,2,2], f32[2,2,2], f32[2])", "f16[0,2,2]");
    expect_error("conv_tbc(f16[2,2,2], f32[2,2,2], f32[2])", "weight is f32, but self is f16");
    expect("_cdist_backward(f32[2,2], f32[2,2], f64[2,2], 0.0, f32[2,2])", "f32[2,2]");
    expect_error("_cdist_backward(f32[2,2], f32[2,2], f64[2,2], 1.0, f32[2,2])", "x2 is f64");
    expect("unfold_backward(u16[3,3], [10], 0, 3, 3)", "u16[10]");
    expect_error("unfold_backward(u16[8,3], [10], 0, 3, 1)", "no kernel that sums u16");
    expect("gelu_backward(i32[3], f32[0,3])", "f32[0,3]");
    expect("scatter_reduce_.two(c64[2], -1, f32[0], c64[2], \"amin\")", "c64[2]@self");
    expect("huber_loss(f8e4m3fn[], f32[2], 0)", "f8e4m3fn[2]");
    expect("block_diag.out([], out=f32[])", "f32[1,0]@out");
}

Test(corner, checks_that_only_a_later_step_makes)
{
    expect_error("gelu_backward(f32[1,10], f32[10])", "grad_output");
    expect_error("norm_except_dim(f32[2,0], -5)", "elements");
    expect_error("_fft_c2r(c64[2], [0], 1, -1)", "last_dim_size");
    expect_no_rule("isin.Tensor_Tensor(u64[], i32[2])");
    expect_no_rule("_embedding_bag(f32[3,2], i64[2], i64[3][0])");
    expect_no_rule("linalg_ldl_solve(f32[1,1][1,0], i32[1], f32[1,2])");
    expect_no_rule("_fused_rms_norm(f32[2,2,1,2][4,1,4,2], [2, 3], f32[1,2,2], None)");
}

Test(corner, instance_norm_casts_statistics_whose_means_differ)
{
    const char *cast =
        "instance_norm(f32[2,2,3], f32[2], None, f16[2], f32[2], True, 0.1, 0.1, True)";

    expect_on("cpu-2.12", cast, "f32[2,2,3]");
    expect_on("cpu-2.10", cast, "error");
    expect_error("instance_norm(f32[2,2,3], f32[2], None, f32[2], f16[2], True, 0.1, 0.1, True)",
                 "running_var is f16");
    expect("instance_norm(f32[2,2,3], None, None, f32[2][0], f32[2], False, 0.1, 0.1, True)",
           "f32[2,2,3]");
}

Test(corner, an_observer_that_is_on_checks_its_rows)
{
    expect_error("fused_moving_avg_obs_fake_quant(f32[2], i64[1], i64[1], f32[2], f32[2], f32[2], "
                 "i32[2], 0.01, 0, 255, 0, True)",
                 "rank 2");
    expect_error("fused_moving_avg_obs_fake_quant(f32[2,3], i64[1]{1}, i64[1]{1}, f32[3], f32[3], "
                 "f32[3], i32[3], 0.01, 0, 255, 1, True)",
                 "only axis 0");
    expect_error("fused_moving_avg_obs_fake_quant(f32[2,3], i64[1]{1}, i64[1]{1}, f32[1], f32[1], "
                 "f32[], i32[1], 0.01, 0, 255, 0)",
                 "scale");
}

Test(corner, checks_that_an_empty_input_moves_are_declined)
{
    expect_no_rule("cumprod_backward(f8e5m2[2,2], f8e5m2[2,0], 0, f8e5m2[2,2])");
    expect_no_rule("instance_norm(i64[2,2,0], None, None, i64[2], None, True, 0.1, 0.1, False)");
    expect_no_rule("native_layer_norm_backward(i32[2,0], i32[2,0], [2, 0], i32[1,1], i32[1,1], "
                   "None, None, [True, False, False])");
    expect("instance_norm(f32[2,2,0], None, None, f32[2], None, True, 0.1, 0.1, False)",
           "f32[2,2,0]");
}

Test(corner, weight_norm_divides_in_the_dtype_that_the_ranks_give)
{
    expect_error("_weight_norm(f16[2,2,2], c128[], 1)", "c32");
    expect_error("_weight_norm(f32[2,2,2], c32[1], -1)", "c32");
    expect("_weight_norm(f16[2,2,2], c128[1], 1)", "c128[2,2,2]");
    expect("_weight_norm(f32[2,2,2], c32[], 1)", "c64[2,2,2]");
}

Test(corner, a_bias_without_dims_and_of_a_rare_dtype_is_not_rejected)
{
    expect_no_rule("rnn_tanh.input(f32[2,2,2], f32[1,2,2], [f32[2,2], f32[2,2], b8[], f32[2]], "
                   "True, 1, 0.0, False, False, False)");
}

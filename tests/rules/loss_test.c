#include "support/expect.h"

Test(loss, differences)
{
    expect("mse_loss(f32[3,4][1,3], f32[4], 0)", "f32[3,4][1,3]");
    expect("mse_loss(f32[3,4], f32[3,4])", "f32[]");
    expect_error("mse_loss(f32[3,4], f32[5])", "target");
    expect("l1_loss(f32[3,1], f32[4], 0)", "f32[3,4]");
    expect_error("smooth_l1_loss(f32[3], f32[3], 1, -1.0)", "beta");
    expect("huber_loss(f32[3,4][1,3], f32[3,4], 0)", "f32[3,4][1,3]");
    expect_error("huber_loss(f32[3], f32[3], 1, 0.0)", "delta");
    expect("mse_loss_backward(f32[], f32[3,4][1,3], f32[3,4], 1)", "f32[3,4]");
}

Test(loss, an_unknown_reduction)
{
    expect("l1_loss(f32[3], f32[3], 7)", "f32[3]");
    expect("soft_margin_loss(f32[3], f32[3], 7)", "f32[]");
    expect_error("mse_loss(f32[3], f32[3], 7)", "reduction");
}

Test(loss, formulas)
{
    expect("soft_margin_loss(f32[3,4][1,3], f32[4], 0)", "f32[3,4][1,3]");
    expect_error("soft_margin_loss(f32[4], f32[3,4], 0)", "target");
    expect("soft_margin_loss_backward(f32[], f32[3,4], f32[3,4][1,3], 1)", "f32[3,4][1,3]");
    expect("kl_div(f32[3,4], f32[3,4][1,3], 0)", "f32[3,4][1,3]");
    expect("poisson_nll_loss(f32[3,4][1,3], f32[3,4], True, False, 0.1, 0)", "f32[3,4][1,3]");
    expect("margin_ranking_loss(f32[3,4], f32[], f32[3,4][1,3], 0.0, 0)", "f32[3,4][1,3]");
    expect("hinge_embedding_loss(f32[3,4][1,3], f32[4], 1.0, 0)", "f32[3,4][1,3]");
}

Test(loss, huber_loss_writes_to_out_in_the_order_of_both_operands)
{
    expect("huber_loss.out(f32[5,5,5][5,0,1], f32[5,5,5][1,25,5], 0, out=f32[0])",
           "f32[5,5,5][5,25,1]@out");
}

Test(loss, binary_cross_entropy)
{
    expect("binary_cross_entropy(f32[3,4][1,3], f32[3,1,4], f32[4], 0)", "f32[3,4][1,3]");
    expect_error("binary_cross_entropy(f32[3,4], f32[3,5])", "target");
    expect("binary_cross_entropy_backward(f32[], f32[3,4][1,3], f32[3,4])", "f32[3,4][1,3]");
    expect("binary_cross_entropy.out(f32[3,4], f32[3,4], out=f32[0])", "f32[]@out");
    expect("binary_cross_entropy.out(f32[2], f32[2], f32[3], 0, out=f32[3])", "f32[3]@out");
    expect_error("binary_cross_entropy.out(f32[2], f32[2], f32[2], 1, out=f32[0])", "weight");
    expect("binary_cross_entropy_backward.grad_input(f32[], f32[2,2], f32[2,2], grad_input=f32[0])",
           "f32[0]@grad_input");
    expect("binary_cross_entropy_with_logits(f32[3,4], f32[3,4][1,3], f32[4], f32[4], 0)",
           "f32[3,4][1,3]");
    expect_error("binary_cross_entropy_with_logits(f32[3,4], f32[4])", "self");
}

Test(loss, vectors)
{
    expect("cosine_embedding_loss(f32[3,4], f32[1,4], f32[3], 0.0, 0)", "f32[3]");
    expect_error("cosine_embedding_loss(f32[3,4], f32[3,4], f32[])", "rank");
    expect("triplet_margin_loss(f32[2,3,4], f32[2,3,4], f32[1,3,4], swap=True, reduction=0)",
           "f32[2,3]");
    expect_error("triplet_margin_loss(f32[3,0], f32[3,0], f32[3,0], p=-1.0)", "size 0");
}

Test(loss, likelihood)
{
    expect("nll_loss_forward(f32[5,3], i64[5], f32[3], 0, -100)", "(f32[5], f32[])");
    expect("nll_loss(f32[3], i64[], None, 0)", "f32[]");
    expect_error("nll_loss(f32[5,3], i64[4])", "target");
    expect_error("nll_loss(f32[5,3], i64[5], f32[4])", "weight");
    expect("nll_loss2d_forward(f32[2,3,4,6], i64[2,4,6], None, 1, -100)", "(f32[], f32[])");
    expect("nll_loss_nd(f32[2,3,4], i64[2,4], None, 0)", "f32[2,4]");
    expect("nll_loss_backward(f32[5], f32[5,3][1,5], i64[5], None, 0, -100, f32[])", "f32[5,3]");
    expect_error("nll_loss_backward(f32[5], f32[5,3], i64[5], None, 1, -100, f32[])",
                 "grad_output");
    expect("nll_loss2d_backward(f32[], f32[2,3,4,6], i64[2,4,6], None, 1, -100, f32[])",
           "f32[2,3,4,6]");
    expect_error(
        "nll_loss2d_backward(f32[], f32[2,3,4,6][72,1,18,3], i64[2,4,6], None, 1, -100, f32[])",
        "contiguous");
}

Test(loss, cross_entropy)
{
    expect("cross_entropy_loss(f32[2,3,4], i64[2,4], f32[3], 0, label_smoothing=0.1)", "f32[2,4]");
    expect_error("cross_entropy_loss(f32[2,0,2], i64[2,2])", "class");
    expect("cross_entropy_loss(f32[2,3,4], f32[2,3,4], f32[3], 0)", "f32[2,4]");
    expect("cross_entropy_loss(f32[2,3], f32[2,3])", "f32[]");
    expect_error("cross_entropy_loss(f32[2,3], f32[2,3], ignore_index=1)", "ignore_index");
    expect_error("cross_entropy_loss(f32[2,3], i64[2], label_smoothing=1.5)", "label_smoothing");
}

Test(loss, margins)
{
    expect("multi_margin_loss(f32[5,3], i64[5], reduction=0)", "f32[5]");
    expect_error("multi_margin_loss(f32[5,3], i64[5], 3)", "p to be");
    expect_error("multi_margin_loss(f32[5,3], i64[4])", "target");
    expect("multi_margin_loss_backward(f32[5], f32[5,3], i64[5], 2, 1, f32[3], 0)", "f32[5,3]");
    expect("multilabel_margin_loss_forward(f32[5,3], i64[5,3], 0)", "(f32[5], f32[5,3])");
    expect("multilabel_margin_loss(f32[], i64[1], 0)", "f32[]");
    expect_error("multilabel_margin_loss(f32[5,3], i64[5,4])", "target");
    expect("multilabel_margin_loss_backward(f32[5], f32[5,3], i64[5,3], 0, f32[5,3])", "f32[5,3]");
}

Test(loss, alignment)
{
    expect("_ctc_loss(f32[9,2,5], i64[2,4], [9,7], [3,2])", "(f32[2], f32[2,9,7])");
    expect("ctc_loss.IntList(f32[9,2,5], i64[5], [9,7], [3,2], 0, 0)", "f32[2]");
    expect("ctc_loss.IntList(f32[9,5], i64[3], [9], [3], 0, 0)", "f32[]");
    expect("ctc_loss.Tensor(f32[9,2,5], i64[2,4], i64[2], i64[2])", "f32[]");
    expect_error("ctc_loss.IntList(f32[9,2,5], i64[6], [9,7], [3,2])", "targets");
    expect_error("ctc_loss.IntList(f32[9,2,5], i64[2,4], [10,7], [3,2])", "input_lengths");
    expect_error("ctc_loss.IntList(f32[9,2,5], i64[2,4], [9,7], [3,2], 5)", "blank");
    expect("_ctc_loss_backward(f32[2], f32[9,2,5], i64[2,4], [9,7], [3,2], f32[2], f32[2,9,7], 0)",
           "f32[9,2,5]");
}

Test(loss, lengths_in_tensors_leave_the_table_open)
{
    expect("_ctc_loss.Tensor(f32[9,2,5], i64[2,4], i64[2], i64[2])", "(f32[2], f32[2,9,?])");
}

Test(loss, spare_targets_of_one_item)
{
    expect_no_rule("nll_loss_backward(f32[], f32[2], i64[2], None, 2, 1, f32[])");
    expect_error("nll_loss_backward(f32[], f32[2], i64[1], None, 2, 1, f32[])", "target");
}

Test(loss, a_weight_without_dims)
{
    expect_error("nll_loss(f32[2,1], i64[2], f32[], 0, -100)", "weight");
    expect("nll_loss_nd(f32[2,1,3], i64[2,3], f32[], 0, -100)", "f32[2,3]");
    expect("multi_margin_loss(f32[], i64[], 1, 1.0, f32[])", "f32[]");
}

#include "support/expect.h"

Test(lists, each_item_follows_the_plain_operator)
{
    expect("_foreach_add.List([f32[2,3][1,2], i32[2]], [f32[3], f64[2]])",
           "[f32[2,3][1,2], f64[2]]");
    expect("_foreach_mul.Scalar([i32[2], f16[]], 2.5)", "[f32[2], f16[]]");
    expect("_foreach_mul.ScalarList([i32[2], i32[3]], [2, 2.5])", "[i32[2], f32[3]]");
    expect("_foreach_mul.Tensor([i32[2], f16[3]], f64[])", "[f64[2], f16[3]]");
    expect("_foreach_addcmul.Tensor([f32[2]], [f32[2]], [f32[2]], f32[1])", "[f32[2]]");
    expect_error("_foreach_addcmul.Tensor([f32[2]], [f32[2]], [f32[2]], u16[1])", "u16");
    expect("_foreach_norm.Scalar([f32[2,3], c64[4]])", "[f32[], f32[]]");
    expect("_foreach_sqrt_([f32[2], f64[3]])", "()");
}

Test(lists, a_bad_item_fails_the_call)
{
    expect_error("_foreach_add.List([f32[2], f32[2]], [f32[2]])", "items");
    expect_error("_foreach_add.List([f32[2], f32[2]], [f32[2], f32[3]])", "size");
    expect_error("_foreach_neg([])", "at least one");
    expect_error("_foreach_mul.Tensor([f32[2]], f32[2])", "rank");
    expect_error("_foreach_sqrt_([i32[2]])", "i32");
}

Test(lists, fused_optimizers)
{
    expect("_fused_adam_([f32[2]], [f32[2]], [f32[2]], [f32[2]], [], [f32[]], lr=0.1, beta1=0.9, "
           "beta2=0.9, weight_decay=0.0, eps=0.1, amsgrad=False, maximize=False)",
           "()");
    expect("_fused_adam([f32[2]], [f32[2]], [f32[2]], [f32[2]], [f32[2]], [f32[]], lr=0.1, "
           "beta1=0.9, beta2=0.9, weight_decay=0.0, eps=0.1, amsgrad=True, maximize=False)",
           "([f32[2]], [f32[2]], [f32[2]], [f32[2]], [f32[2]])");
    expect_error("_fused_adam_([f32[2]], [], [f32[2]], [f32[2]], [], [f32[]], lr=0.1, beta1=0.9, "
                 "beta2=0.9, weight_decay=0.0, eps=0.1, amsgrad=False, maximize=False)",
                 "lists");
    expect("_fused_adagrad([f32[2]], [f32[2]], [f32[2]], [f32[]], lr=0.1, lr_decay=0.0, "
           "weight_decay=0.0, eps=0.1, maximize=False)",
           "([f32[2]], [f32[2]], [f32[2]], [f32[]])");
    expect("_fused_sgd([f32[2]], [f32[2]], [f32[2]], weight_decay=0.0, momentum=0.9, lr=0.1, "
           "dampening=0.0, nesterov=False, maximize=False, is_first_step=True)",
           "([f32[2]], [f32[2]], [f32[2]])");
}

Test(lists, loss_scaling)
{
    expect("_amp_foreach_non_finite_check_and_unscale([f32[2], f16[3]], f32[1], f32[1])",
           "([f32[2], f16[3]], f32[1])");
    expect_error("_amp_foreach_non_finite_check_and_unscale_([f32[2]], f32[2], f32[1])",
                 "found_inf");
    expect("_amp_update_scale(f32[1], i32[1], f32[1], 2.0, 0.5, 10)", "(f32[1], i32[1])");
}

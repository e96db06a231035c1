/* Kernels that compare few sizes, so that only their steps accept or refuse a call. */
#include "support/expect.h"

#include <string.h>

Test(unchecked, a_decline_says_what_is_not_known)
{
    const char *line = answer_in(NULL, "lu_unpack(f32[5,5], i32[4])");

    cr_expect(strstr(line, "no rule: ") && strstr(line, "5 or more, but got 4") &&
                  strstr(line, "what it does is not known"),
              "%s", line);
}

Test(unchecked, distances)
{
    expect("_cdist_backward(f32[2,2], f32[2,3], f32[2,4], 1.0, f32[2,2])", "f32[2,3]");
    expect_raises(TINFER_INDEX_ERROR, "_cdist_backward(f32[2,2], f32[3], f32[2,3], 1.0, f32[2,2])");
    expect("_euclidean_dist(f32[3], f32[2,3])", "f32[2]");
    expect_error("_euclidean_dist(f32[3,5], f32[2,3])", "to match");
    expect("_pdist_forward(f32[3,2,1])", "f32[3]");
}

Test(unchecked, trilinear_broadcasts_but_along_the_unrolled_dim)
{
    expect("_trilinear(f32[0,5], f32[5,3,4], f32[0,4], [1,3], [0], [1,2], [1,3])", "f32[0,3]");
    expect_error("_trilinear(f32[1,8], f32[8,8,8], f32[8,5], [1,3], [0], [1,2], [2,3])",
                 "broadcast");
    expect_error("_trilinear(f32[8,3], f32[8,5], f32[1,8,4], [1,3], [2,3], [1,2], [0])", "rank 2");
}

Test(unchecked, convolution_in_time_views_its_runs)
{
    expect_error("conv_tbc(f32[5,2,3][6,1,2], f32[2,3,4], f32[4], 1)", "no view");
    expect("conv_tbc(f32[5,2,3][12,3,1], f32[5,3,4], f32[4], 0)", "f32[1,2,4]");
    expect("conv_tbc_backward(f32[6,2,4], f32[5,2,3], f32[2,3,4], f32[4], 0)",
           "(f32[5,2,3], f32[2,3,4], f32[4])");
    expect_error("conv_tbc_backward(f32[6,2,4], f32[5,2,3], f32[2,3,4], f32[4], 2)", "do not fit");
}

Test(unchecked, the_gradients_of_cells_broadcast)
{
    expect("_thnn_differentiable_gru_cell_backward(f32[2,4], f32[2,12], f32[1,12], f32[2,4], None, "
           "None)",
           "(f32[2,12], f32[2,12], f32[2,4], None, None)");
    expect("_thnn_differentiable_lstm_cell_backward(f32[2,4][1,2], None, f32[2,16], f32[], None, "
           "None, f32[2,4], f32[2,4])",
           "(f32[2,16], f32[2,16], f32[2,4][1,2], None, None)");
}

Test(unchecked, an_undefined_result_cannot_be_written)
{
    expect_error("native_layer_norm_backward.out(f32[1], f32[1], [1], f32[1], f32[1], f32[1], "
                 "f32[1], [False,True,False], out0=f32[0], out1=f32[1], out2=f32[0])",
                 "out0");
}

Test(unchecked, attention_s_backward_refuses_rows_that_overlap)
{
    const char *target = "cpu,threads=1,isa=avx512_bf16";

    expect_on(target,
              "_scaled_dot_product_flash_attention_for_cpu_backward(bf16[1,1,200,8], "
              "bf16[1,1,200,8][1600,1600,1,200], bf16[1,1,9,8], bf16[1,1,9,8], bf16[1,1,200,8], "
              "f32[1,1,200], 0.0, False)",
              "error");
    expect_on(target,
              "_scaled_dot_product_flash_attention_for_cpu_backward(bf16[1,1,200,8], "
              "bf16[1,1,200,8][1600,1600,0,200], bf16[1,1,9,8], bf16[1,1,9,8], bf16[1,1,200,8], "
              "f32[1,1,200], 0.0, False)",
              "(bf16[1,1,200,8][1600,8,8,1], bf16[1,1,9,8][72,8,8,1], bf16[1,1,9,8][72,8,8,1])");
}

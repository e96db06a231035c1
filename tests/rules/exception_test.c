/* The class of the exception that the kernel raises. */
#include "support/expect.h"

Test(exceptions, a_dim_out_of_range)
{
    expect_raises(TINFER_INDEX_ERROR, "sum.dim_IntList(f32[2,3], [2])");
    expect_raises(TINFER_INDEX_ERROR, "transpose.int(f32[2,3], 0, -3)");
    expect_raises(TINFER_INDEX_ERROR, "select.int(f32[], 0, 0)");
    expect_raises(TINFER_INDEX_ERROR, "movedim.intlist(f32[2], [0,-1,-2], [0,0,0])");
    expect_raises(TINFER_INDEX_ERROR, "_softmax(f32[2], 1, True)");
    expect_raises(TINFER_INDEX_ERROR, "fft_fft2(f32[4])");
    expect_raises(TINFER_INDEX_ERROR, "tensordot(f32[], f32[], [0], [0])");
    expect_raises(TINFER_RUNTIME_ERROR, "sum.dim_IntList(f32[2,3], [0,-2])");
    expect_raises(TINFER_RUNTIME_ERROR, "narrow_copy(f32[4], 1, 0, 1)");
    expect_raises(TINFER_RUNTIME_ERROR, "_chunk_cat([f32[2,3], f32[2]], 1, 2)");
}

Test(exceptions, kernels_that_refuse_a_scalar_themselves)
{
    expect_raises(TINFER_RUNTIME_ERROR, "cat([f32[], f32[]])");
    expect_raises(TINFER_RUNTIME_ERROR, "narrow(f32[], 0, 0, 1)");
    expect_raises(TINFER_RUNTIME_ERROR, "split.Tensor(f32[], 2)");
    expect_raises(TINFER_RUNTIME_ERROR, "chunk(f32[], 2)");
    expect_raises(TINFER_RUNTIME_ERROR, "tensor_split.indices(f32[], [1])");
    expect_raises(TINFER_RUNTIME_ERROR, "glu(f32[], 0)");
    expect_raises(TINFER_RUNTIME_ERROR, "unflatten.int(f32[], 0, [1])");
}

Test(exceptions, a_size_that_is_read_before_the_rank_is_checked)
{
    expect_raises(TINFER_INDEX_ERROR, "baddbmm(f32[], f32[5,5], f32[5,5])");
    expect_raises(TINFER_RUNTIME_ERROR, "bmm(f32[5,5], f32[5,5])");
    expect_raises(TINFER_INDEX_ERROR, "addbmm(f32[], f32[4], f32[5,5,5])");
    expect_raises(TINFER_INDEX_ERROR, "_int_mm(i8[2], i8[2])");
    expect_raises(TINFER_RUNTIME_ERROR, "mm(f32[2], f32[2])");
    expect_raises(TINFER_INDEX_ERROR, "avg_pool2d(f32[3,3], [2,2])");
    expect_raises(TINFER_RUNTIME_ERROR, "avg_pool3d(f32[3,3], [2,2,2])");
    expect_raises(TINFER_INDEX_ERROR, "im2col(f32[2], [2,2], [1,1], [0,0], [1,1])");
    expect_raises(TINFER_INDEX_ERROR,
                  "native_batch_norm(f32[3], None, None, None, None, True, 0.1, 1e-05)");
    expect_raises(TINFER_INDEX_ERROR, "group_norm(f32[2], 1)");
    expect_raises(TINFER_INDEX_ERROR, "gru_cell(f32[2], f32[2], f32[6,2], f32[6,2])");
    expect_raises(TINFER_INDEX_ERROR, "nll_loss_forward(f32[2,3], i64[], None, 1, -100)");
    expect_raises(TINFER_INDEX_ERROR, "embedding_dense_backward(f32[], i64[], 10, -1, False)");
    expect_raises(TINFER_INDEX_ERROR, "diag_embed(f32[])");
}

Test(exceptions, indices)
{
    expect_raises(TINFER_INDEX_ERROR, "select.int(f32[3], 0, 3)");
    expect_raises(TINFER_INDEX_ERROR, "narrow(f32[3], 0, 4, 0)");
    expect_raises(TINFER_RUNTIME_ERROR, "narrow(f32[3], 0, 2, 2)");
    expect_raises(TINFER_INDEX_ERROR, "index.Tensor(f32[3], [i64[1], i64[1]])");
    expect_raises(TINFER_INDEX_ERROR, "index.Tensor(f32[3,3], [i64[2], i64[3]])");
    expect_raises(TINFER_INDEX_ERROR, "index.Tensor(f32[3], [b8[2]])");
    expect_raises(TINFER_INDEX_ERROR, "index.Tensor(f32[0], [i64[2]])");
    expect_raises(TINFER_INDEX_ERROR, "index_put(f32[3], [b8[2]], f32[])");
    expect_raises(TINFER_RUNTIME_ERROR, "index_put(f32[3], [i64[2]], f32[3])");
    expect_raises(TINFER_INDEX_ERROR, "index_select(f32[3], 0, i64[1,1])");
    expect_raises(TINFER_INDEX_ERROR, "index_add(f32[3], 0, i64[1,1], f32[1])");
    expect_raises(TINFER_RUNTIME_ERROR, "index_add(f32[3], 0, i64[1], f32[2])");
    expect_raises(TINFER_INDEX_ERROR, "index_copy(f32[3], 0, i64[1], f32[2])");
    expect_raises(TINFER_RUNTIME_ERROR, "index_fill.int_Scalar(f32[3], 0, i64[1,1], 0)");
    expect_raises(TINFER_INDEX_ERROR, "take(f32[0], i64[1])");
    expect_raises(TINFER_INDEX_ERROR, "put(f32[3], i64[2], f32[1])");
    expect_raises(TINFER_INDEX_ERROR, "scatter.src(f32[4,5], 1, i64[4,2], f32[4])");
    expect_raises(TINFER_RUNTIME_ERROR, "gather(f32[4,5], 1, i64[4])");
}

Test(exceptions, empty_reductions)
{
    expect_raises(TINFER_INDEX_ERROR, "amax(f32[0,2], [0])");
    expect_raises(TINFER_RUNTIME_ERROR, "amax(f32[0,2])");
    expect_raises(TINFER_RUNTIME_ERROR, "max(f32[0])");
    expect_raises(TINFER_INDEX_ERROR, "argmax(f32[0])");
    expect_raises(TINFER_INDEX_ERROR, "max.dim(f32[0], 0)");
    expect_raises(TINFER_INDEX_ERROR, "kthvalue(f32[0], 1)");
    expect_raises(TINFER_RUNTIME_ERROR, "linalg_vector_norm(f32[0], -1, [0])");
    expect_raises(TINFER_INDEX_ERROR, "linalg_matrix_norm(f32[0,0], -1)");
}

Test(exceptions, values)
{
    expect_raises(TINFER_VALUE_ERROR, "nll_loss_nd(f32[2,3], i64[3])");
    expect_raises(TINFER_RUNTIME_ERROR, "nll_loss_forward(f32[2,3], i64[3], None, 1, -100)");
    expect_raises(TINFER_VALUE_ERROR, "nll_loss_forward(f32[2], i64[2], None, 1, -100)");
    expect_raises(TINFER_VALUE_ERROR, "cross_entropy_loss(f32[2,3], i64[3])");
    expect_raises(TINFER_VALUE_ERROR,
                  "native_batch_norm(f32[2,3], None, None, f32[3], None, True, 0.1, 1e-05)");
    expect_raises(TINFER_VALUE_ERROR, "rms_norm(f32[], [2])");
    expect_raises(TINFER_VALUE_ERROR, "unfold_backward(f32[4,1], [4], 0, 1, 0)");
    expect_raises(TINFER_VALUE_ERROR, "arange.start_step(0, 4, 0.5, dtype=i64)");
    expect_raises(TINFER_NOT_IMPLEMENTED_ERROR, "pad(f32[3], [1,1], \"reflect\")");
    expect_raises(TINFER_NOT_IMPLEMENTED_ERROR, "pad(f32[1,3], [1,1], \"mirror\")");
}

Test(exceptions, destinations)
{
    expect_raises(TINFER_RUNTIME_ERROR, "add_.Tensor(f32[1], f32[3])");
    expect_raises(TINFER_RUNTIME_ERROR, "add.out(f32[3], f32[3], out=f32[3][0])");
}

Test(exceptions, no_dropout_between_complex_layers)
{
    expect_raises(TINFER_NOT_IMPLEMENTED_ERROR,
                  "rnn_tanh.input(c64[2,1,3], c64[2,1,3], [c64[3,3], c64[3,3], c64[3,3], "
                  "c64[3,3]], False, 2, 0.5, True, False, False)");
}

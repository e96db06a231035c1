/* Reductions and scans. */
#include "support/expect.h"

Test(reduce, dims_are_dropped_or_kept)
{
    expect("sum(f32[2,3,4])", "f32[]");
    expect("sum.dim_IntList(f32[2,3,4][1,2,6], [1])", "f32[2,4]");
    expect("sum.dim_IntList(f32[2,3,4], [-1, 0], True)", "f32[1,3,1]");
    expect("sum.dim_IntList(f32[2,3,4], [])", "f32[]");
    expect("mean.dim(f32[2,3,4], None, True)", "f32[1,1,1]");
    expect("mean.dim(f32[], [-1])", "f32[]");
    expect("sum.dim_IntList(f32[2,0,4], [0])", "f32[0,4]");
    expect("sum.dim_IntList(f32[2,0,4], [1], True)", "f32[2,1,4]");
    expect("var_mean.dim(f32[5,3], [0])", "(f32[3], f32[3])");
    expect("count_nonzero(f32[5,3], 1)", "i64[5]");
    expect_error("sum.dim_IntList(f32[2,3], [2])", "[-2, 1]");
    expect_error("sum.dim_IntList(f32[2,3], [1, -1])", "more than once");
}

Test(reduce, all_and_any_reduce_nothing_for_an_empty_list)
{
    expect("any.dims(b8[2,3][1,2], [])", "b8[2,3]");
    expect("all.dims(b8[2,3], None)", "b8[]");
    expect("all.dims(b8[2,3], [0], True)", "b8[1,3]");
}

Test(reduce, extremes_need_elements)
{
    expect("amax(f32[2,0,4], [0, 2])", "f32[0]");
    expect_error("amax(f32[2,0,4], [1])", "dim 1");
    expect("argmin(f32[2,3], None, True)", "i64[1,1]");
    expect_error("argmax(f32[0,3])", "dim 0");
    expect("max.dim(f16[6,5], 0)", "(f16[5], i64[5])");
    expect("max.dim(f16[0,5], 1, True)", "(f16[0,1], i64[0,1])");
    expect("aminmax(f32[2,3], keepdim=True)", "(f32[1,1], f32[1,1])");
    expect_error("median.dim(f32[4,0], 1)", "dim 1");
    expect("median(f32[0])", "f32[]");
    expect_error("min(f32[0])", "dim 0");
    expect("min.unary_out(f32[0], out=f32[])", "f32[]@out");
    expect("hash_tensor(i64[4,2], [1])", "u64[4]");
    expect_error("hash_tensor(i64[4,2], mode=1)", "mode 0");
}

Test(reduce, logsumexp_needs_a_dim_unless_it_keeps_them)
{
    expect("logsumexp(f32[2,3], [1])", "f32[2]");
    expect("logsumexp(f32[2,3], [], True)", "f32[1,1]");
    expect_error("logsumexp(f32[2,3], [])", "at least one dim");
}

Test(reduce, traces)
{
    expect("trace(f32[2,3])", "f32[]");
    expect_error("trace(f32[3])", "rank 2");
    expect("trace_backward(f32[], [2, 3])", "f32[2,3]");
    expect_error("trace_backward(f32[], [2])", "2 sizes");
}

Test(reduce, scans_are_contiguous)
{
    expect("cumsum(f32[2,3][1,2], 0)", "f32[2,3]");
    expect("cumprod(f32[2,0], 0)", "f32[2,0]");
    expect("logcumsumexp(f32[], -1)", "f32[]");
    expect_error("cumsum(f32[2,0], 2)", "[-2, 1]");
    expect("cummax(f32[2,3][1,2], 1)", "(f32[2,3], i64[2,3])");
    expect("cummin(f32[3,0], 7)", "(f32[3,0], i64[3,0])");
    expect_error("cummin(f32[3,1], 7)", "[-2, 1]");
}

Test(reduce, backwards)
{
    expect("cumprod_backward(f32[2,3], f32[2,3][1,2], 1, f32[2,3])", "f32[2,3]");
    expect("cumprod_backward(f32[2,1], f32[2,1], 1, f32[2,1])", "f32[2,1]@grad");
    expect("cumprod_backward(f32[], f32[], 0, f32[])", "f32[]@grad");
    expect_no_rule("cumprod_backward(f32[3], f32[2,3], 1, f32[2,3])");
    expect("cummaxmin_backward(f32[2,3], f32[2,3][1,2], i64[2,3], 1)", "f32[2,3]");
    expect("cummaxmin_backward(f32[0,3], f32[0,3], i64[0,3], 1)", "f32[0,3]@input");
    expect("value_selecting_reduction_backward(f32[2], 1, i64[2], [2, 5], False)", "f32[2,5]");
    expect_error("value_selecting_reduction_backward(f32[3,1], 1, i64[3,1], [2, 5], True)", "size");
}

Test(reduce, segments)
{
    expect("segment_reduce(f32[6,2], \"sum\", lengths=i64[3], unsafe=True)", "f32[3,2]");
    expect("segment_reduce(f32[2,6], \"max\", offsets=i64[2,4], axis=1)", "f32[2,3]");
    expect_error("segment_reduce(f32[6], \"median\", lengths=i64[3])", "reduce to be");
    expect_error("segment_reduce(f32[6], \"sum\")", "lengths or offsets");
    expect_error("segment_reduce(f32[2,6], \"sum\", lengths=i64[3], axis=1)", "rank 2");
    expect_no_rule("segment_reduce(f32[2,6], \"sum\", offsets=i64[1,3], axis=1)");
    expect("_segment_reduce_backward(f32[3,2], f32[3,2], f32[6,2], \"sum\", lengths=i64[3])",
           "f32[6,2]");
}

Test(reduce, a_trivial_product_passes_the_gradient_on)
{
    expect("cumprod_backward(f32[2], c64[], 0, f32[2])", "f32[2]@grad");
}

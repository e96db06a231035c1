/* Sorting, quantiles and histograms. */
#include "support/expect.h"

Test(order, top_k)
{
    expect("topk(f32[4,9][1,4], 3)", "(f32[4,3], i64[4,3])");
    expect("topk(f32[4,9], 0, 0)", "(f32[0,9], i64[0,9])");
    expect("topk(f32[], 1)", "(f32[], i64[])");
    expect_error("topk(f32[4,9], 5, 0)", "[0, 4]");
    expect("kthvalue(f32[4,9], 9)", "(f32[4], i64[4])");
    expect_error("kthvalue(f32[4,9], 0)", "[1, 9]");
}

Test(order, sorting_keeps_the_layout)
{
    expect("sort(f32[2,3,4][1,8,2])", "(f32[2,3,4][1,8,2], i64[2,3,4][1,8,2])");
    expect("argsort(f32[3,4][2,12], 0)", "i64[3,4][1,3]");
    expect("msort(f32[3,4][0,1])", "f32[3,4]");
    expect_error("sort(f32[3], 1)", "[-1, 0]");
}

Test(order, quantiles_lie_innermost)
{
    expect("quantile(f32[4,5,6], f32[3], 1)", "f32[3,4,6][1,18,3]");
    expect("nanquantile(f32[4,5], f32[], None, True)", "f32[1,1]");
    expect("quantile.scalar(f32[4,5], 0.25, -1, interpolation=\"nearest\")", "f32[4]");
    expect_error("quantile.scalar(f32[4,5], 1.5)", "[0, 1]");
    expect_error("quantile.scalar(f32[4,0], 0.5, 0)", "size 0");
    expect_error("quantile.scalar(f32[4], 0.5, interpolation=\"cubic\")", "interpolation");
    expect_error("quantile(f32[4], f32[2,2])", "rank 1 or less");
}

Test(order, histograms)
{
    expect("histc(f32[4,5], 7)", "f32[7]");
    expect_error("histc(f32[4,5], 0)", "one bin");
    expect_error("histc(f32[4,5], 3, 2, 1)", "rising order");
    expect("histogram.bin_ct(f32[4,5], 6, range=[0.0, 1.0], weight=f32[20])", "(f32[6], f32[7])");
    expect_error("histogram.bin_ct(f32[4,5], 6, range=[0.0])", "2 numbers");
    expect_error("histogram.bin_ct(f32[4,5], 6, weight=f32[4])", "20 elements");
    expect("histogram.bins_tensor(f32[4,5], f32[4][2])", "(f32[3], f32[4])");
    expect_error("histogram.bins_tensor(f32[4,5], f32[1])", "one bin");
}

Test(order, histograms_of_points)
{
    expect("histogramdd(f32[9,2], [3, 4], [0.0, 1.0, 0.0, 2.0])", "(f32[3,4], [f32[4], f32[5]])");
    expect("histogramdd.int_bins(f32[9,3], 2, None, f32[9])",
           "(f32[2,2,2], [f32[3], f32[3], f32[3]])");
    expect("histogramdd.TensorList_bins(f32[9,2], [f32[3], f32[5][2]])",
           "(f32[2,4], [f32[3]@bins, f32[5][2]@bins])");
    expect_error("histogramdd(f32[9,2], [3])", "size 1");
    expect_error("histogramdd(f32[9,2], [3, 4], None, f32[9,2])", "rank 1");
    expect("_histogramdd_bin_edges(f32[9,2], [3, 4])", "[f32[4], f32[5]]");
}

Test(order, bincount_depends_on_values_unless_there_are_none)
{
    expect("bincount(i64[7])", "i64[?]");
    expect("bincount(i64[0], None, 4)", "i64[4]");
    expect_error("bincount(i64[7], f32[6])", "size 7");
    expect_error("bincount(i64[7], None, -1)", "minlength");
}

Test(order, multinomial)
{
    expect("multinomial(f32[3,8], 8)", "i64[3,8]");
    expect("multinomial(f32[8], 20, True)", "i64[20]");
    expect_error("multinomial(f32[8], 9)", "without replacement");
    expect_error("multinomial(f32[8], 0)", "one sample");
    expect_error("multinomial(f32[2,0], 1, True)", "categories");
}

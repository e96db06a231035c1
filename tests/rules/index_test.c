/* Elements that other tensors choose. */
#include "support/expect.h"

Test(index, adjacent_indices_keep_their_place)
{
    expect("index.Tensor(f32[5,6,7,8], [None, i64[2,1], i32[3]])", "f32[5,2,3,8]");
    expect("index.Tensor(f32[5,6,7,8], [None, i64[2], None, i64[]])", "f32[2,5,7]");
    expect_error("index.Tensor(f32[5,6], [i64[2], i64[3]])", "broadcast");
    expect_error("index.Tensor(f32[5], [None, i64[2]])", "too many indices");
    expect_error("index.Tensor(f32[0,2], [i64[1]])", "out of range");
    expect_error("index.Tensor(f32[2], [None])", "at least one index");
    expect("index.Tensor(f32[0,2], [None])", "f32[0,2]");
}

Test(index, the_result_follows_the_order_of_source_and_indices)
{
    expect("index.Tensor(f32[5,3,4][1,5,15], [i64[2]])", "f32[2,3,4][12,1,3]");
    expect("index.Tensor(f32[5], [i64[2,3][1,2]])", "f32[2,3][1,2]");
}

Test(index, a_mask_gives_one_dim_of_unknown_size)
{
    expect("index.Tensor(f32[2,3,4], [b8[2,3]])", "f32[?,4]");
    expect("index.Tensor(f32[0,4], [b8[0]])", "f32[0,4]");
    expect("index.Tensor(f32[3,4], [b8[3]{True,True,True}, i64[3]])", "f32[3]");
    expect_error("index.Tensor(f32[2,3], [None, b8[2]])", "size 2");
    expect_error("_unsafe_index.Tensor(f32[2], [b8[2]])", "b8");
}

Test(index, values_broadcast_to_what_is_indexed)
{
    expect("index_put(f32[4,5][1,4], [i64[3]], f32[5])", "f32[4,5][1,4]");
    expect("index_put_(f32[4,5]+1, [b8[4]{True,False,True,False}], f32[2,5], True)",
           "f32[4,5]+1@self");
    expect_error("index_put(f32[4,5], [i64[3]], f32[2,5])", "size 3 at dim 0");
}

Test(index, one_value_under_one_mask_may_have_any_rank_and_dtype)
{
    expect("index_put(f32[4], [b8[4]], f32[1,1,1])", "f32[4]");
    expect("index_put(f32[4], [b8[4]], i64[])", "f32[4]");
    expect_error("index_put(f32[4], [b8[4]], i64[], True)", "i64");
    expect_error("index_put(f32[4], [b8[4]], f32[1,1,1], True)", "rank 1 or less");
}

Test(index, masked_indexing)
{
    expect("_unsafe_masked_index(f32[4,5], b8[2,1,1], [i64[3]], 0)", "f32[2,3,5]");
    expect("_unsafe_masked_index(f32[0,5], b8[], [i64[3]], 0)", "f32[3,0]");
    expect("_unsafe_masked_index_put_accumulate(f32[4,5][1,4], b8[3,1], [i64[3]], f32[5])",
           "f32[4,5][1,4]");
    expect("_unsafe_masked_index_put_accumulate(f32[0,5], b8[7], [i64[3]], f32[5])", "f32[0,5]");
}

Test(index, an_element_index_fits_within_the_other_dims)
{
    expect("gather(f32[4,5][1,4], 1, i64[3,9])", "f32[3,9]");
    expect("gather(f32[], 0, i64[3])", "f32[3]");
    expect("gather(f32[4,5], 1, i64[0])", "f32[0]");
    expect_error("gather(f32[4,5], 1, i64[5,2])", "at most size 4 of self");
    expect_error("gather(f32[4,5], 1, i64[2])", "rank of self");
    expect_error("gather(f32[4,0], 1, i64[2,2])", "out of range");
    expect("gather_backward(f32[2,2], f32[2,3][1,2], 1, i64[2,2], False)", "f32[2,3]");
    expect("scatter.value(f32[4,5][1,4], 0, i64[9,5], 1)", "f32[4,5]");
    expect_error("scatter_add(f32[4,5], 0, i64[9,5], f32[8,5])", "at most size 8 of src");
    expect("scatter.reduce(f32[4], 0, i64[2], f32[2], reduce=\"add\")", "f32[4]");
    expect_error("scatter.reduce(f32[4], 0, i64[2], f32[2], reduce=\"sum\")", "reduce");
    expect("scatter_reduce.two(f32[4], 0, i64[2], f32[2], \"amax\")", "f32[4]");
    expect_error("scatter_reduce.two(f32[4], 0, i64[2], f32[2], \"add\")", "reduce");
}

Test(index, take_and_put)
{
    expect("take_along_dim(f32[1,5], i64[4,2], 1)", "f32[4,2]");
    expect("take_along_dim(f32[4,5], i32[2,3])", "f32[6]");
    expect_error("take_along_dim(f32[4,5], i32[4,3], 1)", "i64");
    expect_error("take_along_dim(f32[4,5][1,4], i64[3])", "no view");
    expect("take(f32[4], i64[2,3][1,2])", "f32[2,3]");
    expect("take.out(f32[4], i64[2,3][1,2], out=f32[0])", "f32[2,3][1,2]@out");
    expect_error("take(f32[0], i64[1])", "out of range");
    expect("put(f32[2,3][1,2], i64[2,2], f32[4])", "f32[2,3][1,2]");
    expect_error("put(f32[6], i64[2], f32[3])", "2 elements");
}

Test(index, a_vector_picks_slices)
{
    expect("index_select(f32[4,5][1,4], -1, i64[7])", "f32[4,7]");
    expect("index_select(f32[4,5], 0, i64[])", "f32[1,5]");
    expect_error("index_select(f32[], 0, i64[2])", "one index into a scalar");
    expect("index_select_backward(f32[2,5], [4, 5], 0, i64[2])", "f32[4,5]");
    expect("index_add(f32[4,5][1,4], 0, i64[2], f32[2,5])", "f32[4,5]");
    expect_error("index_add(f32[4,5], 0, i64[2], f32[3,5])", "one for each index");
    expect_error("index_add(f32[4,5], 0, i64[2], f32[2,1])", "size 1");
    expect("index_reduce(f32[4], 0, i64[2], f32[2], \"prod\")", "f32[4]");
    expect_error("index_reduce(f32[4], 0, i64[2], f32[2], \"sum\")", "reduce");
    expect("index_copy(f32[], 0, i64[2], f32[2])", "f32[]");
    expect("index_fill.int_Tensor(f32[2,3][1,2], 1, i64[2], f32[])", "f32[2,3][1,2]");
    expect_error("index_fill.int_Tensor(f32[2,3], 1, i64[2], f32[1])", "rank 0");
}

Test(index, kernels_differ_on_indices_into_an_empty_dim)
{
    expect_error("index_select(f32[0,0], 0, i64[1])", "out of range");
    expect("index_add(f32[0,2], 0, i64[1], f32[1,2])", "f32[0,2]");
    expect_error("index_add(f32[0], 0, i64[1], f32[1])", "out of range");
    expect("index_copy(f32[0,0], 0, i64[1], f32[1,0])", "f32[0,0]");
    expect_error("index_fill.int_Scalar(f32[0,2], 0, i64[1], 1)", "out of range");
}

Test(index, interleaved_repeats)
{
    expect("repeat_interleave.self_int(f32[2,3][1,2], 2, 1)", "f32[2,6]");
    expect("repeat_interleave.self_int(f32[2,3], 2, output_size=12)", "f32[12]");
    expect_error("repeat_interleave.self_int(f32[2,3], 2, 0, output_size=5)",
                 "output_size to be 4");
    expect("repeat_interleave.self_Tensor(f32[2,3], i64[3], 1)", "f32[2,?]");
    expect("repeat_interleave.self_Tensor(f32[2,3], i64[3], 1, output_size=3)", "f32[2,3]");
    expect("repeat_interleave.self_Tensor(f32[2,3], i64[]{4}, 1)", "f32[2,12]");
    expect_error("repeat_interleave.self_Tensor(f32[2,3], i64[], 1, output_size=4)",
                 "multiple of 3");
    expect("repeat_interleave.Tensor(i64[3]{1,0,4})", "i64[5]");
    expect_error("repeat_interleave.Tensor(i64[2]{1,-1})", "0 or more");
    expect("repeat_interleave.Tensor(i64[0], output_size=6)", "i64[0]");
}

Test(index, masks_and_nonzeros)
{
    expect("masked_select(f32[2,1], b8[3])", "f32[?]");
    expect("masked_select(f32[2,1], b8[0])", "f32[0]");
    expect_error("masked_select(f32[2], b8[3])", "broadcast");
    expect("masked_select_backward(f32[6], f32[2,3][1,2], b8[3])", "f32[2,3][1,2]");
    expect("masked_scatter(f32[3], b8[2,1], f32[6])", "f32[2,3]");
    expect("masked_scatter_backward(f32[2,3], b8[3], [7])", "f32[7]");
    expect_no_rule("masked_scatter_backward(f32[], b8[], [-1, 5])");
    expect("nonzero(f32[2,3])", "i64[?,2]");
    expect("nonzero_numpy(f32[2,3])", "[i64[?], i64[?]]");
    expect("nonzero_numpy(f32[])", "[i64[?]]");
    expect("nonzero_static(f32[2,3], size=4)", "i64[4,2]");
}

Test(index, unique_gives_empty_tensors_for_what_was_not_asked)
{
    expect("_unique(f32[2,3], True, True)", "(f32[?], i64[2,3])");
    expect("_unique2(f32[2,3], True, False, True)", "(f32[?], i64[0], i64[?])");
    expect("unique_consecutive(f32[3], False, False, 0)", "(f32[?], i64[0], i64[0])");
    expect("unique_consecutive(f32[3], False, False, -1)", "(f32[?], i64[3], i64[?])");
    expect("unique_dim(f32[0,3], 0)", "(f32[0,3], i64[0], i64[0])");
    expect_error("unique_dim(f32[0,3], 1)", "size 0");
}

Test(index, searches)
{
    expect("searchsorted.Tensor(f32[2,5], f32[2,3][1,2])", "i64[2,3]");
    expect("searchsorted.Scalar(f32[5], 0.5, side=\"right\")", "i64[]");
    expect_error("searchsorted.Tensor(f32[2,5], f32[3,3])", "size 3");
    expect_error("searchsorted.Tensor(f32[5], f32[3], sorter=i64[4])", "sorter");
    expect_error("searchsorted.Tensor(f32[5], f32[3], right=True, side=\"left\")", "right");
    expect("bucketize.Tensor(f32[2,3][1,2], f32[5])", "i64[2,3]");
    expect_error("bucketize.Scalar(0.5, f32[2,5])", "rank 1");
    expect("one_hot(i64[2,3], 4)", "i64[2,3,4]");
    expect("one_hot(i64[2])", "i64[2,?]");
    expect_error("one_hot(i64[0])", "cannot infer");
    expect_error("one_hot(i64[2], 0)", "num_classes");
}

Test(index, rows_of_sparse_matrices)
{
    expect("_convert_indices_from_coo_to_csr(i64[3], 4)", "i64[5]");
    expect_error("_convert_indices_from_coo_to_csr(i64[3,2], 4)", "rank");
    expect("_convert_indices_from_csr_to_coo(i64[2,3], i64[2,5], out_int32=True)", "i32[3,10]");
}

Test(index, no_indices_and_no_elements)
{
    expect_no_rule("index_put(f32[0,2], [], f32[2])");
}

/* Views of parts of a tensor. */
#include "support/expect.h"

Test(view_slice, select_drops_a_dim)
{
    expect("select.int(f32[2,3,4]+1, 1, -1)", "f32[2,4][12,1]+9@self");
    expect_error("select.int(f32[2,3], 0, 2)", "index 2 is out of range");
    expect_error("select.int(f32[2,3], 0, -3)", "index -3 is out of range");
    expect_error("select.int(f32[], 0, 0)", "rank 1 or more");
}

Test(view_slice, slice_clamps_its_bounds)
{
    expect("slice.Tensor(f32[10,3], 0, 2, -1, 3)", "f32[3,3][9,1]+6@self");
    expect("slice.Tensor(f32[10,3], 0, -9223372036854775808, 9223372036854775807)",
           "f32[10,3]@self");
    expect("slice.Tensor(f32[10,3], 0, 7, 2)", "f32[0,3]+21@self");
    expect("slice.Tensor(f32[10,3], -1, 50)", "f32[10,0][3,1]+3@self");
    expect_error("slice.Tensor(f32[10], 0, None, None, 0)", "positive step");
}

Test(view_slice, narrow_does_not_clamp)
{
    expect("narrow(f32[4,5], 1, -3, 2)", "f32[4,2][5,1]+2@self");
    expect("narrow(f32[4,5], 0, 4, 0)", "f32[0,5]+20@self");
    expect_error("narrow(f32[4,5], 1, 4, 2)", "do not fit");
    expect_error("narrow(f32[4,5], 1, 0, -1)", "length of 0 or more");
    expect("narrow.Tensor(f32[4,5], 1, i64[]{2}, 3)", "f32[4,3][5,1]+2@self");
    expect("narrow.Tensor(f32[4,5], 1, i64[], 3)", "f32[4,3][5,1]+?@self");
}

Test(view_slice, an_empty_diagonal_keeps_the_offset)
{
    expect("diagonal(f32[3,4,5], 2, 0, 2)", "f32[4,3][5,21]+2@self");
    expect("diagonal(f32[3,4], -1)", "f32[2][5]+4@self");
    expect("diagonal(f32[3,4]+1, 9)", "f32[0][5]+1@self");
    expect_error("diagonal(f32[3,4], 0, 1, -1)", "two different dims");
}

Test(view_slice, unfold_adds_a_dim_of_windows)
{
    expect("unfold(f32[2,7], 1, 3, 2)", "f32[2,3,3][7,2,1]@self");
    expect("unfold(f32[], 0, 1, 1)", "f32[1]@self");
    expect_error("unfold(f32[4], 0, 5, 1)", "window size");
    expect_error("unfold(f32[4], 0, 2, 0)", "positive step");
}

Test(view_slice, the_last_piece_takes_what_is_left)
{
    expect("split.Tensor(f32[2,7]+1, 3, 1)",
           "[f32[2,3][7,1]+1@self, f32[2,3][7,1]+4@self, f32[2,1][7,1]+7@self]");
    expect("split.Tensor(f32[6], 2)", "[f32[2]@self, f32[2]+2@self, f32[2]+4@self]");
    expect("split.Tensor(f32[3], 5)", "[f32[3]@self]");
    expect("split.Tensor(f32[0], 0)", "[f32[0]@self]");
    expect_error("split.Tensor(f32[3], 0)", "into pieces of 0");
}

Test(view_slice, chunk_may_give_fewer_unless_the_dim_is_empty)
{
    expect("chunk(f32[4], 3)", "[f32[2]@self, f32[2]+2@self]");
    expect("chunk(f32[0], 3)", "[f32[0]@self, f32[0]@self, f32[0]@self]");
    expect_error("chunk(f32[4], 0)", "positive number of chunks");
}

Test(view_slice, lengths_must_sum_to_the_size)
{
    expect("split_with_sizes(f32[5,2], [1, 0, 4])",
           "[f32[1,2]@self, f32[0,2]+2@self, f32[4,2]+2@self]");
    expect_error("split_with_sizes(f32[5], [1, 3])", "sum to size 5");
    expect_error("split_with_sizes(f32[5], [6, -1])", "0 or more");
    expect("unflatten_dense_tensors(f32[9], [f32[2,3], f32[0,2], f32[2]])",
           "[f32[2,3]@flat, f32[0,2], f32[2]+6@flat]");
}

Test(view_slice, unbind_selects_each_index)
{
    expect("unbind.int(f32[2,3], -1)", "[f32[2][3]@self, f32[2][3]+1@self, f32[2][3]+2@self]");
    expect("unbind.int(f32[0,3])", "[]");
    expect("unbind_copy.int(f32[2,3], 1)", "[f32[2], f32[2], f32[2]]");
}

Test(view_slice, tensor_split_evens_out_or_slices)
{
    expect("tensor_split.sections(f32[7], 3)", "[f32[3]@self, f32[2]+3@self, f32[2]+5@self]");
    expect("tensor_split.indices(f32[6], [4, 2, -1])",
           "[f32[4]@self, f32[0]+4@self, f32[3]+2@self, f32[1]+5@self]");
    expect_error("tensor_split.sections(f32[7], 0)", "positive number of sections");
    expect("hsplit.int(f32[4], 2)", "[f32[2]@self, f32[2]+2@self]");
    expect("hsplit.array(f32[2,4], [1])", "[f32[2,1][4,1]@self, f32[2,3][4,1]+1@self]");
    expect_error("vsplit.int(f32[3,2], 2)", "equal sections");
    expect_error("dsplit.array(f32[2,2], [1])", "rank 3 or more");
}

Test(view_slice, tensor_split_reads_the_contents_that_it_is_told)
{
    expect("tensor_split.tensor_indices_or_sections(f32[5], i64[]{2})",
           "[f32[3]@self, f32[2]+3@self]");
    expect("tensor_split.tensor_indices_or_sections(f32[5], i64[2]{1,4})",
           "[f32[1]@self, f32[3]+1@self, f32[1]+4@self]");
    expect("tensor_split.tensor_indices_or_sections(f32[5], i64[1])",
           "[f32[?]@self, f32[?]+?@self]");
    expect_no_rule("tensor_split.tensor_indices_or_sections(f32[5], i64[])");
}

Test(view_slice, split_copy_broadcasts_into_its_destinations)
{
    expect("split_copy.Tensor_out(f32[2,2], 1, out=[f32[3,2], f32[1,2]])", "()");
    expect_error("split_copy.Tensor_out(f32[2,2], 1, out=[f32[1,3], f32[1,3]])", "size 3");
    expect_error("split_copy.Tensor_out(f32[2,2], 1, out=[f32[1,2]])", "2 tensors to write to");
}

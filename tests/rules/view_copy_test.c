/* Copies that join, move or repeat elements. */
#include "support/expect.h"

Test(view_copy, cat_adds_up_one_dim)
{
    expect("cat([f32[2,3], f32[2,4][1,2], f32[2,0]], -1)", "f32[2,7]");
    expect_error("cat([f32[2,3], f32[3,4]], 1)", "tensor 1 to have size 2 at dim 0");
    expect_error("cat([f32[2,3], f32[2]])", "tensor 1 to have rank 2");
    expect_error("cat([f32[], f32[]])", "rank 1 or more");
}

Test(view_copy, cat_passes_over_an_empty_vector)
{
    expect("cat([f32[0], f32[2,3], f32[0], f32[1,3]])", "f32[3,3]");
    expect("cat([f32[0], f32[0]], 5)", "f32[0]");
}

Test(view_copy, cat_is_channels_last_when_every_tensor_is)
{
    expect("cat([f32[2,3,2,2][12,1,6,3], f32[2,2,2,2][8,1,4,2]], 1)", "f32[2,5,2,2][20,1,10,5]");
    expect("cat([f32[2,3,2,2][12,1,6,3], f32[2,2,2,2]], 1)", "f32[2,5,2,2]");
    expect("cat([f32[2,3,2,2][12,1,6,3], f32[0]], 1)", "f32[2,3,2,2]");
}

Test(view_copy, stack_views_what_cat_gives)
{
    expect("stack([f32[2,3], f32[2,3][1,2]], 1)", "f32[2,2,3]");
    expect("stack([f32[2,3,2,2][12,1,6,3], f32[2,3,2,2][12,1,6,3]], 0)",
           "f32[2,2,3,2,2][24,12,1,6,3]");
    expect("stack.out([f32[2,3,2,2][12,1,6,3], f32[2,3,2,2][12,1,6,3]], 0, out=f32[0])",
           "f32[2,2,3,2,2]@out");
    expect("stack([f32[2,3,4], f32[2,3,4]], -1)", "f32[2,3,4,2]");
    expect("_stack([f32[2,3,2,2][12,1,6,3], f32[2,3,2,2][12,1,6,3]], 0)", "f32[2,2,3,2,2]");
    expect_error("stack([f32[2], f32[3]])", "size 2 at dim 0");
}

Test(view_copy, numpy_joins_raise_the_rank_first)
{
    expect("hstack([f32[], f32[2]])", "f32[3]");
    expect("hstack([f32[2,1], f32[2,3]])", "f32[2,4]");
    expect("vstack([f32[3], f32[2,3]])", "f32[3,3]");
    expect("dstack([f32[3], f32[1,3]])", "f32[1,3,2]");
    expect("column_stack([f32[3], f32[3,2]])", "f32[3,3]");
}

Test(view_copy, flat_joins)
{
    expect("flatten_dense_tensors([f32[2,3]])", "f32[6]@tensors");
    expect("flatten_dense_tensors([f32[2,3][1,2], f32[]])", "f32[7]");
    expect("_chunk_cat([f32[3,2], f32[4,2][1,4], f32[5]], 0, 2)", "f32[2,11]");
    expect_error("_chunk_cat([f32[3,2], f32[3]], -1, 2)", "several ranks");
    expect_error("_chunk_cat([f32[0]], 0, 2)", "no empty tensor");
}

Test(view_copy, flips_preserve_the_layout)
{
    expect("flip(f32[2,3][1,4]+1, [0])", "f32[2,3][1,2]");
    expect_error("flip(f32[2,3], [0, -2])", "more than once");
    expect_error("fliplr(f32[3])", "rank 2 or more");
    expect("rot90(f32[2,3], -1)", "f32[3,2][1,3]");
    expect("rot90(f32[2,3][1,2], 2)", "f32[2,3][1,2]");
    expect("rot90(f32[2,3][1,2], 4)", "f32[2,3]");
    expect_error("rot90(f32[2,3], 1, [0])", "2 dims");
}

Test(view_copy, roll_is_laid_out_as_cat)
{
    expect("roll(f32[2,3][1,2], [1], [0])", "f32[2,3]");
    expect("roll(f32[2,3,2,2][12,1,6,3], [1, -3], [0, 2])", "f32[2,3,2,2][12,1,6,3]");
    expect("roll(f32[2,3,2,2][12,1,6,3], [2], [0])", "f32[2,3,2,2]");
    expect("roll(f32[2,3,2,2][12,1,6,3], [1])", "f32[2,3,2,2]");
    expect("roll(f32[0,3][1,5], [1], [7])", "f32[0,3][1,5]");
    expect_error("roll(f32[2,3], [1, 1], [0])", "as many dims");
}

Test(view_copy, repeats_count_from_the_last_dim)
{
    expect("repeat(f32[2,3][1,2], [2, 1, 2])", "f32[2,2,6]");
    expect("tile(f32[2,3], [2])", "f32[2,6]");
    expect("tile(f32[0], [-1])", "f32[0]");
    expect_error("repeat(f32[2,3], [2])", "at least 2 repeats");
    expect_error("repeat(f32[2], [-1])", "negative size");
}

Test(view_copy, shuffles_keep_the_memory_format)
{
    expect("pixel_shuffle(f32[2,8,3,3][72,1,24,8], 2)", "f32[2,2,6,6][72,1,12,2]");
    expect("pixel_unshuffle(f32[3,4,6], 2)", "f32[12,2,3]");
    expect("pixel_unshuffle(f32[0,3,4,6], 2)", "f32[0,3,4,6]");
    expect("channel_shuffle(f32[2,4,3,3][36,1,12,4], 2)", "f32[2,4,3,3][36,1,12,4]");
    expect("channel_shuffle(f32[0,4,3], 2)", "f32[0,4,3]@self");
    expect_error("pixel_shuffle(f32[6,3,3], 2)", "multiple of 4");
    expect_error("pixel_shuffle(f32[2,4,4,3,3][144,1,36,12,4], 2)", "channels_last_3d");
    expect_error("channel_shuffle(f32[2,4,3], 0)", "positive factor");
}

Test(view_copy, diagonals_make_matrices)
{
    expect("tril(f32[2,3][1,2])", "f32[2,3]");
    expect_error("triu(f32[3])", "rank 2 or more");
    expect_error("triu_(f32[2,3,4,2][12,4,1,0])", "overlap");
    expect("triu_(f32[2,3,4,2][24,8,1,0])", "f32[2,3,4,2][24,8,1,0]@self");
    expect("diag_embed(f32[2,3], -1, 0, 2)", "f32[4,2,4]");
    expect("diag(f32[3], 2)", "f32[5,5]");
    expect("diag(f32[3,4], 2)", "f32[2]");
    expect("diagflat(f32[2,3][1,2], 1)", "f32[7,7]");
    expect("fill_diagonal_(f32[2,3][0,1], 1)", "f32[2,3][0,1]@self");
    expect_error("fill_diagonal_(f32[2,2,3], 1)", "size 3");
    expect("block_diag([f32[], f32[3], f32[2,2]])", "f32[4,6]");
}

Test(view_copy, products_and_combinations)
{
    expect("cartesian_prod([f32[2], f32[3], f32[4]])", "f32[24,3]");
    expect("cartesian_prod([f32[3][2]])", "f32[3][2]@tensors");
    expect("combinations(f32[5], 3)", "f32[10,3]");
    expect("combinations(f32[5], 3, True)", "f32[35,3]");
    expect("combinations(f32[2], 4)", "f32[0,4]");
    expect("combinations(f32[2], 0)", "f32[0]");
    expect_error("combinations(f32[2], -1)", "0 or more");
}

Test(view_copy, sequences_are_padded_and_packed)
{
    expect("pad_sequence([f32[3,2], f32[5,1]], True)", "f32[2,5,2]");
    expect_error("pad_sequence([f32[3]], False, 0.0, \"middle\")", "padding_side");
    expect("_pack_padded_sequence(f32[3,2,4], i64[2], False)", "(f32[?,4], i64[?])");
    expect_error("_pack_padded_sequence(f32[3,2,4], i64[2], True)", "size 3 at dim 0");
    expect("_pack_padded_sequence_backward(f32[4,5], [2, 3, 5], i64[3]{2,1,1}, True)",
           "f32[2,3,5][5,10,1]");
    expect("_pad_packed_sequence(f32[3,5], i64[3], False, 0, 4)", "(f32[4,?,5], i64[?])");
    expect_error("_pad_packed_sequence(f32[3,5], i64[3], False, 0, 2)", "total_length");
    expect("_jagged_to_padded_dense_forward(f32[5,3], [i64[3]], [4])", "f32[2,4,3]");
    expect("_padded_dense_to_jagged_forward(f32[2,4,3], [i64[3]{0,2,5}], 5)", "f32[5,3]");
    expect("_padded_dense_to_jagged_forward(f32[2,4,3], [i64[3]])", "f32[?,3]");
}

Test(view_copy, more_sequences_than_rows)
{
    expect_error("_padded_dense_to_jagged_forward(f32[2,7], [i64[4]])", "rows");
}

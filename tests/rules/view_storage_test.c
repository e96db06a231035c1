/* Other readings of a storage. */
#include "support/expect.h"

Test(view_storage, aliases_keep_the_geometry)
{
    expect("detach(f32[2,3][1,4]+2)", "f32[2,3][1,4]+2@self");
    expect("detach_(f32[2,3][0,1])", "f32[2,3][0,1]@self");
    expect("_unpack_dual(f32[2], 0)", "(f32[2]@dual, None)");
}

Test(view_storage, another_item_size_scales_the_last_dim)
{
    expect("view.dtype(f32[2,3][1,2], i32)", "i32[2,3][1,2]@self");
    expect("view.dtype(f32[2,4][6,1]+2, f16)", "f16[2,8][12,1]+4@self");
    expect("view.dtype(f32[2,4][6,1]+2, f64)", "f64[2,2][3,1]+1@self");
    expect_error("view.dtype(f32[2,3][4,1], f64)", "last size");
    expect_error("view.dtype(f32[2,4]+1, f64)", "offset");
    expect_error("view.dtype(f32[1,4][5,1], f64)", "stride of self at dim 0");
    expect_error("view.dtype(f32[2,4][1,2], u8)", "stride 1");
}

Test(view_storage, complex_numbers_are_pairs)
{
    expect("view_as_real(c64[2,3][1,2]+1)", "f32[2,3,2][2,4,1]+2@self");
    expect("view_as_complex(f64[3,2][4,1]+2)", "c128[3][2]+1@self");
    expect("view_as_complex(f32[3,1,2][2,5,1])", "c64[3,1][1,2]@self");
    expect_error("view_as_complex(f32[3,4])", "size 2");
    expect("real(c64[2,3]+1)", "f32[2,3][6,2]+2@self");
    expect("imag(c128[2,3]+1)", "f64[2,3][6,2]+3@self");
    expect("real(f32[2])", "f32[2]@self");
}

Test(view_storage, as_strided_stays_within_the_storage)
{
    expect("as_strided(f32[2,3]+2, [2, 2], [1, 3])", "f32[2,2][1,3]+2@self");
    expect("as_strided(f32[2,3]+2, [8], [1], 0)", "f32[8]@self");
    expect("as_strided(f32[2], [0], [1], 50)", "f32[0]+50@self");
    expect("as_strided_(f32[6], [3], [2])", "f32[3][2]@self");
    expect_error("as_strided(f32[2,3], [7], [1])", "storage of 28 bytes");
    expect_error("as_strided(f32[6], [2], [1, 1])", "as many strides");
    expect_error("as_strided(f32[6], [2], [-1])", "negative stride");
    expect_error("as_strided(f32[6], [2], [1], -1)", "offset of 0 or more");
    expect("slice_inverse(f32[2]+1, f32[3])", "f32[3]@self");
    expect("_reshape_alias(f32[2,3], [7, 7], [7, 1])", "f32[7,7]@self");
    expect_no_rule("_reshape_alias(f32[], [1], [-1])");
}

Test(view_storage, resize_keeps_the_strides_only_with_the_sizes)
{
    expect("resize_(f32[2,3][1,2]+1, [2, 3])", "f32[2,3][1,2]+1@self");
    expect("resize_(f32[2,3][1,2]+1, [4, 5])", "f32[4,5]+1@self");
    expect("resize_(f32[2,3][1,2], [2, 3], memory_format=contiguous_format)", "f32[2,3]@self");
    expect("resize(f32[2,3][1,4]+1, [2, 3])", "f32[2,3][1,2]");
    expect("resize_as_(f32[2], f32[2,3,4,5][60,1,15,3], memory_format=preserve_format)",
           "f32[2,3,4,5][60,1,15,3]@self");
    expect_error("resize_(f32[2], [-1])", "negative size");
}

Test(view_storage, set_takes_another_storage)
{
    expect("set_(f32[2,3]+1)", "f32[0]@self");
    expect("set.source_Tensor(f32[2], f32[4,2][1,4]+1)", "f32[4,2][1,4]+1@source");
    expect("set_.source_Tensor_storage_offset(f32[2], f32[8]+2, 1, [4, 4], [1, 4])",
           "f32[4,4][1,4]+3@self");
    expect("set_.source_Tensor_storage_offset(f32[2][3], f32[8], 1, [2])", "f32[2][3]+1@self");
    expect_error("set_.source_Tensor_storage_offset(f32[2], f32[2], 1, [2])",
                 "storage of 12 bytes");
    expect_error("set_.source_Tensor_storage_offset(f32[2], f32[4][2], 0, [2])", "contiguous");
    expect("set.source_Storage(f32[2], f64[3])", "f32[6]");
    expect("set.source_Storage(f32[2], f64[n])", "f32[2*n]");
    expect("set.source_Storage_storage_offset(f32[2][2], f32[4], 1, [2])", "f32[2]+1");
}

Test(view_storage, a_batch_of_zeros_repeats_a_storage)
{
    expect("_new_zeros_with_same_feature_meta(f32[4][0], f32[3][0], self_num_batch_dims=1)",
           "f32[4,3][1,0]");
    expect_error("_new_zeros_with_same_feature_meta(f32[1024][0], f32[1152921504606846976][0], "
                 "self_num_batch_dims=1)",
                 "overflow");
}

Test(view_storage, a_scatter_keeps_gaps_and_offset_but_not_overlap)
{
    expect("select_scatter(f32[2,3][8,2]+1, f32[3], 0, 1)", "f32[2,3][8,2]+1");
    expect("slice_scatter(f32[4,3][0,1]+1, f32[2,3], 0, 1, 3)", "f32[4,3]");
    expect("diagonal_scatter(f32[3,4][1,3], f32[3], 1)", "f32[3,4][1,3]");
    expect("as_strided_scatter(f32[6], f32[2], [2], [3])", "f32[6]");
    expect_error("select_scatter(f32[2,3], f32[1], 0, 1)", "size 3 at dim 0");
    expect_error("as_strided_scatter(f32[6], f32[2], [2], [0])", "overlap");
}

Test(view_storage, a_gradient_broadcasts_into_its_view)
{
    expect("select_backward(f32[1], [2, 3], 0, -1)", "f32[2,3]");
    expect("slice_backward(f32[2,3][1,2], [5, 3], 0, 1, 5, 2)", "f32[5,3]");
    expect("diagonal_backward(f32[2], [3, 3], 1, 0, 1)", "f32[3,3]");
    expect_error("slice_backward(f32[3], [5], 0, 1, 3, 1)", "size 2 at dim 0");
    expect("unfold_backward(f32[3,2], [6], 0, 2, 2)", "f32[6]");
    expect("unfold_backward(f32[4,3], [6], 0, 3, 1)", "f32[6]");
    expect("unfold_backward(f32[3,3], [6], 0, 3, 1)", "f32[6]");
}

/* Views that keep or change the sizes. */
#include "support/expect.h"

Test(view, a_packed_tensor_takes_any_sizes)
{
    expect("view(f32[2,3,4]+5, [6, 4])", "f32[6,4]+5@self");
    expect("view(f32[2,3,4], [2, -1, 2])", "f32[2,6,2]@self");
    expect("view(f32[], [1, 1])", "f32[1,1]@self");
    expect("view_as(f32[6], i64[2,3])", "f32[2,3]@self");
    expect("_unsafe_view(f32[1,1], [])", "f32[]@self");
}

Test(view, new_dims_must_divide_the_runs_of_memory)
{
    expect("view(f32[2,3,4][60,8,2], [2, 2, 6])", "f32[2,2,6][60,12,2]@self");
    expect("view(f32[4,1,3][1,9,4], [2, 2, 1, 3])", "f32[2,2,1,3][2,1,12,4]@self");
    expect_error("view(f32[2,3,4][60,8,2], [6, 4])", "reshape would copy");
}

Test(view, an_empty_tensor_keeps_its_strides_only_with_its_sizes)
{
    expect("view(f32[0,3][1,7], [0, 3])", "f32[0,3][1,7]@self");
    expect("view(f32[0,3][1,7], [3, -1, 2])", "f32[3,0,2]@self");
}

Test(view, the_sizes_must_hold_the_elements)
{
    expect_error("view(f32[2,3], [7])", "shape of 6 elements");
    expect_error("view(f32[2,3], [4, -1])", "no multiple of 4");
    expect_error("view(f32[2,3], [-1, -1])", "only one size");
    expect_error("view(f32[2,3], [-2, -3])", "-1 or more");
    expect_error("view(f32[0], [0, -1])", "ambiguous");
    expect_error("view(f32[4], [4294967296, 4294967296])", "overflow");
}

Test(view, reshape_copies_only_when_it_must)
{
    expect("reshape(i32[3,4][1,3]+2, [3, 2, 2])", "i32[3,2,2][1,6,3]+2@self");
    expect("reshape(i32[3,4][1,3]+2, [12])", "i32[12]");
    expect("reshape_as(f32[3,4][1,3], f32[2,6])", "f32[2,6]");
    expect("view_copy(f32[3,4][1,3], [-1])", "f32[12]");
    expect("_reshape_from_tensor(f32[2,3], i64[2]{3,2})", "f32[3,2]@self");
    expect_no_rule("_reshape_from_tensor(f32[2,3], i64[2])");
}

Test(view, flatten_and_unflatten)
{
    expect("flatten.using_ints(f32[2,3,4,5], 1, -2)", "f32[2,12,5]@self");
    expect("flatten.using_ints(f32[2,3][1,2], 1, 1)", "f32[2,3][1,2]@self");
    expect("flatten.using_ints(f32[])", "f32[1]@self");
    expect_error("flatten.using_ints(f32[2,3], 1, 0)", "comes after");
    expect("unflatten.int(f32[2,12][1,2], -1, [3, -1])", "f32[2,3,4][1,8,2]@self");
    expect_error("unflatten.int(f32[0,12], 1, [5, 2])", "shape of 12 elements");
    expect_error("unflatten.int(f32[2], 0, [])", "not to be empty");
}

Test(view, ravel_copies_what_reshape_would_view)
{
    expect("ravel(f32[2,3]+1)", "f32[6]+1@self");
    expect("ravel(f32[3][2])", "f32[3]");
}

Test(view, contiguous_returns_the_tensor_that_already_is)
{
    expect("contiguous(f32[2,1,3][3,50,1]+4)", "f32[2,1,3][3,50,1]+4@self");
    expect("contiguous(f32[2,3][1,2]+4)", "f32[2,3]");
    expect("contiguous(f32[2,3,4,5], memory_format=channels_last)", "f32[2,3,4,5][60,1,15,3]");
    expect_error("contiguous(f32[2,3][1,2], memory_format=preserve_format)", "preserve_format");
}

Test(view, dims_change_places)
{
    expect("transpose.int(f32[2,3,4]+1, 0, -1)", "f32[4,3,2][1,4,12]+1@self");
    expect("transpose.int(f32[], 0, -1)", "f32[]@self");
    expect_error("transpose.int(f32[2,3], 0, 2)", "dim in [-2, 1]");
    expect("transpose_(f32[2,3], 0, 1)", "f32[3,2][1,3]@self");
    expect("t(f32[2,3])", "f32[3,2][1,3]@self");
    expect("t(f32[3][2])", "f32[3][2]@self");
    expect_error("t(f32[2,3,4])", "rank 2 or less");
    expect("t_copy(f32[2,3])", "f32[3,2]");
    expect("permute(f32[2,3,4], [-1, 0, 1])", "f32[4,2,3][1,12,4]@self");
    expect_error("permute(f32[2,3], [0, -2])", "more than once");
    expect_error("permute(f32[2,3], [0])", "expected 2 dims");
    expect("movedim.intlist(f32[2,3,4,5], [0, -1], [2, 0])", "f32[5,3,2,4][1,20,60,5]@self");
    expect("movedim.int(f32[], 0, -1)", "f32[]@self");
    expect_error("movedim.intlist(f32[2,3], [0], [0, 1])", "as many destinations");
    expect("numpy_T(f32[2,3,4])", "f32[4,3,2][1,4,12]@self");
}

Test(view, matrix_transposes_take_a_scalar_but_no_vector)
{
    expect("mT(f32[2,3,4])", "f32[2,4,3][12,1,4]@self");
    expect("mH(c64[])", "c64[]@self");
    expect_error("mT(f32[3])", "rank 2 or more");
    expect_error("matrix_H(c64[2,3,4])", "rank 2 or less");
}

Test(view, expand_gives_stride_0_to_what_it_stretches)
{
    expect("expand(f32[3,1]+2, [2, 3, 4])", "f32[2,3,4][0,1,0]+2@self");
    expect("expand(f32[3,1], [1, -1, 0])", "f32[1,3,0][3,1,0]@self");
    expect("expand(f32[], [1, 2])", "f32[1,2][0,0]@self");
    expect("expand_as(f32[3], f32[2,3])", "f32[2,3][0,1]@self");
    expect_error("expand(f32[3], [4])", "cannot expand size 3");
    expect_error("expand(f32[3], [-1, 3])", "to the size -1");
    expect_error("expand(f32[3,1], [3])", "at least 2 sizes");
    expect_error("expand(f32[1], [4294967296, 4294967296])", "overflow");
    expect("broadcast_tensors([f32[2,3], f32[3][2]+1])",
           "[f32[2,3]@tensors, f32[2,3][0,2]+1@tensors]");
}

Test(view, sum_to_size_undoes_expand)
{
    expect("sum_to_size(f32[2,3,4], [3, 1])", "f32[3,1]");
    expect("sum_to_size(f32[2,3][1,2], [2, 3])", "f32[2,3][1,2]@self");
    expect("sum_to_size(f32[], [])", "f32[]");
    expect("sum_to_size(i32[2,3], [2, 3])", "i32[2,3]@self");
    expect("sum_to_size(i32[2,3], [3])", "i64[3]");
    expect_error("sum_to_size(f32[2,3], [2])", "size 2 at dim 1");
}

Test(view, dims_of_size_1_come_and_go)
{
    expect("squeeze(f32[1,3,1,2][9,1,9,3])", "f32[3,2][1,3]@self");
    expect("squeeze.dim(f32[1,3,1], 1)", "f32[1,3,1]@self");
    expect("squeeze.dims(f32[1,3,1], [-1, 1])", "f32[1,3]@self");
    expect("squeeze.dims(f32[1,3], [])", "f32[1,3]@self");
    expect("squeeze_.dim(f32[1,3], 0)", "f32[3]@self");
    expect("unsqueeze(f32[2,3][1,2], 1)", "f32[2,1,3][1,6,2]@self");
    expect("unsqueeze(f32[2,3][1,2], -1)", "f32[2,3,1][1,2,1]@self");
    expect_error("unsqueeze(f32[2], 2)", "dim in [-2, 1]");
    expect("atleast_3d(f32[3][2])", "f32[1,3,1][6,2,1]@self");
    expect("atleast_2d.Sequence([f32[], f32[2], f32[2,3][1,2]])",
           "[f32[1,1]@tensors, f32[1,2]@tensors, f32[2,3][1,2]@tensors]");
}

Test(view, meshgrid_expands_each_vector)
{
    expect("meshgrid([f32[2][3], f32[4]])", "[f32[2,4][3,0]@tensors, f32[2,4][0,1]@tensors]");
    expect("meshgrid.indexing([f32[2], f32[3], f32[4]], indexing=\"xy\")",
           "[f32[3,2,4][0,1,0]@tensors, f32[3,2,4][1,0,0]@tensors, f32[3,2,4][0,0,1]@tensors]");
    expect_error("meshgrid.indexing([f32[2]], indexing=\"yx\")", "indexing");
    expect_error("meshgrid([f32[2,2]])", "rank 1 or less");
}

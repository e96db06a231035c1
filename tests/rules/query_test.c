#include "support/expect.h"

Test(query, geometry)
{
    expect("size.int(f32[2,3], -1)", "3");
    expect_error("size.int(f32[2,3], 2)", "dim");
    expect("stride.int(f32[2,3][1,2], 1)", "2");
    expect("storage_offset(f32[3]+2)", "2");
    expect("dim(f32[2,3])", "2");
    expect("numel(f32[2,3])", "6");
    expect("get_device(f32[3])", "-1");
    expect("sparse_dim(f32[3])", "0");
    expect("is_contiguous(f32[2,3][1,2])", "False");
    expect("is_same_size(f32[2,3], i8[2,3])", "True");
    expect("is_set_to(f32[3], f32[3])", "False");
    expect("_has_same_storage_numel(f32[6], i8[2,3])", "True");
    expect("_debug_has_internal_overlap(f32[2,3][0,1])", "1");
    expect("is_conj(c64[3])", "False");
    expect("is_neg(f32[3])", "False");
}

Test(query, dtypes)
{
    expect("is_floating_point(bf16[3])", "True");
    expect("is_complex(f32[3])", "False");
    expect("is_signed(u8[3])", "False");
    expect("can_cast(f32, i64)", "False");
    expect("promote_types(u8, i8)", "i16");
    expect_error("promote_types(u16, i8)", "u16");
    expect("result_type.Scalar(i32[3], 1.5)", "f32");
    expect("result_type.Tensor(f16[3], f64[])", "f16");
}

Test(query, contents)
{
    expect("equal(f32[2], f32[3])", "False");
    expect("equal(f32[0], f32[0])", "True");
    expect("item(f32[1,1])", "float");
    expect_error("item(f32[2])", "element");
    expect("_local_scalar_dense(i32[])", "int");
}

Test(query, assertions)
{
    expect_error("_assert_async(f32[2])", "element");
    expect_error("_assert_scalar(0, \"no\")", "fails");
    expect("_functional_assert_scalar(1, \"no\", f32[])", "f32[]");
    expect("sym_constrain_range(3, min=0, max=5)", "()");
    expect_error("sym_constrain_range(7, min=0, max=5)", "is not in");
    expect("_assert_tensor_metadata(f32[2,3], [2,3], [3,1], f32)", "()");
    expect_error("_assert_tensor_metadata(f32[2,3], [2,3], [1,2])", "strides");
}

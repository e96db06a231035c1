/* What the node tests of the onnx package leave out: old versions, symbols, unknown sizes,
 * classical machine learning and errors. The expected shapes are those that the standard gives. */
#include "support/values.h"

#include <string.h>

Test(onnx_nodes, old_versions)
{
    expect("onnx::Add-6(f32[2,3,4], f32[3], broadcast=1, axis=1)", "f32[2,3,4]");
    expect("onnx::Cast-1(f32[2], to=\"INT64\")", "i64[2]");
    expect("onnx::Reshape-1(f32[2,6], shape=[0,-1,2])", "f32[2,3,2]");
    expect("onnx::Concat-1([f32[2,3], f32[2,4]])", "f32[2,7]");
    expect("onnx::Slice-1(f32[5,6], starts=[1], ends=[-9223372036854775808], axes=[1])",
           "f32[5,0]");
    expect("onnx::Pad-1(f32[2,3], paddings=[1,0,2,1])", "f32[5,4]");
    expect("onnx::Tile-1(f32[2,3], f32[]{4}, f32[]{1})", "f32[2,12]");
    expect("onnx::TopK-1(f32[2,9], k=3)", "(f32[2,3], i64[2,3])");
    expect("onnx::Split-2(f32[5], split=[2,3])", "[f32[2], f32[3]]");
    expect("onnx::Upsample-1(f32[1,2,3,4], height_scale=2.0, width_scale=1.5)", "f32[1,2,6,6]");
    expect("onnx::Upsample-7(f32[3,4], scales=[2.0,2.5])", "f32[6,10]");
    expect("onnx::Dropout-7(f16[2])", "(f16[2], f16[2])");
}

Test(onnx_nodes, symbolic_sizes)
{
    expect("onnx::Conv(f32[n,3,h,w], f32[8,3,3,3], strides=[2,1])", "f32[n,8,(h+1)//2-1,w-2]");
    expect("onnx::MaxPool-1(f32[n,3,h], kernel_shape=[3], strides=[2], auto_pad=\"SAME_UPPER\")",
           "f32[n,3,(h+1)//2]");
    expect("onnx::Reshape(f32[b,s,32], i64[3]{b,4,-1})", "f32[b,4,8*s]");
    expect("onnx::Split(f32[n], num_outputs=2)", "[f32[(n+1)//2], f32[n-(n+1)//2]]");
    expect("onnx::Range(i64[]{past}, i64[]{past+seq}, i64[]{1})", "i64[seq]");
    expect("onnx::Slice(f32[n], i64[1]{0}, i64[1]{2147483647})", "f32[n]");
    expect("onnx::Squeeze(f32[n,1,3])", "f32[*]");
    expect("onnx::Squeeze(f32[n+1,1,3])", "f32[n+1,3]");
    expect("onnx::MaxRoiPool(f32[n,3,h,w], f32[r,5], pooled_shape=[2,4])", "f32[r,3,2,4]");
}

Test(onnx_nodes, unknown_sizes)
{
    expect("onnx::Add(f32[?,1,?], f32[4,?,1])", "f32[4,?,?]");
    expect("onnx::Relu(f32[*])", "f32[*]");
    expect("onnx::Shape(f32[*])", "i64[?]");
    expect("onnx::Flatten(f32[*])", "f32[?,?]");
    expect("onnx::Transpose(f32[*], perm=[1,0])", "f32[?,?]");
    expect("onnx::Reshape(f32[?,3,4], i64[2]{0,-1})", "f32[?,12]");
    expect("onnx::Reshape(f32[2,3,4], i64[2]{?,4})", "f32[6,4]");
    expect("onnx::Reshape(f32[2,3], i64[?])", "f32[*]");
    expect("onnx::Expand(f32[3,1], i64[3])", "f32[?,3,?]");
    expect("onnx::ReduceSum(f32[2,3,4], i64[1], keepdims=0)", "f32[?,?]");
    expect("onnx::Concat([f32[?,2], f32[3,?]], axis=1)", "f32[3,?]");
    expect("onnx::Resize(f32[n,3], None, f32[2]{1.0,0.7})", "f32[n,2]");
    expect("onnx::Resize(f32[n], None, f32[1]{0.123456})", "f32[?]");
    expect("onnx::Gemm(f32[*], f32[3,4], transB=1)", "f32[?,3]");
    expect("onnx::SplitToSequence(f32[n,3], i64[]{1}, keepdims=0)", "(\"seq\", f32[*], n)");
}

Test(onnx_nodes, data_dependent_sizes_are_fresh_symbols_with_bounds)
{
    tinfer_context *context = test_context();
    tinfer_dim found = 0;
    int64_t min = -1, max = -1;

    cr_expect_str_eq(answer_in(context, "onnx::NonZero(b8[4,5])"), "i64[2,unk0]");
    cr_expect_str_eq(answer_in(context, "onnx::TopK(f32[9], i64[1])"), "(f32[unk1], i64[unk1])");
    tinfer_dim_parse(context, "unk0", 4, &found, NULL);
    tinfer_dim_bounds(context, found, &min, &max);
    cr_expect(min == 0 && max == 20);
    cr_expect_str_eq(answer_in(NULL, "onnx::NonZero(b8[4,5])"), "i64[2,?]");
    expect("onnx::NonZero(i64[3]{4,0,2})", "i64[1,2]");
}

Test(onnx_nodes, sequences)
{
    expect("onnx::SplitToSequence(f32[5,2], i64[]{2})", "[f32[2,2], f32[2,2], f32[1,2]]");
    expect("onnx::SplitToSequence(f32[n,2], keepdims=0)", "(\"seq\", f32[2], n)");
    expect("onnx::SplitToSequence(f32[4*n], i64[]{2})", "(\"seq\", f32[2], 2*n)");
    expect("onnx::SequenceInsert([f32[1], f32[3]], f32[2], i64[]{-1})", "[f32[1], f32[2], f32[3]]");
    expect("onnx::SequenceInsert((\"seq\", f32[2,3], n), f32[2,4])", "(\"seq\", f32[2,?], n+1)");
    expect("onnx::SequenceErase([f32[1], f32[3]], i64[])", "(\"seq\", f32[?], 1)");
    expect("onnx::SequenceAt([f32[2,1], f32[2,3]], i64[])", "f32[2,?]");
    expect("onnx::ConcatFromSequence((\"seq\", f32[2,3], n), axis=-1)", "f32[2,3*n]");
    expect("onnx::ConcatFromSequence([f32[3], f32[3]], axis=1, new_axis=1)", "f32[3,2]");
    expect_error("onnx::SequenceAt([f32[1]], i64[]{1})", "out of range");
    expect_error("onnx::ConcatFromSequence([f32[2], i64[2]], axis=0)", "mix f32 and i64");
    expect_error("onnx::SequenceInsert([f32[1]], i64[1])", "cannot put i64");
    expect_error("onnx::Relu([f32[1]])", "cannot be a sequence of f32");
}

Test(onnx_nodes, classical_machine_learning)
{
    expect("ai.onnx.ml::CastMap((\"map\", i64, f32[]), cast_to=\"TO_INT64\", map_form=\"SPARSE\", "
           "max_map=7)",
           "i64[1,7]");
    expect("ai.onnx.ml::CategoryMapper(str[n,2])", "i64[n,2]");
    expect("ai.onnx.ml::LabelEncoder-2(i64[n], values_floats=[0.5])", "f32[n]");
    expect("ai.onnx.ml::FeatureVectorizer([f32[n,2], f32[n,3]], inputdimensions=[2,3])",
           "f32[n,5]");
    expect("ai.onnx.ml::OneHotEncoder(i64[n,1], cats_int64s=[1,2,3])", "f32[n,1,3]");
    expect("ai.onnx.ml::Scaler(i64[n,4])", "f32[n,4]");
    expect("ai.onnx.ml::LinearRegressor(f32[4], coefficients=[1.0], targets=2)", "f32[1,2]");
    expect("ai.onnx.ml::SVMRegressor(f32[n,4])", "f32[n,1]");
    expect("ai.onnx.ml::TreeEnsembleClassifier-3(f32[n,4], classlabels_strings=[\"a\",\"b\"])",
           "(str[n], f32[n,2])");
    expect("ai.onnx.ml::SVMClassifier(f32[n,4], classlabels_ints=[1,2,3,4], "
           "vectors_per_class=[1,1,1,1])",
           "(i64[n], f32[n,6])");
}

Test(onnx_nodes, a_gradient_is_like_its_variable)
{
    expect("ai.onnx.preview.training::Gradient([f32[n,3], f16[], i64[n]], xs=[\"w\",\"b\"], "
           "zs=[\"labels\"], y=\"loss\")",
           "[f32[n,3], f16[]]");
    expect_error("ai.onnx.preview.training::Gradient([f32[]], xs=[\"w\",\"b\"], y=\"loss\")",
                 "xs names 2");
}

Test(onnx_nodes, errors)
{
    expect_error("onnx::Add(f32[2], i64[2])", "expected B to be f32");
    expect_error("onnx::Sqrt(i64[2])", "X cannot be i64");
    expect_error("onnx::MatMul(f32[2,3], f32[4,5])", "size 4 of B");
    expect_error("onnx::Conv(f32[1,3,2], f32[8,3,5])", "does not fit");
    expect_error("onnx::Conv(f32[1,4,9], f32[8,3,5])", "size 3 at dim 1");
    expect_error("onnx::Conv(f32[1,3,9], f32[8,3,5], strides=[0])", "strides");
    expect_error("onnx::Reshape(f32[2,3], i64[1]{5})", "6 elements");
    expect_error("onnx::Transpose(f32[2,3], perm=[0,0])", "more than once");
    expect_error("onnx::Gather(i64[2]{1,2}, i64[]{2})", "out of range");
    expect_error("onnx::Split(f32[5], i64[2]{2,2})", "add up to 4");
    expect_error("onnx::Pad(f32[2], i64[2]{-2,-1})", "negative size");
    expect_error("onnx::Range(i64[]{0}, i64[]{1}, i64[]{0})", "delta");
    expect_error("onnx::Cast(f32[2], to=99)", "99");
    expect_error("onnx::Softmax(f32[2], axis=\"last\")", "expected int");
    expect_error("onnx::Tile(f32[4294967296], i64[1]{4294967296})", "overflows");
    expect_no_rule("onnx::Split-13(f32[4])");
    expect_no_rule("onnx::If(b8[], then_branch=\"\", else_branch=\"\")");
}

Test(onnx_nodes, dtypes_alone)
{
    const char *call = "onnx::TopK(f16[9], i64[1])";
    const tinfer_op *op = NULL;
    tinfer_value *args = NULL;
    tinfer_dtype dtypes[2] = {0};

    cr_assert_eq(tinfer_call_parse(NULL, call, strlen(call), &op, &args, NULL), TINFER_OK);
    cr_expect_eq(tinfer_infer_dtypes(NULL, op, args->as.items, args->length, dtypes, NULL),
                 TINFER_OK);
    cr_expect(dtypes[0] == TINFER_F16 && dtypes[1] == TINFER_I64);
    tinfer_value_free(args);
}

/* What is invalid follows PyTorch's check of a common device, its TensorIterator and its advanced
 * indexing. The target "cpu" stands in for a table of CUDA. */
#include "support/values.h"

#include <string.h>

Test(devices, must_agree)
{
    static const char *const targets[] = {"auto", "cpu"};

    for (int i = 0; i < 2; i++) {
        expect_on(targets[i], "mm(f32[3,3]cuda:0, f32[3,3]cuda:1)", "error");
        expect_on(targets[i], "mm(f32[3,3], f32[3,3]cuda)", "error");
        expect_on(targets[i], "add(f32[3]meta, f32[1])", "error");
        expect_on(targets[i], "add(i64[3]privateuseone, i64[3])", "error");
        expect_on(targets[i], "add(f32[3]cuda, f32[]xpu)", "error");
        expect_on(targets[i], "add(f32[3], f32[]cuda)", "error");
        expect_on(targets[i], "cat([f32[2]cuda, f32[2]cuda:0, f32[2]cuda:1])", "error");
        expect_on(targets[i], "sin.out(f32[3]cuda, out=f32[3])", "error");
        expect_on(targets[i], "sin.out(f32[3], out=f32[3]cuda)", "error");
        expect_on(targets[i], "index_select(f32[3]cuda, 0, i64[2])", "error");
    }
    expect_error("addmm(f32[3]cuda:1, f32[3,3]cuda:1, f32[3,3])",
                 "self is on cuda:1 and mat2 on cpu");
}

Test(devices, take_numbers_from_the_cpu_but_write_none_there)
{
    expect("add(f32[3]cuda:1, f32[])", "f32[3]cuda:1");
    expect("mul(f64[], f32[3]cuda)", "f32[3]cuda");
    expect("where(b8[3]meta, f32[], f32[3]meta)", "f32[3]meta");
    expect("add(f32[3]cuda, f32[3]cuda:0)", "f32[3]cuda:0");
    expect_error("add_(f32[], f32[]cuda)", "one device");
    expect_error("add.out(f32[]cuda, f32[]cuda, out=f32[])", "one device");
}

Test(devices, take_advanced_indices_from_the_cpu)
{
    expect("index(f32[3,4]cuda, [None, i64[2]])", "f32[3,2]cuda");
    expect("index_put_(f32[3]cuda, [b8[3]], f32[])", "f32[3]cuda@self");
    expect_error("index(f32[3], [i64[2]cuda])", "one device");
    expect_error("index(f32[3]cuda:0, [i64[2]cuda:1])", "one device");
    expect_error("index_put(f32[3]cuda, [i64[2]], f32[2])", "one device");
}

Test(devices, without_kernels_take_any_index_or_mask_from_the_cpu)
{
    expect_on("auto", "embedding(f32[9,4]lazy, i64[2])", "f32[2,4]lazy");
    expect_on("auto", "masked_fill(f32[2]lazy, b8[2], 0)", "f32[2]lazy");
    expect_on("auto", "mse_loss(f32[2]lazy, f32[2])", "error");
}

Test(devices, may_differ_for_a_copy_or_a_measure)
{
    expect_on("auto", "copy_(f32[3], f32[3]cuda)", "f32[3]@self");
    cr_expect_str_eq(answer_in(NULL, "copy_(f32[3]cuda:0, f64[3]cuda:1)"), "f32[3]cuda:0@self");
    expect_on("auto", "view_as(f32[6], f32[2,3]cuda)", "f32[2,3]@self");
    expect_on("auto", "type_as(f32[3], f16[2]cuda)", "f16[3]cuda");
    expect_on("auto", "_to_copy(f32[3]cuda, device=cpu)", "f32[3]");
    cr_expect_str_eq(answer_in(NULL, "zeros_like(f32[3], device=cuda:1)"), "f32[3]cuda:1");
}

Test(devices, leave_lengths_on_the_cpu)
{
    expect("_pack_padded_sequence(f32[3,2,4]cuda, i64[2], False)", "(f32[?,4]cuda, i64[?])");
    expect("_shape_as_tensor(f32[3,2]cuda)", "i64[2]");
    expect_error("_pack_padded_sequence(f32[3,2,4]cuda, i64[2]cuda, False)", "lengths on the CPU");
}

Test(devices, are_checked_for_each_item_of_a_list)
{
    expect("_foreach_add.List([f32[2]cuda, f32[3]], [f32[2]cuda, f32[3]])", "[f32[2]cuda, f32[3]]");
    expect_error("_foreach_add.List([f32[2]cuda], [f32[2]])", "one device");
}

Test(devices, with_no_table_get_only_what_is_the_same_everywhere)
{
    expect_on("auto", "t(f16[2,3]cuda)", "f16[3,2][1,3]cuda@self");
    expect_on("auto", "empty([2], device=mps)", "f32[2]mps");
    expect_on("auto", "_softmax(f16[2,8]cuda, 1, True)", "no rule");
    expect_on("auto", "mm(i64[2,2]cuda, i64[2,2]cuda)", "no rule");
    expect_on("auto", "rand([2], device=xpu)", "no rule");
    expect_on("auto", "_foreach_sin([f32[2], f32[2]cuda])", "no rule");
    expect_on("auto", "mm(i64[2,2]xla, i64[2,2]xla)", "i64[2,2]xla");
    expect_on("cpu", "mm(i64[2,2]cuda, i64[2,2]cuda)", "i64[2,2]cuda");
}

static tinfer_status answer_f64(void *user, tinfer_context *context, const tinfer_op *op,
                                const tinfer_value *args, size_t count, tinfer_result *result)
{
    (void)user, (void)context, (void)op, (void)args, (void)count;
    return tinfer_result_add(result, &(tinfer_output){.tensor.dtype = TINFER_F64});
}

Test(devices, with_no_table_never_get_the_cpus_dtypes)
{
    const tinfer_op *sine = tinfer_op_find(NULL, "aten", "sin", NULL, 0);
    const tinfer_value half = parsed("f16[2]cuda");
    char memory[TINFER_RESULT_BYTES];
    tinfer_context *context;
    tinfer_result result;
    tinfer_dtype dtype;

    tinfer_result_init(&result, memory, sizeof memory);
    cr_expect_eq(tinfer_infer_dtypes(NULL, sine, &half, 1, &dtype, NULL), TINFER_NO_RULE);
    cr_expect_eq(tinfer_infer(NULL, sine, &half, 1, &result), TINFER_NO_RULE);
    cr_expect_eq(result.count, 0);
    cr_assert_eq(tinfer_context_create(NULL, &context, NULL), TINFER_OK);
    tinfer_context_set_fallback(context, answer_f64, NULL);
    cr_expect_str_eq(answer_in(context, "sin(f16[2]cuda)"), "f64[]");
    tinfer_context_free(context);
}

/* The meta fallback. Most of these ask it directly, since a rule would answer first. */
#include "support/values.h"

#include <stdio.h>
#include <string.h>
#include <tinfer/torch.h>

/* The same schema under the name that the adapter gives an operator which the table does not
 * match, so that it has no rule. */
static tinfer_context *context_without_rule(const char *schema)
{
    tinfer_context *context = test_context();

    cr_assert_eq(tinfer_context_register(context, schema, &(tinfer_op_rules){0}, NULL, NULL),
                 TINFER_OK);
    tinfer_context_set_fallback(context, tinfer_torch_meta_fallback, NULL);
    return context;
}

static void expect_meta(const char *call, const char *answer)
{
    const char *parenthesis = strchr(call, '(');
    char own[512], schema[520];
    const tinfer_op *op = NULL;
    tinfer_value *args = NULL;

    cr_assert_eq(tinfer_call_parse(NULL, call, strlen(call), &op, &args, NULL), TINFER_OK, "%s",
                 call);
    tinfer_value_free(args);
    tinfer_op_format(op, own, sizeof own);
    snprintf(schema, sizeof schema, "libtorch%s", own + strlen("aten"));

    size_t name_length = strcspn(schema, "(");
    tinfer_context *context = test_context();

    tinfer_context_register(context, schema, &(tinfer_op_rules){0}, NULL, NULL);
    tinfer_context_set_fallback(context, tinfer_torch_meta_fallback, NULL);
    strcpy(schema + name_length, parenthesis);

    const char *line = answer_in(context, schema);

    cr_expect(strstr(line, ": ") ? strstr(line, answer) == line : !strcmp(line, answer),
              "%s\n  expected: %s\n  got:      %s", call, answer, line);
}

Test(fallback, gives_tensors_aliases_and_values)
{
    expect_meta("add.Tensor(i32[2,3][1,2], 2.5)", "f32[2,3][1,2]");
    expect_meta("max.dim(f16[4,5], 1, True)", "(f16[4,1], i64[4,1])");
    expect_meta("split.Tensor(f32[4], 2)", "[f32[2]@self, f32[2]+2@self]");
    expect_meta("cat([f32[2], f64[3]])", "f64[5]");
    expect_meta("index.Tensor(f32[4,5], [None, i64[2]])", "f32[4,2]");
    expect_meta("div.Tensor_mode(i32[2], i32[2], rounding_mode='floor')", "i32[2]");
    expect_meta("mul.Scalar(f32[2], 1.0+2.0j)", "c64[2]");
    expect_meta("add.out(f32[3], f32[3], out=f64[0])", "f64[3]@out");
    expect_meta("empty.memory_format([2,3,4,5], dtype=i8, memory_format=channels_last)",
                "i8[2,3,4,5][60,1,15,3]");
    expect_meta("_foreach_add.Scalar_out([f32[2]], 1, out=[f32[0]])", "()");
    expect_meta("is_same_size(f32[2], f32[2])", "True");
    expect_meta("dense_dim(f32[2,3])", "2");
}

Test(fallback, tells_an_invalid_call_from_one_that_it_cannot_answer)
{
    expect_meta("mm(f32[2,3], f32[4,5])", "error: libtorch::mm: mat1 and mat2 shapes cannot");
    expect_meta("transpose.int(f32[2,3], 0, 2)", "error: libtorch::transpose.int: Dimension out");
    expect_meta("relu(f32[2])", "no rule: ");
    expect_meta("native_layer_norm(f32[2,3], [3], None, None, 1e-05)", "no rule: ");
    expect_meta("convolution(f32[1,1,4], f32[1,1,2], None, [1], [0], [1], False, [0], 1)",
                "no rule: ");
    expect_meta("nonzero(b8[4])", "no rule: ");
    expect_meta("item(f32[1])", "no rule: ");
    expect_meta("to.device(f32[2], cuda, f32)", "no rule: ");
    expect_meta("neg(str[2])", "no rule: ");
}

Test(fallback, follows_the_context)
{
    tinfer_context *context = context_without_rule("libtorch::sin(Tensor self) -> Tensor");

    tinfer_context_set_default_dtype(context, TINFER_F64);
    cr_expect_str_eq(answer_in(context, "libtorch::sin(i32[2])"), "f64[2]");
    tinfer_context_set_default_dtype(context, TINFER_F32);
    cr_expect_str_eq(answer_in(context, "libtorch::sin(i32[2])"), "f32[2]");
    context = context_without_rule("nobody::knows(Tensor self) -> Tensor");
    cr_expect_str_eq(answer_in(context, "nobody::knows(f32[2])"),
                     "no rule: nobody::knows: it has no rule, and libtorch does not know it");
}

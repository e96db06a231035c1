#include "support/expect.h"

#include <string.h>

typedef struct fallback {
    int calls;
    tinfer_status status;
} fallback;

/* Answers any call with an f64[7]. */
static tinfer_status counting_fallback(void *user, tinfer_context *context, const tinfer_op *op,
                                       const tinfer_value *args, size_t count,
                                       tinfer_result *result)
{
    const tinfer_dim size = 7;
    const tinfer_output output = {.tensor = {.dtype = TINFER_F64, .rank = 1, .sizes = &size}};
    fallback *self = user;

    (void)context, (void)args;
    cr_expect_eq(count, tinfer_op_argument_count(op));
    self->calls++;
    if (self->status != TINFER_OK)
        return tinfer_error_set(&result->error, self->status, "the fallback says so");
    return tinfer_result_add(result, &output);
}

static tinfer_context *context;
static fallback counted;

static void set_up(void)
{
    const tinfer_op_rules dtype_alone = {.dtype = "x"}, none = {0};

    cr_assert_eq(tinfer_context_create("cpu", &context, NULL), TINFER_OK);
    tinfer_context_set_fallback(context, counting_fallback, &counted);
    cr_assert_eq(
        tinfer_context_register(context, "my::typed(Tensor x) -> Tensor", &dtype_alone, NULL, NULL),
        TINFER_OK);
    cr_assert_eq(
        tinfer_context_register(context, "my::bare(Tensor x) -> Tensor", &none, NULL, NULL),
        TINFER_OK);
}

static void tear_down(void)
{
    tinfer_context_free(context);
}

TestSuite(fallback, .init = set_up, .fini = tear_down);

Test(fallback, is_spared_an_undefined_tensor_that_only_the_kernel_can_judge)
{
    const tinfer_op *op = tinfer_op_find(NULL, "aten", "cudnn_affine_grid_generator", NULL, 0);
    const tinfer_value one = tinfer_int(1), args[] = {tinfer_none(), one, one, one, one};
    char memory[TINFER_RESULT_BYTES];
    tinfer_result result;

    tinfer_result_init(&result, memory, sizeof memory);
    cr_expect_eq(tinfer_infer(context, op, args, 5, &result), TINFER_NO_RULE);
    cr_expect_eq(counted.calls, 0);
}

Test(fallback, is_not_asked_when_a_rule_answers_or_rejects)
{
    cr_expect_str_eq(answer_in(context, "add.Tensor(i32[2,3], f32[3])"), "f32[2,3]");
    cr_expect_str_eq(answer_in(context, "nonzero(b8[4,5])"), "i64[?,2]");
    cr_expect(strstr(answer_in(context, "mm(f32[2,3], f32[4,5])"), "error: "));
    cr_expect(strstr(answer_in(context, "mm(f32[2,3], f64[3,5])"), "error: "));
    cr_expect(strstr(answer_in(context, "mm(b8[2,3], b8[3,5])"), "error: "));
    cr_expect_eq(counted.calls, 0);
}

Test(fallback, answers_when_no_rule_matches)
{
    cr_expect_str_eq(answer_in(context, "my::bare(f32[2])"), "f64[7]");
    cr_expect_str_eq(answer_in(context, "_sparse_sum(f32[2])"), "f64[7]");
    cr_expect_eq(counted.calls, 2);
}

Test(fallback, does_not_overrule_a_dtype_rule)
{
    cr_expect_str_eq(answer_in(context, "my::typed(i16[2])"), "i16[7]");
}

Test(fallback, may_reject_or_decline)
{
    counted.status = TINFER_INVALID;
    cr_expect_str_eq(answer_in(context, "my::bare(f32[2])"),
                     "error: my::bare: the fallback says so");
    counted.status = TINFER_NO_RULE;
    cr_expect(strstr(answer_in(context, "my::bare(f32[2])"), "no rule: "));
}

Test(fallback, leaves_the_known_dtype_when_it_declines)
{
    const tinfer_dim size = 2;
    const tinfer_tensor x = {.dtype = TINFER_I16, .rank = 1, .sizes = &size};
    const tinfer_value arg = tinfer_tensor_value(&x);
    char memory[TINFER_RESULT_BYTES];
    tinfer_result result;

    counted.status = TINFER_NO_RULE;
    tinfer_result_init(&result, memory, sizeof memory);
    cr_assert_eq(
        tinfer_infer(context, tinfer_op_find(context, "my", "typed", "", 0), &arg, 1, &result),
        TINFER_NO_RULE);
    cr_assert_eq(result.count, 1);
    cr_expect_eq(result.source, TINFER_SOURCE_NONE);
    cr_expect_eq(result.outputs->tensor.dtype, TINFER_I16);
    cr_expect_eq(result.outputs->tensor.rank, TINFER_RANK_UNKNOWN);
}

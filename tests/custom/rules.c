#include "support/values.h"

#include <string.h>

static tinfer_status try_rules(const char *schema, tinfer_op_rules rules, tinfer_error *error)
{
    return tinfer_context_register(test_context(), schema, &rules, NULL, error);
}

static void add_op(const char *schema, const char *dtype, const char *shape)
{
    tinfer_error error;

    if (try_rules(schema, (tinfer_op_rules){.dtype = dtype, .shape = shape}, &error) != TINFER_OK)
        cr_assert_fail("%s: %s", schema, message_of(&error));
}

static void expect_answer(const char *call, const char *line)
{
    const char *answer = answer_in(test_context(), call);

    cr_expect(strstr(answer, line) == answer, "%s\n  expected: %s\n  got:      %s", call, line,
              answer);
}

Test(custom_rules, named_rules_answer)
{
    add_op("my::mix(Tensor x, Tensor y, float by=0.5) -> Tensor", "float(promote(x, y))",
           "binary(x, y)");
    expect_answer("my::mix(i32[2,1], i64[3])", "f32[2,3]");
    expect_answer("torch.ops.my.mix.default(f16[2,3][1,2], 2, by=1)", "f16[2,3][1,2]");
    expect_answer("my.mix(f32[2], f32[3])", "error: my::mix: ");
    expect_answer("my::mix(f32[2], f32[2], 'much')", "error: my::mix: expected float for by");

    const tinfer_op *op = tinfer_op_find(test_context(), "my", "mix", "", 0);
    cr_expect_str_eq(tinfer_op_rule(op, TINFER_RULE_DTYPE), "float(promote(x, y))");
    cr_expect_str_eq(tinfer_op_rule(op, TINFER_RULE_SHAPE), "binary(x, y)");
}

Test(custom_rules, operands_may_be_constants_or_left_out)
{
    add_op("my::last(Tensor x) -> Tensor", "x", "reduce_dims(x, [-1], True)");
    add_op("my::all(Tensor x) -> Tensor", "b8", "reduce_dims(x)");
    add_op("my::none(Tensor x) -> Tensor", "x", "reduce_listed_dims(x, [])");
    add_op("my::over(Tensor x, int dim) -> Tensor", "x", "reduce_dims(x, dim, False)");
    add_op("my::top(Tensor x, SymInt k) -> (Tensor, Tensor)", "x, i64", "topk(x, k, -1)");
    expect_answer("my::last(f64[2,3])", "f64[2,1]");
    expect_answer("my::all(f64[2,3])", "b8[]");
    expect_answer("my::none(f64[2,3])", "f64[2,3]");
    expect_answer("my::over(f64[2,3], 0)", "f64[3]");
    expect_answer("my::top(f16[2,9], 4)", "(f16[2,4], i64[2,4])");
}

Test(custom_rules, results_go_in_place_or_to_out_arguments)
{
    add_op("my::f_(Tensor(a!) x, Tensor y) -> Tensor(a!)", "x", "binary(x, y)");
    add_op("my::f.out(Tensor x, *, Tensor(a!) out) -> Tensor(a!)", "out", "unary(x)");
    expect_answer("my::f_(f32[2,3][1,2], f32[3])", "f32[2,3][1,2]@x");
    expect_answer("my::f_(f32[3], f32[2,3])", "error: ");
    expect_answer("my::f(f32[2,3], out=f64[0])", "f64[2,3]@out");
}

Test(custom_rules, what_the_rules_leave_open_is_declined)
{
    add_op("my::bare(Tensor x) -> Tensor", NULL, NULL);
    add_op("my::typed(Tensor x) -> Tensor", "x", NULL);
    add_op("my::pair(Tensor x) -> (Tensor, Tensor)", "x", "unary(x)");
    expect_answer("my::bare(f32[2])", "no rule: ");
    expect_answer("my::typed(f32[2])", "no rule: my::typed: it has no shape rule");
    expect_answer("my::pair(f32[2])", "no rule: ");

    tinfer_value x = parsed("bf16[2]");
    tinfer_dtype dtype = TINFER_DTYPE_UNKNOWN;
    const tinfer_op *op = tinfer_op_find(test_context(), "my", "typed", "", 0);
    cr_expect_eq(tinfer_infer_dtypes(test_context(), op, &x, 1, &dtype, NULL), TINFER_OK);
    cr_expect_eq(dtype, TINFER_BF16);
}

static tinfer_status count_rows(void *user, tinfer_context *context, const tinfer_op *op,
                                const tinfer_value *args, size_t count, tinfer_result *result)
{
    const tinfer_tensor *x = args[0].as.tensor;

    cr_expect(context == test_context() && count == tinfer_op_argument_count(op));
    ++*(int *)user;
    if (x->rank == 0)
        return tinfer_error_set(&result->error, TINFER_INVALID, "x has no rows");
    if (x->rank > 2)
        return TINFER_NO_RULE;

    tinfer_dim sizes[] = {x->sizes[0], args[1].as.integer};
    tinfer_output counts = {.tensor = {.dtype = TINFER_I32, .rank = 2, .sizes = sizes}};
    return tinfer_result_add(result, &counts);
}

Test(custom_rules, a_callback_answers_rejects_or_declines)
{
    int calls = 0;

    cr_assert_eq(try_rules("my::count(Tensor x, int bins=4) -> Tensor",
                           (tinfer_op_rules){.callback = count_rows, .user = &calls}, NULL),
                 TINFER_OK);
    expect_answer("my::count(f32[5,7])", "i32[5,4]");
    expect_answer("my::count(f32[])", "error: my::count: x has no rows");
    expect_answer("my::count(f32[1,1,1])", "no rule: ");
    expect_answer("my::count(f32[5], 1.5)", "error: my::count: expected int for bins");
    cr_expect_eq(calls, 3);
}

/* Adds `user` twice. */
static tinfer_status add_twice(void *user, tinfer_context *context, const tinfer_op *op,
                               const tinfer_value *args, size_t count, tinfer_result *result)
{
    tinfer_status status = tinfer_result_add(result, user);

    (void)context, (void)op, (void)args, (void)count;
    return status == TINFER_OK ? tinfer_result_add(result, user) : status;
}

Test(custom_rules, the_outputs_of_a_callback_are_held_to_the_schema)
{
    const char *const schemas[] = {"my::pair(Tensor x) -> (Tensor, Tensor)",
                                   "my::list(Tensor x) -> Tensor[]", "my::one(Tensor x) -> Tensor",
                                   "my::three(Tensor x) -> (Tensor, Tensor, Tensor)"};
    tinfer_output output = {.tensor = {.dtype = TINFER_I32}};
    tinfer_op_rules rules = {.callback = add_twice, .user = &output};

    for (size_t i = 0; i < sizeof schemas / sizeof *schemas; i++)
        cr_assert_eq(try_rules(schemas[i], rules, NULL), TINFER_OK);
    expect_answer("my::pair(f32[])", "(i32[], i32[])");
    expect_answer("my::list(f32[])", "[i32[], i32[]]");
    expect_answer("my::one(f32[])", "error: my::one: its callback's output 1 belongs to no return");
    expect_answer("my::three(f32[])", "error: my::three: its callback gave no output for return 2");

    output.kind = TINFER_OUTPUT_VIEW;
    output.argument = 1;
    expect_answer("my::pair(f32[])", "error: my::pair: its callback gave an alias of argument 1");
    output.tensor.rank = 2;
    expect_answer("my::pair(f32[])", "error: my::pair: an output of rank 2 has null sizes");
}

static void expect_refusal(tinfer_op_rules rules, const char *words)
{
    tinfer_error error;

    cr_assert_eq(try_rules("my::f(Tensor x, Tensor? y, float by) -> Tensor", rules, &error),
                 TINFER_INVALID, "%s", words);
    cr_expect(strstr(message_of(&error), words), "%s", message_of(&error));
}

static void expect_bad_shape(const char *shape, const char *words)
{
    expect_refusal((tinfer_op_rules){.dtype = "x", .shape = shape}, words);
}

Test(custom_rules, rules_that_do_not_suit_the_schema_are_refused)
{
    tinfer_error error;

    expect_bad_shape("unery(x)", "in the shape rule, column 1: expected the name of a shape");
    expect_bad_shape("unary(z)", "there is no argument 'z'");
    expect_bad_shape("unary(y)", "operand 1 of unary must be of the type Tensor");
    expect_bad_shape("unary(1)", "operand 1 of unary must be of the type Tensor");
    expect_bad_shape("binary(x)", "operand 2 of binary must be of the type Tensor");
    expect_bad_shape("unary(x, x)", "too many operands: unary takes 1");
    expect_bad_shape("scan_dim(x, by)", "operand 2 of scan_dim must be of the type int");
    expect_bad_shape("scan_dim(x, 1.5)", "operand 2 of scan_dim must be of the type int");
    expect_bad_shape("unary(x) and more", "expected nothing more");
    expect_refusal((tinfer_op_rules){.dtype = "promote(x, z)"}, "\"z\" in the dtype rule");
    expect_refusal((tinfer_op_rules){.shape = "unary(x)"}, "a shape rule needs a dtype rule");
    expect_refusal((tinfer_op_rules){.dtype = "x", .callback = count_rows}, "not both");
    cr_expect_null(tinfer_op_find(test_context(), "my", "f", "", 0));

    cr_expect_eq(try_rules("my::g(*, Tensor(a!) a, Tensor x, Tensor(b!) b) -> ()",
                           (tinfer_op_rules){.dtype = "x", .shape = "unary(x)"}, &error),
                 TINFER_INVALID);
    cr_expect_eq(tinfer_context_register(NULL, "my::f() -> ()", NULL, NULL, &error),
                 TINFER_INVALID);
}

/* Shape rules written with <tinfer/rule.h>. */
#include "support/values.h"

#include <string.h>

static void add_rule(const char *schema, const char *dtype, tinfer_shape_rule *rule)
{
    tinfer_error error;

    if (tinfer_context_register_rule(test_context(), schema, dtype, rule, NULL, NULL, &error))
        cr_assert_fail("%s: %s", schema, message_of(&error));
}

static void expect_answer(const char *call, const char *line)
{
    const char *answer = answer_in(test_context(), call);

    cr_expect_str_eq(answer, line, "%s gives %s", call, answer);
}

/* [*,k] x [2m,k] -> [*,m] */
static tinfer_status gated(tinfer_rule_call *call, const tinfer_value *args, void *user)
{
    const tinfer_tensor *x = args[0].as.tensor, *weight = args[1].as.tensor;
    tinfer_dims sizes = tinfer_sizes_between(x, 0, -1);

    (void)user;
    TINFER_TRY(tinfer_require_dtype(call, weight,
                                    TINFER_DTYPE_BIT(TINFER_F16) | TINFER_DTYPE_BIT(TINFER_F32)));
    TINFER_TRY(tinfer_require_rank(call, weight, 2, 2));
    TINFER_TRY(tinfer_require_same_size(call, x, -1, weight, 1));
    TINFER_TRY(tinfer_require_equal(call, "rows % 2", tinfer_mod(call, weight->sizes[0], 2), 0));
    TINFER_TRY(tinfer_append(call, &sizes, TINFER_DIMS(tinfer_div(call, weight->sizes[0], 2))));
    return tinfer_output_empty(call, sizes, TINFER_CONTIGUOUS_FORMAT);
}

Test(own_rules, one_rule_serves_numbers_symbols_and_out_arguments)
{
    add_rule("my::gated(Tensor x, Tensor weight) -> Tensor", "x", gated);
    add_rule("my::gated.out(Tensor x, Tensor weight, *, Tensor(a!) out) -> Tensor(a!)", "x", gated);
    expect_answer("my::gated(f16[5,7,3], f16[8,3])", "f16[5,7,4]");
    expect_answer("my::gated(f32[b,k], f32[2*m,k])", "f32[b,m]");
    expect_answer("my::gated(f32[5,3], f32[8,3], out=f32[0])", "f32[5,4]@out");
    expect_answer("my::gated(f32[3], f32[7,3])",
                  "error: my::gated: expected rows % 2 to be 0, but got 1");
    expect_answer("my::gated(f32[3], i8[8,3])",
                  "error: my::gated: expected weight to be f16 or f32, but got i8");
    expect_answer("my::gated(f32[], f32[8,3])",
                  "error: my::gated: expected x to have rank 1 or more, but got 0");
    cr_expect(strstr(answer_in(test_context(), "my::gated(f32[4], f32[8,3])"), "to match size 4"));
}

static tinfer_status blend(tinfer_rule_call *call, const tinfer_value *args, void *user)
{
    const tinfer_tensor *x = args[0].as.tensor;
    tinfer_dims sizes = tinfer_list_dims(args[1]);

    (void)user;
    TINFER_TRY(tinfer_broadcast(call, &sizes, x));
    TINFER_TRY(tinfer_output_empty(call, sizes, tinfer_suggest_format(call, x)));
    TINFER_TRY(tinfer_output_like(call, x));
    TINFER_TRY(tinfer_output_view(call, x, TINFER_DIMS(1), TINFER_DIMS(1), x->offset));
    return tinfer_output_value(call, tinfer_symint(tinfer_product(call, sizes)));
}

Test(own_rules, a_rule_broadcasts_and_chooses_layouts)
{
    add_rule("my::blend(Tensor(a) x, SymInt[] size, Stream? on=None) -> (Tensor, Tensor, "
             "Tensor(a), SymInt)",
             "x, b8, x, i64", blend);
    expect_answer("my::blend(f32[2,3][1,2], [4,1,1], <torch.Stream>)",
                  "(f32[4,2,3], b8[2,3][1,2], f32[1]@x, 24)");
    expect_answer("my::blend(f32[2,3,4,1][12,1,3,3], [5])",
                  "(f32[2,3,4,5][60,1,15,3], b8[2,3,4,1][12,1,3,3], f32[1]@x, 120)");
    expect_answer("my::blend(f32[3], [n,1])", "(f32[n,3], b8[3], f32[1]@x, 3*n)");
}

static tinfer_status faulty(tinfer_rule_call *call, const tinfer_value *args, void *user)
{
    tinfer_tensor stranger = *args[0].as.tensor;

    (void)user;
    switch (args[1].as.integer) {
    case 0:
        return tinfer_output_data_dependent(call, TINFER_DIMS(TINFER_DIM_UNKNOWN, 2));
    case 1:
        return tinfer_error_set(tinfer_rule_error(call), TINFER_INVALID, "mode %d is odd", 1);
    case 2:
        return tinfer_output_strided(call, TINFER_DIMS(2, 3), TINFER_DIMS(1));
    case 3:
        return tinfer_output_view(call, &stranger, TINFER_DIMS(1), TINFER_DIMS(1), 0);
    case 4:
        return tinfer_output_empty(call, TINFER_DIMS(tinfer_div(call, 1, 0)),
                                   TINFER_CONTIGUOUS_FORMAT);
    case 5:
        return TINFER_INVALID;
    default:
        return TINFER_OK;
    }
}

Test(own_rules, what_a_rule_cannot_answer_is_reported)
{
    static const char *const answers[] = {
        "f32[?,2]",        "mode 1 is odd",  "2 sizes and 1 strides", "is no argument",
        "divided by zero", "gave no reason", "do not suit the schema"};

    add_rule("my::faulty(Tensor x, int mode) -> Tensor", "x", faulty);
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++) {
        const char *answer =
            answer_in(test_context(), repeated("my::faulty(f32[2], 0", "+1", i, ")"));

        cr_expect(strstr(answer, answers[i]), "%zu gives %s", i, answer);
    }
    cr_expect_eq(tinfer_context_register_rule(test_context(), "my::f(Tensor x) -> Tensor", NULL,
                                              faulty, NULL, NULL, NULL),
                 TINFER_INVALID);
}

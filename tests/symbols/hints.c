#include "symbols/listing.h"

#include <string.h>

static void hint(const char *name, int64_t value)
{
    tinfer_dim symbol = 0;

    cr_assert_eq(tinfer_dim_symbol(test_context(), name, value > 0, INT64_MAX, &symbol, NULL),
                 TINFER_OK);
    cr_assert_eq(tinfer_dim_set_hint(test_context(), symbol, value, NULL), TINFER_OK);
}

static void give_hints(void)
{
    hint("zero", 0);
    hint("one", 1);
    hint("a", 4);
    hint("b", 4);
    hint("c", 6);
}

static void expect_resting_on(const char *call, const char *result, const char *assumptions)
{
    const char *answer = answer_in(test_context(), call);

    cr_expect(!strncmp(answer, result, strlen(result)), "%s gives %s", call, answer);
    cr_expect(!strcmp(reasoned_assumptions(), assumptions), "%s rests on %s", call,
              reasoned_assumptions());
    tinfer_assumptions_keep(test_context(), 0);
}

Test(hints, decide_a_broadcast)
{
    give_hints();
    expect_resting_on("add(f32[a], f32[b])", "f32[a]", "guard a == b");
    expect_resting_on("add(f32[one], f32[c])", "f32[c]", "guard one == 1");
    expect_resting_on("add(f32[5], f32[one])", "f32[5]", "guard one == 1");
    expect_resting_on("add(f32[x], f32[one])", "f32[x]", "guard one == 1");
    expect_resting_on("add(f32[x], f32[a])", "f32[x]", "guess a == x");
    expect_resting_on("add(f32[a+1], f32[b+1])", "f32[a+1]", "required a == b");
    expect_resting_on("expand(f32[one], [c])", "f32[c][0]@self", "guard one == 1");
}

Test(hints, decide_other_choices)
{
    give_hints();
    expect_resting_on("squeeze(f32[one,a])", "f32[a]@self", "guard one == 1;guard a != 1");
    expect_resting_on("squeeze(f32[x])", "f32[x]@self", "guess x != 1");
    expect_resting_on("unbind(f32[one+1,x])", "[f32[x]@self, f32[x]+x@self]", "guard one == 1");
}

Test(hints, make_no_guard_where_nothing_is_chosen)
{
    give_hints();
    expect_resting_on("linear(f32[one,a,64], f32[10,64])", "f32[one,a,10]", "");
    expect_resting_on("mm(f32[2,a], f32[b,3])", "f32[2,3]", "required a == b");
}

Test(hints, that_make_the_call_invalid_give_the_error_of_their_numbers)
{
    char concrete[400];

    give_hints();
    strcpy(concrete, answer_in(test_context(), "mm(f32[2,4], f32[6,3])"));
    expect_resting_on("mm(f32[2,a], f32[c,3])", concrete, "");
    expect_resting_on("add(f32[a], f32[c])", "error: ", "");
    expect_resting_on("narrow(f32[5,x], 0, 0, c)", "error: ", "");
    expect_resting_on("amax(f32[zero,3], [0])", "error: ", "");
    expect_resting_on("neg(f32[a-c])", "error: ", "");
}

Test(hints, are_needed_for_an_error_that_rests_on_a_choice)
{
    expect_no_rule("add(f32[k,k], f32[5,7])");
    hint("k", 1);
    expect_resting_on("add(f32[k,k], f32[5,7])", "f32[5,7]", "guard k == 1");
    hint("k", 5);
    expect_resting_on("add(f32[k,k], f32[5,7])", "error: ", "");
}

Test(hints, give_the_value_of_an_expression)
{
    int64_t value = -1;

    give_hints();
    cr_expect(tinfer_dim_hint(test_context(), dim_of("min(a*c//5,9)+zero"), &value));
    cr_expect_eq(value, 4);
    cr_expect_not(tinfer_dim_hint(test_context(), dim_of("a+x"), &value));
    cr_expect_not(tinfer_dim_hint(test_context(), dim_of("a//zero"), &value));
    cr_expect_eq(assume("x == 3"), TINFER_OK);
    cr_expect(tinfer_dim_hint(test_context(), dim_of("a+x"), &value));
    cr_expect_eq(value, 7);
}

Test(hints, must_suit_the_bounds_and_the_assumptions)
{
    tinfer_context *context = test_context();
    tinfer_error error;
    int64_t value = 0;

    give_hints();
    cr_expect_eq(tinfer_dim_set_hint(context, dim_of("a"), 0, &error), TINFER_INVALID);
    cr_expect(strstr(message_of(&error), "outside its bounds"));
    cr_expect_eq(tinfer_dim_set_hint(context, dim_of("a+1"), 3, NULL), TINFER_INVALID);
    cr_expect_eq(tinfer_dim_set_hint(context, TINFER_DIM_UNKNOWN, 3, NULL), TINFER_INVALID);
    cr_expect_eq(assume("a > c"), TINFER_INVALID);
    cr_expect_eq(assume("a < c"), TINFER_OK);
    cr_expect_eq(assume("x != 3"), TINFER_OK);
    cr_expect_eq(tinfer_dim_set_hint(context, dim_of("x"), 3, NULL), TINFER_INVALID);
    cr_expect_eq(tinfer_dim_set_hint(context, dim_of("a"), 6, &error), TINFER_INVALID);
    cr_expect(strstr(message_of(&error), "breaks an assumption"));
    cr_expect(tinfer_dim_hint(context, dim_of("a"), &value) && value == 4);
    cr_expect_eq(tinfer_dim_set_hint(context, dim_of("a"), 5, NULL), TINFER_OK);
    cr_expect_str_eq(reasoned_assumptions(), "given 2 <= c;given a+1 <= c;given x != 3");
}

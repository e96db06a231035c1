#include "symbols/listing.h"

#include <string.h>

static void expect_assuming(const char *call, const char *result, const char *assumptions)
{
    tinfer_assumptions_keep(test_context(), 0);
    cr_expect_str_eq(answer_in(test_context(), call), result);
    cr_expect(!strcmp(assumptions_in(test_context()), assumptions),
              "%s\n  expected: %s\n  got:      %s", call, assumptions,
              assumptions_in(test_context()));
}

Test(assumptions, are_what_a_rule_could_not_prove)
{
    expect_assuming("linear(f32[batch,seq,64], f32[10,64])", "f32[batch,seq,10]", "");
    expect_assuming("mm(f32[a,b], f32[c,d])", "f32[a,d]", "b == c");
    expect_assuming("mm(f32[a,2*b], f32[64,d])", "f32[a,d]", "b == 32");
    expect_assuming("narrow(f32[512], 0, 0, seq)", "f32[seq]@self", "seq <= 512");
    expect_assuming("add(f32[seq], f32[min(seq,512)])", "f32[seq]", "seq <= 512");
    expect_assuming("squeeze(f32[a])", "f32[a]@self", "a != 1");
    expect_assuming("view(f32[a,b], [a,c,d])", "f32[a,c,d]@self", "b == c*d");
    expect_assuming("onnx::Conv(f32[1,1,a//2], f32[1,1,3])", "f32[1,1,a//2-2]", "6 <= a");
}

Test(assumptions, a_size_that_cannot_match_in_broadcasting_is_one)
{
    expect_assuming("add(f32[n], f32[n+1])", "f32[n+1]", "n == 1");
    expect_assuming("add(f32[n+1], f32[n])", "f32[n+1]", "n == 1");
    expect_assuming("add(f32[0], f32[n])", "f32[0]", "n == 1");
    expect_assuming("add(f32[n,n], f32[m,n+1])", "f32[n,n+1]", "n == m;n == 1");
    expect_assuming("add(f32[n,n], f32[n+1,m])", "f32[n+1,m]", "n == 1");
    expect_assuming("onnx::Add(f32[k,k], f32[5,7])", "f32[5,7]", "k <= 5;k <= 1");
    expect_assuming("view(f32[\"a b\",2], [\"a b\"*2])", "f32[2*\"a b\"]@self", "");
    expect_error("add(f32[n+1], f32[n+2])", "broadcast");
}

Test(assumptions, hold_for_later_calls_until_they_are_dropped)
{
    tinfer_context *context = test_context();

    answer_in(context, "narrow(f32[512], 0, 0, seq)");
    answer_in(context, "mm(f32[2,k], f32[64,2])");
    cr_expect_str_eq(written(parsed("min(seq,600)")), "seq");
    cr_expect(strstr(answer_in(context, "mm(f32[2,k], f32[32,2])"), "error: "));
    tinfer_assumptions_keep(context, 1);
    cr_expect_str_eq(answer_in(context, "mm(f32[2,k], f32[32,2])"), "f32[2,2]");
    cr_expect_str_eq(assumptions_in(context), "seq <= 512;k == 32");
    tinfer_assumptions_keep(context, 0);
    cr_expect_str_eq(written(parsed("min(seq,600)")), "min(seq,600)");
    cr_expect_eq(tinfer_assumption_get(context, 0).left, 0);
}

Test(assumptions, are_not_left_by_a_call_that_fails)
{
    cr_expect(strstr(answer_in(test_context(), "bmm(f32[a,2,3], f32[b,4,5])"), "error: "));
    cr_expect_eq(tinfer_assumption_count(test_context()), 0);
}

Test(assumptions, are_not_made_where_they_cannot_hold)
{
    expect_error("mm(f32[2,2*a], f32[7,2])", "2*a");
    expect_error("mm(f32[2,a], f32[a+b,2])", "a+b");
    expect_no_rule("unbind(f32[a])");
}

Test(assumptions, a_null_context_has_none_and_takes_numbers)
{
    char text[16];
    int64_t number = 0;

    cr_expect_eq(tinfer_assumption_count(NULL), 0);
    tinfer_assumption_format(NULL, tinfer_assumption_get(NULL, 0), text, sizeof text);
    cr_expect_str_eq(text, "0 == 0");
    tinfer_dim_format(NULL, TINFER_DIM_UNKNOWN, text, sizeof text);
    cr_expect_str_eq(text, "?");
    cr_expect_null(tinfer_dim_name(NULL, 7));
    cr_expect_eq(tinfer_dim_evaluate(NULL, 7, NULL, 0, &number, NULL), TINFER_OK);
    cr_expect_eq(number, 7);
}

Test(assumptions, keep_a_bound_that_a_narrower_one_rests_on_when_restated)
{
    static const char *const narrowings[] = {"a != 9", "a == 2*b"};
    int64_t least = 0, most = 0;

    for (int i = 0; i < 2; i++) {
        tinfer_assumptions_keep(test_context(), 0);
        answer_in(test_context(), "narrow(f32[9], 0, 0, a)");
        assume(narrowings[i]);
        tinfer_assumptions_restate(test_context(), 0, NULL);
        tinfer_dim_bounds(test_context(), dim_of("a"), &least, &most);
        cr_expect_eq(most, 8, "%s", assumptions_in(test_context()));
    }
}

/* Contexts that serve many calls. */
#include "symbols/listing.h"

#include <string.h>

Test(lasting, a_size_that_depends_on_contents_has_a_name_only_when_asked)
{
    cr_expect_str_eq(answer_in(test_context(), "masked_select(f32[2,3], b8[3])"), "f32[?]");
    tinfer_context_name_unknown_sizes(test_context(), true);
    cr_expect_str_eq(answer_in(test_context(), "masked_select(f32[2,3], b8[3])"), "f32[unk0]");
    cr_expect_str_eq(answer_in(test_context(), "masked_select(f32[n], b8[n])"), "f32[unk1]");
    cr_expect_str_eq(reasoned_assumptions(),
                     "bound 0 <= unk0;bound unk0 <= 6;bound 0 <= unk1;bound unk1 <= n");
}

Test(lasting, later_calls_use_its_bounds)
{
    tinfer_context *context = test_context();

    tinfer_context_name_unknown_sizes(context, true);
    answer_in(context, "masked_select(f32[n], b8[n])");
    cr_expect_str_eq(answer_in(context, "slice(f32[n], 0, 0, unk0)"), "f32[unk0]@self");
    cr_expect(strstr(answer_in(context, "narrow(f32[unk0], 0, 0, n+1)"), "error: "));
    cr_expect_eq(tinfer_assumption_count(context), 2);
    cr_expect_eq(assume("n <= 5"), TINFER_OK);
    cr_expect_eq(assume("unk0 == 6"), TINFER_INVALID);
}

Test(lasting, repeated_calls_add_nothing)
{
    static const char *const calls[] = {"mm(f32[a,b], f32[c,d])", "squeeze(f32[a,d])",
                                        "view(f32[a,8*b], [-1,4])", "mm(f32[2,a], f32[a+1,2])"};
    tinfer_mark marks[2];

    for (int round = 0; round < 100; round++) {
        for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
            answer_in(test_context(), calls[i]);
        marks[round > 1] = tinfer_symbols_mark(test_context());
    }
    cr_expect_arr_eq(&marks[0], &marks[1], sizeof *marks);
}

Test(lasting, rewinding_forgets_all_that_came_after_the_mark)
{
    tinfer_context *context = test_context();
    tinfer_dim later = 0;
    int64_t least = 0, most = 0;

    assume("seq <= 512");

    tinfer_mark mark = tinfer_symbols_mark(context);

    tinfer_dim_symbol(context, "later", 5, 9, &later, NULL);
    assume("seq == 2*later");
    tinfer_symbols_rewind(context, mark);
    cr_expect_str_eq(assumptions_in(context), "seq <= 512");
    cr_expect_null(tinfer_dim_name(context, later));
    tinfer_dim_bounds(context, dim_of("min(seq,later)"), &least, &most);
    cr_expect(least == 1 && most == 512);
    tinfer_symbols_rewind(context, (tinfer_mark){{0}});
    cr_expect_eq(tinfer_assumption_count(context), 0);
}

Test(lasting, options_are_copied_and_symbols_stay)
{
    tinfer_context *other = NULL;

    cr_assert_eq(tinfer_context_create("cpu-2.12", &other, NULL), TINFER_OK);
    tinfer_context_set_default_dtype(other, TINFER_F64);
    assume("n <= 5");
    tinfer_context_copy_options(test_context(), other);
    tinfer_context_free(other);
    cr_expect_str_eq(answer_in(test_context(), "sqrt(i32[min(n,9)])"), "f64[n]");
}

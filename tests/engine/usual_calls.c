/* python/tinfer/tables/usual_calls.py reasons about sets of dtypes, to find the calls whose
 * conditions need not be weighed. What it finds must be what C's own vocabulary gives. */
#include "engine/recorded.h"

#include "rules/targets/conditions.h"
#include "types/limits.h"

#include "aten_typing.h"

enum { VARIATIONS = 120 };

static size_t accepted;

static typing_rule *whole_rule_of(const tinfer_op *row)
{
#define PAIR(quick, whole) {quick, whole},
    static typing_rule *const pairs[][2] = {EACH_QUICK_RULE(PAIR)};
    static size_t last;

    for (size_t left = sizeof pairs / sizeof *pairs; left; left--) {
        if (pairs[last][0] == row->typing)
            return pairs[last][1];
        last = (last + 1) % (sizeof pairs / sizeof *pairs);
    }
    return row->typing;
}

static void check_typing(recorded_call call)
{
    static const tinfer_op *row;
    static typing_rule *whole_rule;
    tinfer_dtype quick[MAX_PARAMETERS], whole[MAX_PARAMETERS];
    tinfer_dtype default_dtype = tinfer_context_default_dtype(call.context);
    int verdict;

    if (row != tinfer_op_in(call.context, call.op)) {
        row = tinfer_op_in(call.context, call.op);
        whole_rule = whole_rule_of(row);
    }
    if (!row->typing || row->typing(call.args, default_dtype, quick) != TYPING_ACCEPTED)
        return;
    accepted += whole_rule != row->typing;
    verdict = whole_rule(call.args, default_dtype, whole);
    if ((verdict != TYPING_ACCEPTED && verdict != TYPING_UNUSUAL) ||
        memcmp(quick, whole, row->return_count) != 0 ||
        condition_that_holds(row, call.args, default_dtype))
        cr_expect_fail("%s", text_of(call));
}

Test(usual_calls, get_the_dtypes_of_the_whole_rule_and_meet_no_condition)
{
    check_recorded_calls(check_typing, VARIATIONS);
    cr_expect_geq(accepted, 30000, "only %zu calls were usual", accepted);
}

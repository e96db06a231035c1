#include "rules/kit/dims.h"

#include "types/symbols/arithmetic.h"
#include "types/symbols/assumptions.h"

tinfer_dim compute_dim(rule_call *call, tinfer_dim_operation operation, tinfer_dim a, tinfer_dim b)
{
    tinfer_dim result;

    if (call->symbols ? !compute_symbolic(call->symbols, operation, a, b, &result)
                      : !compute_number(operation, a, b, &result)) {
        call->notes |= NOTE_OVERFLOW;
        return 1;
    }
    if (call->symbols && result == TINFER_DIM_UNKNOWN)
        call->notes |= NOTE_UNDECIDED;
    return result;
}

static verdict ask(symbol_table *symbols, dim_question question, tinfer_dim a, tinfer_dim b)
{
    switch (question) {
    case ASK_EQUAL:
        return choose_equal(symbols, a, b);
    case ASK_LESS:
        return choose_less(symbols, a, b);
    case ASK_MUST_EQUAL:
        return assume_equal(symbols, a, b);
    default:
        return assume_at_most(symbols, a, b);
    }
}

bool decide_dims(rule_call *call, dim_question question, tinfer_dim a, tinfer_dim b)
{
    verdict found;

    if (is_number(a) && is_number(b))
        return question == ASK_LESS ? a < b : question == ASK_MUST_BE_AT_MOST ? a <= b : a == b;
    found = ask(call->symbols, question, a, b);
    if (found != VERDICT_OPEN)
        return found == VERDICT_YES;
    call->notes |= NOTE_UNDECIDED;
    return question == ASK_MUST_EQUAL || question == ASK_MUST_BE_AT_MOST;
}

bool is_assumed_one(rule_call *call, tinfer_dim size)
{
    return call->symbols && judge_equal(call->symbols, size, 1) == VERDICT_YES;
}

tinfer_dim simpler_size(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return simpler_dim(call->symbols, a, b);
}

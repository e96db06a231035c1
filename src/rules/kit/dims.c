#include "rules/kit/dims.h"

#include "types/symbols/arithmetic.h"
#include "types/symbols/cases.h"
#include "types/symbols/decisions.h"
#include "types/symbols/substitution.h"

static NOINLINE tinfer_dim work_out_dim(rule_call *call, tinfer_dim_operation operation,
                                        tinfer_dim a, tinfer_dim b)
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

/* A symbolic call comes here some twenty times, mostly to multiply sizes into strides. */
tinfer_dim compute_dim(rule_call *call, tinfer_dim_operation operation, tinfer_dim a, tinfer_dim b)
{
    const tinfer_dim *known;

    if (operation == TINFER_DIM_MULTIPLY) {
        if (!(((uint64_t)a | (uint64_t)b) >> 31))
            return a * b;
        if (a == 1 && b != TINFER_DIM_UNKNOWN)
            return b;
    }
    known = call->symbols ? recalled(call->symbols, (int)operation, a, b) : NULL;
    return known && *known != TINFER_DIM_UNKNOWN ? *known : work_out_dim(call, operation, a, b);
}

static verdict ask(symbol_table *symbols, dim_question question, tinfer_dim a, tinfer_dim b)
{
    switch (question) {
    case ASK_EQUAL:
        return choose_equal(symbols, a, b);
    case ASK_LESS:
        return choose_less(symbols, a, b);
    case ASK_USUALLY_EQUAL:
        return choose_usual(symbols, (tinfer_assumption){a, b, TINFER_EQUAL});
    case ASK_USUALLY_AT_MOST:
        return choose_usual(symbols, (tinfer_assumption){a, b, TINFER_AT_MOST});
    case ASK_MUST_EQUAL:
        return impose(symbols, (tinfer_assumption){a, b, TINFER_EQUAL}, TINFER_REASON_REQUIRED);
    default:
        return impose(symbols, (tinfer_assumption){a, b, TINFER_AT_MOST}, TINFER_REASON_REQUIRED);
    }
}

static NOINLINE bool work_out_decision(rule_call *call, dim_question question, tinfer_dim a,
                                       tinfer_dim b)
{
    verdict found = ask(call->symbols, question, a, b);

    if (found != VERDICT_OPEN)
        return found == VERDICT_YES;
    call->notes |= NOTE_UNDECIDED;
    return question == ASK_MUST_EQUAL || question == ASK_MUST_BE_AT_MOST;
}

bool decide_dims(rule_call *call, dim_question question, tinfer_dim a, tinfer_dim b)
{
    bool is_less = question == ASK_LESS;
    bool is_at_most = question == ASK_MUST_BE_AT_MOST || question == ASK_USUALLY_AT_MOST;
    const tinfer_dim *known;

    if ((a >= TINFER_DIM_MIN && b >= TINFER_DIM_MIN) || (a == b && a != TINFER_DIM_UNKNOWN))
        return is_less ? a < b : is_at_most ? a <= b : a == b;
    known = is_less ? recalled(call->symbols, KNOW_RELATION + TINFER_AT_MOST, b, a)
                    : recalled(call->symbols,
                               KNOW_RELATION + (is_at_most ? TINFER_AT_MOST : TINFER_EQUAL), a, b);
    if (known && *known != VERDICT_OPEN)
        return *known == (is_less ? VERDICT_NO : VERDICT_YES);
    return work_out_decision(call, question, a, b);
}

/* Takes the first of the equations that can hold, and gives its place or -1. The call needs it only
 * if none of the others could. */
static int choose_equation(rule_call *call, const tinfer_assumption *equations, int count)
{
    symbol_table *symbols = call->symbols;
    int open_count = 0, hinted = -1;

    for (int i = count; i--;) {
        verdict known = known_verdict(symbols, equations[i]);

        open_count += known == VERDICT_OPEN;
        if (known == VERDICT_OPEN && hinted_verdict(symbols, equations[i]) == VERDICT_YES)
            hinted = i;
    }
    for (int i = 0; i < count; i++)
        if (known_verdict(symbols, equations[i]) == VERDICT_YES)
            return i;

    tinfer_reason reason = open_count == 1 ? TINFER_REASON_REQUIRED
                           : hinted < 0    ? TINFER_REASON_GUESS
                                           : TINFER_REASON_GUARD;

    for (int i = hinted < 0 ? 0 : hinted; i < count; i++) {
        verdict found = impose(symbols, equations[i], reason);

        if (found == VERDICT_OPEN)
            call->notes |= NOTE_UNDECIDED;
        if (found != VERDICT_NO)
            return i;
    }
    return -1;
}

bool must_broadcast(rule_call *call, tinfer_dim *joint, tinfer_dim size)
{
    tinfer_dim plain = simpler_size(call, *joint, size), vague = plain == size ? *joint : size;
    const tinfer_assumption cases[] = {
        {plain, vague, TINFER_EQUAL}, {vague, 1, TINFER_EQUAL}, {plain, 1, TINFER_EQUAL}};
    int chosen;

    if (is_onnx_op(call->op))
        return broadcast_each_case(call->symbols, joint, size);
    chosen = choose_equation(call, cases, 3);
    *joint = chosen == 2 ? vague : plain;
    return chosen >= 0;
}

bool stretches_to(rule_call *call, tinfer_dim size, tinfer_dim wanted)
{
    const tinfer_assumption cases[] = {{size, wanted, TINFER_EQUAL}, {size, 1, TINFER_EQUAL}};

    return provably_equal(size, wanted) || choose_equation(call, cases, 2) >= 0;
}

tinfer_status guard_number(rule_call *call, tinfer_dim dim, int64_t *number)
{
    *number = hint_of(call->symbols, dim);
    if (!is_number(*number) || !dim_equal(call, dim, *number))
        return decline(call, "it needs the value of {}, which has no hint", dim);
    return TINFER_OK;
}

tinfer_dim dim_from_contents(rule_call *call, tinfer_dim least, tinfer_dim most)
{
    if (least == most)
        return least;
    if (!call->symbols || !call->symbols->names_unknown_sizes)
        return TINFER_DIM_UNKNOWN;
    return bounded_symbol(call->symbols, least, most);
}

bool is_assumed_one(rule_call *call, tinfer_dim size)
{
    return call->symbols &&
           known_verdict(call->symbols, (tinfer_assumption){size, 1, TINFER_EQUAL}) == VERDICT_YES;
}

tinfer_dim simpler_size(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return simpler_dim(call->symbols, a, b);
}

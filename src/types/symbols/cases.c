#include "types/symbols/cases.h"

#include "types/symbols/arithmetic.h"
#include "types/symbols/bounds.h"
#include "types/symbols/deduction.h"
#include "types/symbols/simplify.h"

enum { MAX_BROADCAST = 16 };

typedef struct operands {
    int count;
    tinfer_dim sizes[MAX_BROADCAST];
} operands;

static bool is_filled(symbol_table *symbols, tinfer_dim size)
{
    return proves_at_most(symbols, 1, size);
}

/* Whether `size` may be 1 where `other` is not. */
static bool may_stretch(symbol_table *symbols, tinfer_dim size, tinfer_dim other)
{
    size_t facts = symbols->fact_count;
    bool may = judge_equal(symbols, size, 1) != VERDICT_NO &&
               assume_at_most(symbols, 1, size) != VERDICT_NO &&
               assume_at_most(symbols, size, 1) != VERDICT_NO &&
               judge_equal(symbols, simplified(symbols, other), 1) != VERDICT_YES;

    keep_facts(symbols, facts);
    return may;
}

/* Whether `size` is the result in every case in which the two broadcast. */
static bool prevails(symbol_table *symbols, tinfer_dim size, tinfer_dim other)
{
    return size == other || (is_filled(symbols, other) && proves_at_most(symbols, other, size)) ||
           judge_equal(symbols, size, other) == VERDICT_YES || !may_stretch(symbols, size, other);
}

/* Keeps the operands in order, and only those that have a say. False if there is no room. */
static bool add_operand(symbol_table *symbols, operands *joint, tinfer_dim size)
{
    int kept = 0;

    if (is_of_kind(symbols, size, BROADCAST))
        return add_operand(symbols, joint, expression_of(symbols, size)->body[0]) &&
               add_operand(symbols, joint, expression_of(symbols, size)->body[1]);
    for (int i = 0; i < joint->count; i++)
        if (prevails(symbols, joint->sizes[i], size) &&
            (simpler_dim(symbols, joint->sizes[i], size) == joint->sizes[i] ||
             !prevails(symbols, size, joint->sizes[i])))
            return true;
    for (int i = 0; i < joint->count; i++)
        if (!prevails(symbols, size, joint->sizes[i]))
            joint->sizes[kept++] = joint->sizes[i];
    if (kept == MAX_BROADCAST)
        return false;
    for (joint->count = kept + 1; kept && joint->sizes[kept - 1] > size; kept--)
        joint->sizes[kept] = joint->sizes[kept - 1];
    joint->sizes[kept] = size;
    return true;
}

tinfer_dim broadcast_of(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    operands joint = {0};
    tinfer_dim chain = 1;

    if (!add_operand(symbols, &joint, left) || !add_operand(symbols, &joint, right))
        return TINFER_DIM_UNKNOWN;
    if (joint.count == 1)
        return joint.sizes[0];
    for (int i = 0; i < joint.count; i++)
        if (is_filled(symbols, joint.sizes[i]))
            chain = computed(symbols, TINFER_DIM_GREATER, chain, joint.sizes[i]);
    for (int i = 0; i < joint.count; i++)
        if (!is_filled(symbols, joint.sizes[i]))
            chain = intern_atom(symbols, BROADCAST, chain, joint.sizes[i]);
    return chain;
}

static bool cannot_broadcast(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    return judge_equal(symbols, left, right) == VERDICT_NO &&
           judge_equal(symbols, left, 1) == VERDICT_NO &&
           judge_equal(symbols, right, 1) == VERDICT_NO;
}

/* -1 if they cannot broadcast. */
static tinfer_dim assume_broadcast(symbol_table *symbols, int question, tinfer_dim left,
                                   tinfer_dim right)
{
    bool left_stretches, right_stretches;

    (void)question;
    if (cannot_broadcast(symbols, left, right))
        return -1;
    narrow_symbols(symbols, cannot_broadcast, left, right);
    left = simplified(symbols, left);
    right = simplified(symbols, right);
    left_stretches = may_stretch(symbols, left, right);
    right_stretches = may_stretch(symbols, right, left);
    if (!left_stretches && !right_stretches)
        return assume_equal(symbols, left, right) == VERDICT_NO ? -1
                                                                : simpler_dim(symbols, left, right);
    if (left_stretches == right_stretches)
        return broadcast_of(symbols, left, right);

    tinfer_dim result = left_stretches ? right : left, other = left_stretches ? left : right;
    verdict fits = VERDICT_OPEN;

    if (judge_equal(symbols, result, other) == VERDICT_NO)
        fits = assume_equal(symbols, other, 1);
    else if (is_filled(symbols, result))
        fits = assume_at_most(symbols, other, result);
    return fits == VERDICT_NO ? -1 : result;
}

bool broadcast_each_case(symbol_table *symbols, tinfer_dim *joint, tinfer_dim size)
{
    if (*joint == 1 || size == 1 || *joint == size) {
        *joint = size == 1 ? *joint : size;
        return true;
    }
    if (is_number(*joint) && is_number(size))
        return false;
    if (is_known(symbols, *joint) && is_known(symbols, size)) {
        *joint = remembered(symbols, assume_broadcast, BROADCAST_TWO, *joint, size);
        return *joint != -1;
    }
    *joint = simpler_dim(symbols, *joint, size);
    if (judge_equal(symbols, *joint, 1) != VERDICT_NO)
        *joint = TINFER_DIM_UNKNOWN;
    return true;
}

/* Whether `left` is at most `right` wherever `filled` is not 0. */
static bool holds_if_filled(symbol_table *symbols, tinfer_dim filled, tinfer_dim left,
                            tinfer_dim right)
{
    size_t facts = symbols->fact_count;
    bool holds =
        assume_and_deduce(symbols, (tinfer_assumption){1, filled, TINFER_AT_MOST}) == VERDICT_NO ||
        proves_at_most(symbols, simplified(symbols, left), simplified(symbols, right));

    keep_facts(symbols, facts);
    return holds;
}

static tinfer_dim choose_nonzero(symbol_table *symbols, int question, tinfer_dim size,
                                 tinfer_dim otherwise)
{
    size_t facts = symbols->fact_count;
    tinfer_dim at_zero;

    (void)question;
    if (holds_if_filled(symbols, otherwise, 1, size))
        return size;
    at_zero = assume_at_most(symbols, size, 0) == VERDICT_NO ? 0 : simplified(symbols, otherwise);
    keep_facts(symbols, facts);
    otherwise = proves_at_most(symbols, 0, at_zero) ? at_zero : otherwise;
    if (holds_if_filled(symbols, size, otherwise, size))
        return computed(symbols, TINFER_DIM_GREATER, size, otherwise);
    return intern_atom(symbols, NONZERO, size, otherwise);
}

tinfer_dim nonzero_or(symbol_table *symbols, tinfer_dim size, tinfer_dim otherwise)
{
    if (is_number(size) || size == otherwise || is_filled(symbols, size))
        return size ? size : otherwise;
    if (!is_known(symbols, size) || !is_known(symbols, otherwise))
        return TINFER_DIM_UNKNOWN;
    return remembered(symbols, choose_nonzero, CHOOSE_NONZERO, size, otherwise);
}

static tinfer_dim negated(symbol_table *symbols, tinfer_dim dim)
{
    return computed(symbols, TINFER_DIM_SUBTRACT, 0, dim);
}

tinfer_dim truncated_quotient(symbol_table *symbols, tinfer_dim dividend, tinfer_dim divisor)
{
    tinfer_dim below, above;

    if (!proves_at_most(symbols, 0, divisor)) {
        if (!proves_at_most(symbols, divisor, 0))
            return TINFER_DIM_UNKNOWN;
        dividend = negated(symbols, dividend);
        divisor = negated(symbols, divisor);
    }
    below = computed(symbols, TINFER_DIM_DIVIDE, dividend, divisor);
    if (proves_at_most(symbols, 0, dividend))
        return below;
    above =
        negated(symbols, computed(symbols, TINFER_DIM_DIVIDE, negated(symbols, dividend), divisor));
    if (below == above || proves_at_most(symbols, dividend, 0))
        return above;
    /* It is written with this sum. */
    if (divisor > 1 && !proves_at_most(symbols, 0, above) &&
        is_known(symbols, computed(symbols, TINFER_DIM_ADD, dividend, divisor - 1)))
        return intern_atom(symbols, TRUNCATED, dividend, divisor);
    return computed(symbols, TINFER_DIM_GREATER, below,
                    computed(symbols, TINFER_DIM_LESSER, above, 0));
}

int64_t case_of_numbers(expression_kind kind, int64_t left, int64_t right)
{
    if (kind == BROADCAST)
        return !left || !right ? 0 : left > right ? left : right;
    return kind == NONZERO ? (left ? left : right) : left / right;
}

#include "types/symbols/decisions.h"

#include "types/symbols/arithmetic.h"
#include "types/symbols/bounds.h"
#include "types/symbols/consequences.h"
#include "types/symbols/deduction.h"
#include "types/symbols/substitution.h"

static tinfer_dim work_out_verdict(symbol_table *symbols, int question, tinfer_dim left,
                                   tinfer_dim right)
{
    tinfer_assumption asked = {left, right, (tinfer_relation)(question - KNOW_RELATION)};
    verdict found = judge_relation(symbols, asked);

    if (found != VERDICT_OPEN)
        return found;
    asked.left = substituted(symbols, left);
    asked.right = substituted(symbols, right);
    return asked.left == left && asked.right == right ? found : judge_relation(symbols, asked);
}

verdict known_verdict(symbol_table *symbols, tinfer_assumption relation)
{
    if (!is_known(symbols, relation.left) || !is_known(symbols, relation.right))
        return VERDICT_OPEN;
    return (verdict)remembered(symbols, work_out_verdict, KNOW_RELATION + (int)relation.relation,
                               relation.left, relation.right);
}

verdict hinted_verdict(symbol_table *symbols, tinfer_assumption relation)
{
    relation.left = hint_of(symbols, relation.left);
    relation.right = hint_of(symbols, relation.right);
    return is_number(relation.left) && is_number(relation.right) ? judge_relation(symbols, relation)
                                                                 : VERDICT_OPEN;
}

typedef verdict assuming(symbol_table *symbols, tinfer_assumption relation);

static verdict impose_by(symbol_table *symbols, assuming *assume, tinfer_assumption relation,
                         tinfer_reason reason)
{
    size_t before = symbols->fact_count;
    verdict found = known_verdict(symbols, relation);

    if (found != VERDICT_OPEN)
        return found;
    if (hinted_verdict(symbols, relation) == VERDICT_NO)
        return VERDICT_NO;
    symbols->reason = (int)reason;
    found = assume(symbols, relation);
    symbols->reason = TINFER_REASON_REQUIRED;
    if (found == VERDICT_YES && !draw_consequences(symbols, before))
        found = VERDICT_NO;
    if (found != VERDICT_YES)
        keep_facts(symbols, before);
    return found;
}

verdict impose(symbol_table *symbols, tinfer_assumption relation, tinfer_reason reason)
{
    return impose_by(symbols, assume_relation, relation, reason);
}

verdict impose_given(symbol_table *symbols, tinfer_assumption relation)
{
    return impose_by(symbols, assume_and_deduce, relation, TINFER_REASON_GIVEN);
}

static tinfer_assumption negation(symbol_table *symbols, tinfer_assumption relation)
{
    if (relation.relation == TINFER_AT_MOST)
        return (tinfer_assumption){computed(symbols, TINFER_DIM_ADD, relation.right, 1),
                                   relation.left, TINFER_AT_MOST};
    relation.relation = relation.relation == TINFER_EQUAL ? TINFER_NOT_EQUAL : TINFER_EQUAL;
    return relation;
}

/* Of a relation that is open. Where the chosen case turns out not to be, the other one is. */
static verdict choose(symbol_table *symbols, tinfer_assumption relation, bool holds_in_general)
{
    verdict hinted = hinted_verdict(symbols, relation);
    tinfer_reason reason = hinted == VERDICT_OPEN ? TINFER_REASON_GUESS : TINFER_REASON_GUARD;

    if (hinted == VERDICT_OPEN ? holds_in_general : hinted == VERDICT_YES)
        return impose(symbols, relation, reason);
    return opposite(impose(symbols, negation(symbols, relation), reason));
}

verdict choose_equal(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    tinfer_assumption equal = {left, right, TINFER_EQUAL};
    verdict known = known_verdict(symbols, equal);

    return known != VERDICT_OPEN ? known : choose(symbols, equal, false);
}

verdict choose_usual(symbol_table *symbols, tinfer_assumption relation)
{
    verdict known = known_verdict(symbols, relation);

    return known != VERDICT_OPEN ? known : choose(symbols, relation, true);
}

/* Whether the term that grows fastest is positive. */
static bool is_positive_for_large_sizes(const polynomial *sum)
{
    const term *fastest = sum->terms;

    for (int i = 1; i < sum->count; i++)
        if (term_degree(&sum->terms[i]) > term_degree(fastest))
            fastest = &sum->terms[i];
    return fastest->coefficient > 0;
}

verdict choose_less(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    tinfer_assumption reverse = {right, left, TINFER_AT_MOST};
    verdict known = known_verdict(symbols, reverse);
    polynomial difference;

    if (known != VERDICT_OPEN || !expand_difference(symbols, right, left, &difference))
        return opposite(known);
    return opposite(choose(symbols, reverse, !is_positive_for_large_sizes(&difference)));
}

/* A number is among the symbol's own bounds, and is only listed. */
static void list_bound(symbol_table *symbols, tinfer_dim symbol, tinfer_assumption bound)
{
    size_t before = symbols->fact_count;

    symbols->reason = TINFER_REASON_BOUND;
    record_fact(symbols, symbol, bound, ANY_INTEGER);
    symbols->reason = REASON_DERIVED;
    assume_relation(symbols, bound);
    symbols->reason = TINFER_REASON_REQUIRED;
    draw_consequences(symbols, before);
}

tinfer_dim bounded_symbol(symbol_table *symbols, tinfer_dim least, tinfer_dim most)
{
    range bounds = {dim_range(symbols, least).least, dim_range(symbols, most).most};
    tinfer_dim symbol = fresh_symbol(symbols, bounds);

    if (!expression_of(symbols, symbol))
        return symbol;
    list_bound(symbols, symbol, (tinfer_assumption){least, symbol, TINFER_AT_MOST});
    if (most != INT64_MAX)
        list_bound(symbols, symbol, (tinfer_assumption){symbol, most, TINFER_AT_MOST});
    return symbol;
}

bool set_hint(symbol_table *symbols, expression *symbol, int64_t value)
{
    range bounds = dim_range(symbols, atom_dim(symbol->number));
    tinfer_dim hint_before = symbol->hint;
    bool holds = value >= bounds.least && value <= bounds.most && (value || !symbol->is_nonzero);

    symbol->hint = value;
    /* The newest expression is part of no other. */
    for (size_t i = 0; holds && symbol->number < symbols->count && i < symbols->fact_count; i++)
        holds = hinted_verdict(symbols, symbols->facts[i].stated) != VERDICT_NO;
    if (!holds)
        symbol->hint = hint_before;
    return holds;
}

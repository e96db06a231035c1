#include "types/symbols/assumptions.h"

#include "types/symbols/bounds.h"

static bool proves_less(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    polynomial difference;

    if (is_number(left))
        return left < INT64_MAX && proves_at_most(symbols, left + 1, right);
    if (is_number(right))
        return right > TINFER_DIM_MIN && proves_at_most(symbols, left, right - 1);
    expand_difference(symbols, right, left, &difference);
    polynomial_add_number(&difference, -1);
    return proves_nonnegative(symbols, &difference);
}

verdict judge_at_most(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    return proves_at_most(symbols, left, right) ? VERDICT_YES
           : proves_less(symbols, right, left)  ? VERDICT_NO
                                                : VERDICT_OPEN;
}

/* Two dims are equal when this core has this value. */
typedef struct equation {
    polynomial core;
    int64_t value;
} equation;

/* a*b == a*c says no more than b == c, if a is not 0. */
static void cancel_positive_factors(symbol_table *symbols, polynomial *difference)
{
    term common = polynomial_common_term(difference, difference->terms[0]);

    for (int i = 0; i < term_degree(&common); i++)
        if (difference->count > 1 && dim_range(symbols, atom_dim(common.factors[i])).least > 0)
            polynomial_divide_by_term(difference, (term){1, {common.factors[i]}});
}

/* Leaves the equation of an open verdict in `open`, broken if there is none. */
static verdict prove_equal(symbol_table *symbols, tinfer_dim left, tinfer_dim right, equation *open)
{
    scaling scaled;
    range bounds;

    if (left == right && is_known(symbols, left))
        return VERDICT_YES;
    if (proves_less(symbols, left, right) || proves_less(symbols, right, left))
        return VERDICT_NO;
    if (proves_at_most(symbols, left, right) && proves_at_most(symbols, right, left))
        return VERDICT_YES;
    if (!expand_difference(symbols, left, right, &open->core))
        return VERDICT_OPEN;
    cancel_positive_factors(symbols, &open->core);
    bounds = polynomial_range(symbols, &open->core);
    if (bounds.least == bounds.most)
        return bounds.least ? VERDICT_NO : VERDICT_YES;
    scaled = reduce_to_core(&open->core);
    open->value = -scaled.constant / scaled.scale;
    return scaled.constant % scaled.scale ? VERDICT_NO : VERDICT_OPEN;
}

/* The expression that is 0 where the equation holds. */
static void expand_gap(const equation *open, polynomial *gap)
{
    polynomial_set(gap, open->core.terms, open->core.count);
    polynomial_add_number(gap, -open->value);
}

static bool is_excluded(const symbol_table *symbols, const equation *open)
{
    const expression *found;
    polynomial gap;

    if (open->core.broken || !symbols->fact_count)
        return false;
    expand_gap(open, &gap);
    found = gap.broken ? NULL : find_sum(symbols, &gap);
    return found && found->is_nonzero;
}

verdict judge_equal(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    equation open;
    verdict proved = prove_equal(symbols, left, right, &open);

    return proved == VERDICT_OPEN && is_excluded(symbols, &open) ? VERDICT_NO : proved;
}

/* Words `core RELATION value` with no minus sign, or with `reversed`, `value RELATION core`. */
static tinfer_assumption state(symbol_table *symbols, const polynomial *core,
                               tinfer_relation relation, int64_t value, bool reversed)
{
    polynomial difference, positive, negative;
    tinfer_dim sides[2];

    polynomial_set(&difference, core->terms, core->count);
    polynomial_add_number(&difference, -value);
    polynomial_split_signs(&difference, &positive, &negative);
    positive.broken = difference.broken;
    sides[0] = intern_sum(symbols, &positive);
    sides[1] = intern_sum(symbols, &negative);
    /* The older symbol reads better on the left of an equation. */
    reversed |= relation != TINFER_AT_MOST && !is_number(sides[1]);
    return (tinfer_assumption){sides[reversed], sides[!reversed], relation};
}

bool record_fact(symbol_table *symbols, tinfer_dim dim, tinfer_assumption stated, range narrowed)
{
    expression *about = expression_of(symbols, dim);
    bool is_listed = symbols->reason != REASON_DERIVED;

    if (!about || !is_known(symbols, stated.left) || !is_known(symbols, stated.right) ||
        !grow_array(symbols, &symbols->facts, sizeof(fact), symbols->fact_count,
                    &symbols->fact_capacity) ||
        (is_listed && !grow_array(symbols, &symbols->listed, sizeof(size_t), symbols->listed_count,
                                  &symbols->listed_capacity)))
        return false;
    if (is_listed)
        symbols->listed[symbols->listed_count++] = symbols->fact_count;
    symbols->facts[symbols->fact_count++] = (fact){.stated = stated,
                                                   .reason = symbols->reason,
                                                   .about = about,
                                                   .assumed_before = about->assumed,
                                                   .was_nonzero = about->is_nonzero,
                                                   .generation_before = symbols->generation};
    if (narrowed.least > about->assumed.least)
        about->assumed.least = narrowed.least;
    if (narrowed.most < about->assumed.most)
        about->assumed.most = narrowed.most;
    symbols->generation = ++symbols->generation_count;
    return true;
}

static bool assume_nonnegative(symbol_table *symbols, polynomial *sum);

/* That dim >= bound, or with `upper` that dim <= bound. */
static bool assume_bound(symbol_table *symbols, tinfer_dim dim, int64_t bound, bool upper)
{
    polynomial difference;

    return is_number(bound) &&
           expand_difference(symbols, upper ? bound : dim, upper ? dim : bound, &difference) &&
           assume_nonnegative(symbols, &difference);
}

/* A bound on h//2 or on min(a,b) is worth more, and reads better, as one on h, or on a and b. */
static bool bound_core(symbol_table *symbols, const polynomial *core, int64_t bound, bool upper)
{
    atom lone = polynomial_lone_atom(core);
    const expression *whole = lone ? atom_expression(symbols, lone) : NULL;
    int64_t scaled;

    if (whole && whole->kind == QUOTIENT && whole->body[1] > 0 && bound < INT64_MAX &&
        !__builtin_mul_overflow(bound + upper, whole->body[1], &scaled) && is_number(scaled))
        return assume_bound(symbols, whole->body[0], scaled - upper, upper);
    if (whole && whole->kind == (upper ? MAXIMUM : MINIMUM))
        return assume_bound(symbols, whole->body[0], bound, upper) &&
               assume_bound(symbols, whole->body[1], bound, upper);
    for (int i = 0; whole && whole->kind == (upper ? MINIMUM : MAXIMUM) && i < 2; i++)
        if (is_number(bound) && (upper ? proves_less(symbols, bound, whole->body[i])
                                       : proves_less(symbols, whole->body[i], bound)))
            return assume_bound(symbols, whole->body[1 - i], bound, upper);

    tinfer_assumption stated = state(symbols, core, TINFER_AT_MOST, bound, !upper);

    return record_fact(symbols, intern_sum(symbols, core), stated,
                       upper ? (range){INT64_MIN, bound} : (range){bound, INT64_MAX});
}

/* The sum is spoiled. */
static bool assume_nonnegative(symbol_table *symbols, polynomial *sum)
{
    scaling scaled;

    if (proves_nonnegative(symbols, sum))
        return true;
    if (sum->broken || polynomial_is_number(sum))
        return false;
    scaled = reduce_to_core(sum);
    return scaled.scale < 0
               ? bound_core(symbols, sum, floor_quotient(scaled.constant, -scaled.scale), true)
               : bound_core(symbols, sum, -floor_quotient(scaled.constant, scaled.scale), false);
}

verdict assume_at_most(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    verdict proved = judge_at_most(symbols, left, right);
    polynomial difference;

    if (proved != VERDICT_OPEN || !expand_difference(symbols, right, left, &difference))
        return proved;
    return assume_nonnegative(symbols, &difference) ? VERDICT_YES : VERDICT_OPEN;
}

/* Which operand the highest atom, a minimum or maximum, must be for the equation to hold; or -1. */
static int operand_that_solves(symbol_table *symbols, const equation *open,
                               const expression *highest)
{
    polynomial slope, sum, operand;

    for (int i = 0; (highest->kind == MINIMUM || highest->kind == MAXIMUM) && i < 2; i++) {
        polynomial_split(&open->core, &slope, &sum);
        expand_dim(symbols, highest->body[i], &operand);
        polynomial_add_product(&sum, &slope, &operand);
        if (polynomial_is_number(&slope) && polynomial_is_number(&sum) &&
            polynomial_constant(&sum) == open->value)
            return i;
    }
    return -1;
}

static expression *changed_by_last_fact(symbol_table *symbols, expression *changed)
{
    fact *last = &symbols->facts[symbols->fact_count - 1];

    last->solved = changed;
    last->equal_before = changed->equal;
    last->period_before = changed->period;
    return changed;
}

/* Where the equation just recorded is 8*(n//8) == n, keeps that n is a multiple of 8. */
static void find_period(symbol_table *symbols, const equation *open, const expression *highest)
{
    const term *terms = open->core.terms;
    expression *symbol = expression_of(symbols, highest->body[0]);
    int64_t divisor = highest->body[1], joint;

    if (symbol && symbol->kind == SYMBOL && !open->value && open->core.count == 2 &&
        terms[0].coefficient == divisor && term_degree(&terms[0]) == 1 &&
        terms[1].coefficient == -1 && term_degree(&terms[1]) == 1 &&
        terms[1].factors[0] == symbol->number &&
        !__builtin_mul_overflow(symbol->period / common_divisor(symbol->period, divisor), divisor,
                                &joint))
        changed_by_last_fact(symbols, symbol)->period = joint;
}

/* Where the equation just recorded gives its highest atom in plainer terms, keeps those. */
static void solve(symbol_table *symbols, const equation *open, expression *highest)
{
    tinfer_dim value;
    polynomial slope, rest;

    polynomial_split(&open->core, &slope, &rest);
    if (!polynomial_is_number(&slope) || polynomial_constant(&slope) != 1 ||
        highest->equal != TINFER_DIM_UNKNOWN || (highest->kind == SYMBOL && !highest->is_fresh))
        return;
    polynomial_negate(&rest);
    polynomial_add_number(&rest, open->value);
    value = intern_sum(symbols, &rest);
    if (!is_known(symbols, value) || (!highest->is_fresh && !is_number(value) &&
                                      expression_of(symbols, value)->weight > highest->weight))
        return;
    changed_by_last_fact(symbols, highest)->equal = value;
}

verdict assume_equal(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    equation open;
    verdict proved = prove_equal(symbols, left, right, &open);
    expression *highest;
    int winner;

    if (proved != VERDICT_OPEN || open.core.broken)
        return proved;
    if (is_excluded(symbols, &open))
        return VERDICT_NO;
    highest = atom_expression(symbols, open.core.terms->factors[0]);
    winner = operand_that_solves(symbols, &open, highest);
    if (winner >= 0) {
        int low = highest->kind == MINIMUM ? winner : 1 - winner;

        return assume_at_most(symbols, highest->body[low], highest->body[1 - low]);
    }

    tinfer_assumption stated = state(symbols, &open.core, TINFER_EQUAL, open.value, false);

    if (!record_fact(symbols, intern_sum(symbols, &open.core), stated,
                     (range){open.value, open.value}))
        return VERDICT_OPEN;
    if (highest->kind == QUOTIENT)
        find_period(symbols, &open, highest);
    solve(symbols, &open, highest);
    return VERDICT_YES;
}

/* At an end of its range, a value is ruled out by narrowing that. */
static bool exclude(symbol_table *symbols, const equation *open)
{
    tinfer_assumption stated = state(symbols, &open->core, TINFER_NOT_EQUAL, open->value, false);
    range bounds = polynomial_range(symbols, &open->core);
    polynomial gap;

    if (bounds.least == open->value || bounds.most == open->value)
        return record_fact(symbols, intern_sum(symbols, &open->core), stated,
                           bounds.least == open->value ? (range){open->value + 1, INT64_MAX}
                                                       : (range){INT64_MIN, open->value - 1});
    expand_gap(open, &gap);
    if (!record_fact(symbols, intern_sum(symbols, &gap), stated, ANY_INTEGER))
        return false;
    symbols->facts[symbols->fact_count - 1].about->is_nonzero = true;
    return true;
}

verdict assume_unequal(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    equation open;
    verdict equal = prove_equal(symbols, left, right, &open);

    if (equal != VERDICT_OPEN || open.core.broken)
        return opposite(equal);
    return is_excluded(symbols, &open) || exclude(symbols, &open) ? VERDICT_YES : VERDICT_OPEN;
}

verdict judge_relation(symbol_table *symbols, tinfer_assumption relation)
{
    if (relation.relation == TINFER_AT_MOST)
        return judge_at_most(symbols, relation.left, relation.right);

    verdict equal = judge_equal(symbols, relation.left, relation.right);

    return relation.relation == TINFER_EQUAL ? equal : opposite(equal);
}

verdict assume_relation(symbol_table *symbols, tinfer_assumption relation)
{
    if (relation.relation == TINFER_AT_MOST)
        return assume_at_most(symbols, relation.left, relation.right);
    return relation.relation == TINFER_EQUAL
               ? assume_equal(symbols, relation.left, relation.right)
               : assume_unequal(symbols, relation.left, relation.right);
}

static void undo_fact(symbol_table *symbols, const fact *last)
{
    last->about->assumed = last->assumed_before;
    last->about->is_nonzero = last->was_nonzero;
    if (last->solved) {
        last->solved->equal = last->equal_before;
        last->solved->period = last->period_before;
    }
    if (last->eliminated)
        last->eliminated->solution = TINFER_DIM_UNKNOWN;
    symbols->listed_count -= last->reason != REASON_DERIVED;
    symbols->generation = last->generation_before;
}

void keep_facts(symbol_table *symbols, size_t count)
{
    while (symbols->fact_count > count)
        undo_fact(symbols, &symbols->facts[--symbols->fact_count]);
    while (symbols->use_count && symbols->uses[symbols->use_count - 1].fact >= count) {
        const use *last = &symbols->uses[--symbols->use_count];

        last->symbol->last_use = last->use_before;
        last->symbol->use_count--;
        last->within->is_watched = false;
    }
}

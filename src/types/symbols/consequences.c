/* The facts are their own queue: each is looked at once, and what it shows is added after it. */
#include "types/symbols/consequences.h"

#include "types/symbols/assumptions.h"
#include "types/symbols/bounds.h"
#include "types/symbols/substitution.h"

/* Bounds can raise each other for ever, as those of a < b, b < c and c < a do. */
enum { MOST_VISITS = 256, MOST_SYMBOLS = 32 };

/* A bound from here on is an echo of LARGEST_SYMBOL, and tells nothing. */
static bool is_telling(int64_t bound)
{
    return bound > -(INT64_C(1) << 48) && bound < INT64_C(1) << 48;
}

static bool assume_within(symbol_table *symbols, tinfer_dim dim, range bounds)
{
    if (bounds.least == bounds.most && is_telling(bounds.least))
        return assume_equal(symbols, dim, bounds.least) != VERDICT_NO;
    return (!is_telling(bounds.least) ||
            assume_at_most(symbols, bounds.least, dim) != VERDICT_NO) &&
           (!is_telling(bounds.most) || assume_at_most(symbols, dim, bounds.most) != VERDICT_NO);
}

/* The range of x, from those of x*positive and of `positive`. */
static range range_of_factor(range product, range positive)
{
    range factor = ANY_INTEGER;

    if (is_telling(product.least))
        factor.least =
            -floor_quotient(-product.least, product.least > 0 ? positive.most : positive.least);
    if (is_telling(product.most))
        factor.most =
            floor_quotient(product.most, product.most >= 0 ? positive.least : positive.most);
    return factor;
}

static int64_t bound_difference(int64_t left, int64_t right, int64_t none)
{
    return is_telling(left) && is_telling(right) ? left - right : none;
}

/* A term is what the sum leaves when the other terms are taken from it. */
static bool bound_term(symbol_table *symbols, const expression *sum, term single)
{
    bool is_negative = single.coefficient < 0;
    polynomial others, cofactor;
    range rest, product;

    polynomial_set(&others, terms_of(sum), sum->term_count);
    single.coefficient = -single.coefficient;
    polynomial_add_term(&others, single);
    rest = polynomial_range(symbols, &others);
    product = is_negative ? (range){bound_difference(rest.least, sum->assumed.most, INT64_MIN),
                                    bound_difference(rest.most, sum->assumed.least, INT64_MAX)}
                          : (range){bound_difference(sum->assumed.least, rest.most, INT64_MIN),
                                    bound_difference(sum->assumed.most, rest.least, INT64_MAX)};
    for (int i = 0; i < term_degree(&single); i++) {
        polynomial_set(&cofactor, &single, 1);
        polynomial_divide_by_term(&cofactor, (term){is_negative ? 1 : -1, {single.factors[i]}});
        rest = polynomial_range(symbols, &cofactor);
        if (rest.least > 0 && rest.least <= rest.most &&
            !assume_within(symbols, atom_dim(single.factors[i]), range_of_factor(product, rest)))
            return false;
    }
    return true;
}

/* The least dividend with this quotient. */
static int64_t first_dividend(int64_t quotient, int64_t divisor, int64_t none)
{
    int64_t dividend;

    return is_telling(quotient) && !__builtin_mul_overflow(quotient, divisor, &dividend) &&
                   is_telling(dividend)
               ? dividend
               : none;
}

static bool bound_parts(symbol_table *symbols, const expression *whole)
{
    range bounds = whole->assumed;

    if (whole->kind == QUOTIENT && whole->body[1] > 0 && bounds.least == bounds.most)
        return assume_within(
            symbols, whole->body[0],
            (range){first_dividend(bounds.least, whole->body[1], INT64_MIN),
                    first_dividend(bounds.most + 1, whole->body[1], INT64_MAX) - 1});
    if (whole->kind == MINIMUM || whole->kind == MAXIMUM) {
        bounds = whole->kind == MINIMUM ? (range){bounds.least, INT64_MAX}
                                        : (range){INT64_MIN, bounds.most};
        return assume_within(symbols, whole->body[0], bounds) &&
               assume_within(symbols, whole->body[1], bounds);
    }
    for (int i = 0; whole->kind == SUM && i < whole->term_count; i++)
        if (!bound_term(symbols, whole, terms_of(whole)[i]))
            return false;
    return true;
}

static bool keep_from_zero(symbol_table *symbols, tinfer_dim dim, range bounds)
{
    if (bounds.least == 0)
        return assume_at_most(symbols, 1, dim) != VERDICT_NO;
    if (bounds.most == 0)
        return assume_at_most(symbols, dim, -1) != VERDICT_NO;
    return assume_unequal(symbols, dim, 0) != VERDICT_NO;
}

/* What is known of an expression holds for what now stands for it, and bounds its parts. */
static bool visit(symbol_table *symbols, const expression *about)
{
    tinfer_dim dim = atom_dim(about->number), plain = substituted(symbols, dim);
    range bounds = dim_range(symbols, dim);

    if (bounds.least > bounds.most)
        return false;
    if (about->is_nonzero && !keep_from_zero(symbols, plain, bounds))
        return false;
    if (plain != dim &&
        !assume_within(symbols, plain, about->kind == SYMBOL ? bounds : about->assumed))
        return false;
    return (!is_telling(about->assumed.least) && !is_telling(about->assumed.most)) ||
           bound_parts(symbols, about);
}

/* The expression has changed, and if it is a symbol, so has each that it occurs in. */
static bool visit_with_uses(symbol_table *symbols, const expression *changed, int *visits_left)
{
    --*visits_left;
    if (!visit(symbols, changed))
        return false;
    for (uint32_t i = changed->last_use; i && --*visits_left > 0;
         i = symbols->uses[i - 1].use_before)
        if (!visit(symbols, symbols->uses[i - 1].within))
            return false;
    return true;
}

static void watch(symbol_table *symbols, size_t index)
{
    expression *within = symbols->facts[index].about;
    tinfer_dim found[MOST_SYMBOLS];

    if (within->is_watched || within->kind == SYMBOL)
        return;
    for (size_t i = gather_symbols(symbols, atom_dim(within->number), found, 0, MOST_SYMBOLS);
         i-- && grow_array(symbols, &symbols->uses, sizeof(use), symbols->use_count,
                           &symbols->use_capacity);) {
        expression *symbol = expression_of(symbols, found[i]);

        symbols->uses[symbols->use_count++] = (use){symbol, within, index, symbol->last_use};
        symbol->last_use = (uint32_t)symbols->use_count;
        symbol->use_count++;
        within->is_watched = true;
    }
}

static bool occurs_in(const symbol_table *symbols, tinfer_dim symbol, tinfer_dim dim)
{
    tinfer_dim found[MOST_SYMBOLS];
    size_t count = gather_symbols(symbols, dim, found, 0, MOST_SYMBOLS);

    for (size_t i = 0; i < count; i++)
        if (found[i] == symbol)
            return true;
    return count == MOST_SYMBOLS;
}

/* What the equation gives for the symbol of this term, or unknown. */
static tinfer_dim solution_for(symbol_table *symbols, const expression *sum, const term *single)
{
    tinfer_dim symbol = atom_dim(single->factors[0]), solution;
    polynomial rest;

    if (term_degree(single) != 1 || (single->coefficient != 1 && single->coefficient != -1) ||
        !is_of_kind(symbols, symbol, SYMBOL) ||
        expression_of(symbols, symbol)->solution != TINFER_DIM_UNKNOWN)
        return TINFER_DIM_UNKNOWN;
    polynomial_set(&rest, terms_of(sum), sum->term_count);
    polynomial_add_term(&rest, (term){-single->coefficient, {single->factors[0]}});
    polynomial_add_number(&rest, -sum->assumed.least);
    if (single->coefficient == 1)
        polynomial_negate(&rest);
    solution = intern_sum(symbols, &rest);
    return occurs_in(symbols, symbol, solution) ? TINFER_DIM_UNKNOWN : solution;
}

/* Solves the fact, if it is an equation, for the symbol with the fewest uses: that keeps the chains
 * of solutions short. */
static void eliminate(symbol_table *symbols, size_t index)
{
    const expression *sum = symbols->facts[index].about;
    tinfer_dim dim = atom_dim(sum->number), best_solution = TINFER_DIM_UNKNOWN;
    expression *best = NULL;

    if (sum->kind != SUM || sum->assumed.least != sum->assumed.most ||
        substituted(symbols, dim) != dim)
        return;
    for (const term *single = terms_of(sum); single < terms_of(sum) + sum->term_count; single++) {
        tinfer_dim solution = solution_for(symbols, sum, single);
        expression *symbol = expression_of(symbols, atom_dim(single->factors[0]));

        if (solution != TINFER_DIM_UNKNOWN && (!best || symbol->use_count < best->use_count)) {
            best = symbol;
            best_solution = solution;
        }
    }
    if (!best ||
        !record_fact(symbols, atom_dim(best->number),
                     (tinfer_assumption){atom_dim(best->number), best_solution, TINFER_EQUAL},
                     ANY_INTEGER))
        return;
    symbols->facts[symbols->fact_count - 1].eliminated = best;
    best->solution = best_solution;
}

bool draw_consequences(symbol_table *symbols, size_t first)
{
    int reason = symbols->reason, visits_left = MOST_VISITS;
    bool holds = true;

    symbols->reason = REASON_DERIVED;
    for (size_t i = first; holds && i < symbols->fact_count && visits_left > 0; i++) {
        watch(symbols, i);
        holds = visit_with_uses(symbols, symbols->facts[i].about, &visits_left);
        if (holds)
            eliminate(symbols, i);
    }
    symbols->reason = reason;
    return holds;
}

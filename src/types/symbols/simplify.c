#include "types/symbols/simplify.h"

#include "types/symbols/arithmetic.h"
#include "types/symbols/bounds.h"
#include "types/symbols/cases.h"

/* Whether the atom is min(size,1), for a size that is not negative. */
static bool tells_if_filled(symbol_table *symbols, atom number)
{
    const expression *whole = atom_expression(symbols, number);

    return whole->kind == MINIMUM && whole->body[1] == 1 &&
           proves_at_most(symbols, 0, whole->body[0]);
}

/* min(n,1) has no say beside n, or beside itself. */
static bool is_idle_factor(symbol_table *symbols, const term *single, int index)
{
    atom number = single->factors[index];

    for (int i = index + 1; tells_if_filled(symbols, number) && i < term_degree(single); i++)
        if (single->factors[i] == number ||
            atom_dim(single->factors[i]) == atom_expression(symbols, number)->body[0])
            return true;
    return false;
}

static bool is_multiple(const symbol_table *symbols, tinfer_dim dim, tinfer_dim divisor)
{
    return divisor > 0 && is_of_kind(symbols, dim, SYMBOL) &&
           expression_of(symbols, dim)->period % divisor == 0;
}

/* 8*(n//8) is n, where that is a multiple of 8. Replaces one such factor. */
static bool undo_division(const symbol_table *symbols, term *single)
{
    for (int i = 0; i < term_degree(single); i++) {
        const expression *quotient = atom_expression(symbols, single->factors[i]);
        atom dividend;

        if (quotient->kind != QUOTIENT ||
            !is_multiple(symbols, quotient->body[0], quotient->body[1]) ||
            single->coefficient % quotient->body[1])
            continue;
        single->coefficient /= quotient->body[1];
        dividend = expression_of(symbols, quotient->body[0])->number;
        for (; i + 1 < MAX_FACTORS && single->factors[i + 1] > dividend; i++)
            single->factors[i] = single->factors[i + 1];
        single->factors[i] = dividend;
        return true;
    }
    return false;
}

static void drop_idle_factors(symbol_table *symbols, term *single)
{
    const term whole = *single;

    *single = (term){.coefficient = whole.coefficient};
    for (int i = 0, kept = 0; i < term_degree(&whole); i++)
        if (!is_idle_factor(symbols, &whole, i))
            single->factors[kept++] = whole.factors[i];
}

/* (max(h//2,1)+1)//2 is max((h+2)//4,1), so a chain of windows keeps one quotient. For a multiple
 * of 8, (h+7)//8 is h//8. */
static tinfer_dim simplify_quotient(symbol_table *symbols, tinfer_dim dividend, tinfer_dim divisor)
{
    const expression *lone = NULL;
    tinfer_dim ends[2];
    polynomial sum;
    int64_t constant;

    expand_dim(symbols, dividend, &sum);
    constant = polynomial_take_constant(&sum);
    if (divisor > 0 && is_number(constant) && polynomial_lone_atom(&sum))
        lone = atom_expression(symbols, polynomial_lone_atom(&sum));
    if (lone && is_multiple(symbols, atom_dim(lone->number), divisor))
        dividend =
            computed(symbols, TINFER_DIM_SUBTRACT, dividend, floor_remainder(constant, divisor));
    if (!lone || (lone->kind != MINIMUM && lone->kind != MAXIMUM) || !is_number(lone->body[1]))
        return computed(symbols, TINFER_DIM_DIVIDE, dividend, divisor);
    for (int i = 0; i < 2; i++)
        ends[i] = simplify_quotient(
            symbols, computed(symbols, TINFER_DIM_ADD, lone->body[i], constant), divisor);
    return computed(symbols, lone->kind == MINIMUM ? TINFER_DIM_LESSER : TINFER_DIM_GREATER,
                    ends[0], ends[1]);
}

/* Another way to write an atom, which may cancel with the terms beside it; or unknown. max(a,b) is
 * a+b-min(a,b), and a//8 is a//4-(a+4)//8. */
static tinfer_dim other_form(symbol_table *symbols, const expression *whole)
{
    tinfer_dim left = whole->body[0], right = whole->body[1];

    if (whole->kind == MINIMUM || whole->kind == MAXIMUM)
        return computed(
            symbols, TINFER_DIM_SUBTRACT, computed(symbols, TINFER_DIM_ADD, left, right),
            computed(symbols, whole->kind == MINIMUM ? TINFER_DIM_GREATER : TINFER_DIM_LESSER, left,
                     right));
    if (whole->kind != QUOTIENT || right < 0 || right % 2)
        return TINFER_DIM_UNKNOWN;
    return computed(
        symbols, TINFER_DIM_SUBTRACT, computed(symbols, TINFER_DIM_DIVIDE, left, right / 2),
        simplify_quotient(symbols, computed(symbols, TINFER_DIM_ADD, left, right / 2), right));
}

/* Takes the other form of each lone atom of `terms` where that makes their sum simpler. */
static tinfer_dim in_plainest_forms(symbol_table *symbols, const polynomial *terms)
{
    tinfer_dim sum = intern_sum(symbols, terms);

    for (const term *single = terms->terms; single < terms->terms + terms->count; single++) {
        const expression *whole =
            term_degree(single) == 1 ? atom_expression(symbols, single->factors[0]) : NULL;
        tinfer_dim change;

        if (!whole || whole->kind == SYMBOL || terms->broken)
            continue;
        change = computed(symbols, TINFER_DIM_SUBTRACT, other_form(symbols, whole),
                          atom_dim(whole->number));
        change = computed(symbols, TINFER_DIM_MULTIPLY, change, single->coefficient);
        sum = simpler_dim(symbols, sum, computed(symbols, TINFER_DIM_ADD, sum, change));
    }
    return sum;
}

static tinfer_dim simplify_sum(symbol_table *symbols, const expression *whole)
{
    polynomial sum, product, factor, next;
    range bounds;

    polynomial_set_number(&sum, 0);
    for (const term *single = terms_of(whole); single < terms_of(whole) + whole->term_count;
         single++) {
        polynomial_set_number(&product, single->coefficient);
        for (int i = 0; i < term_degree(single); i++) {
            expand_dim(symbols, simplified(symbols, atom_dim(single->factors[i])), &factor);
            polynomial_set_number(&next, 0);
            polynomial_add_product(&next, &product, &factor);
            polynomial_set(&product, next.terms, next.count);
            product.broken = next.broken;
        }
        sum.broken |= product.broken;
        for (term *made = product.terms; made < product.terms + product.count; made++) {
            drop_idle_factors(symbols, made);
            while (undo_division(symbols, made))
                continue;
            polynomial_add_term(&sum, *made);
        }
    }
    bounds = polynomial_range(symbols, &sum);
    if (bounds.least == bounds.most && is_number(bounds.least))
        return bounds.least;
    return in_plainest_forms(symbols, &sum);
}

/* Its text repeats the dividend. The sum of its positive and negative parts may be shorter. */
static tinfer_dim simplify_truncated(symbol_table *symbols, tinfer_dim dividend, tinfer_dim divisor)
{
    tinfer_dim whole = truncated_quotient(symbols, dividend, divisor), below, above, parts;

    if (!is_of_kind(symbols, whole, TRUNCATED))
        return whole;
    below = simplify_quotient(symbols, dividend, divisor);
    above = simplify_quotient(symbols, computed(symbols, TINFER_DIM_ADD, dividend, divisor - 1),
                              divisor);
    parts = computed(symbols, TINFER_DIM_ADD, computed(symbols, TINFER_DIM_GREATER, below, 0),
                     computed(symbols, TINFER_DIM_LESSER, above, 0));
    return expression_of(symbols, parts) && expression_of(symbols, parts)->written_weight <
                                                expression_of(symbols, whole)->written_weight
               ? parts
               : whole;
}

/* min(4*n,1) is min(n,1). */
static tinfer_dim simplify_minimum(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    polynomial sum;

    expand_dim(symbols, left, &sum);
    if (right == 1 && sum.count && !sum.broken && proves_at_most(symbols, 0, left))
        left = computed(symbols, TINFER_DIM_DIVIDE, left, polynomial_common_number(&sum));
    return computed(symbols, TINFER_DIM_LESSER, left, right);
}

static tinfer_dim simplify_atom(symbol_table *symbols, const expression *whole)
{
    tinfer_dim left = simplified(symbols, whole->body[0]);
    tinfer_dim right = simplified(symbols, whole->body[1]);

    switch (whole->kind) {
    case QUOTIENT:
        return simplify_quotient(symbols, left, right);
    case BROADCAST:
        return broadcast_of(symbols, left, right);
    case NONZERO:
        return nonzero_or(symbols, left, right);
    case TRUNCATED:
        return simplify_truncated(symbols, left, right);
    case MINIMUM:
        return simplify_minimum(symbols, left, right);
    default:
        return computed(symbols, TINFER_DIM_GREATER, left, right);
    }
}

static tinfer_dim work_out(symbol_table *symbols, int question, tinfer_dim dim, tinfer_dim unused)
{
    const expression *whole = expression_of(symbols, dim), *made;
    tinfer_dim result;

    (void)question;
    (void)unused;
    if (whole->equal != TINFER_DIM_UNKNOWN)
        return simplified(symbols, whole->equal);
    result = whole->kind == SUM ? simplify_sum(symbols, whole) : simplify_atom(symbols, whole);
    made = expression_of(symbols, result);
    if (made && made->equal != TINFER_DIM_UNKNOWN)
        return made->equal;
    return result == TINFER_DIM_UNKNOWN ? dim : result;
}

tinfer_dim simplified(symbol_table *symbols, tinfer_dim dim)
{
    expression *whole = expression_of(symbols, dim);
    range bounds;

    if (!whole)
        return dim;
    bounds = dim_range(symbols, dim);
    if (bounds.least == bounds.most && is_number(bounds.least))
        return bounds.least;
    if (whole->kind == SYMBOL && whole->equal == TINFER_DIM_UNKNOWN)
        return dim;
    /* An equation may lead from a part back to the whole. */
    if (whole->is_being_simplified)
        return dim;
    whole->is_being_simplified = true;
    dim = remembered(symbols, work_out, SIMPLIFY, dim, 0);
    whole->is_being_simplified = false;
    return dim;
}

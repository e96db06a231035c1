#include "types/symbols/substitution.h"

#include "types/symbols/arithmetic.h"
#include "types/symbols/bounds.h"
#include "types/symbols/cases.h"

/* A longer chain of solutions is followed no further. */
enum { MAX_SUBSTITUTION_DEPTH = 64 };

typedef tinfer_dim replacement(symbol_table *symbols, tinfer_dim dim);

static tinfer_dim rebuilt_sum(symbol_table *symbols, const expression *whole, replacement *replace)
{
    tinfer_dim sum = 0;

    for (const term *next = terms_of(whole); next < terms_of(whole) + whole->term_count; next++) {
        tinfer_dim product = is_number(next->coefficient) ? next->coefficient : TINFER_DIM_UNKNOWN;

        for (int i = 0; i < MAX_FACTORS && next->factors[i]; i++)
            product = computed(symbols, TINFER_DIM_MULTIPLY, product,
                               replace(symbols, atom_dim(next->factors[i])));
        sum = computed(symbols, TINFER_DIM_ADD, sum, product);
    }
    return sum;
}

/* Of any expression but a symbol, with each of its parts replaced. It may be unknown. */
static tinfer_dim rebuilt(symbol_table *symbols, const expression *whole, replacement *replace)
{
    if (whole->kind == SUM)
        return rebuilt_sum(symbols, whole, replace);

    tinfer_dim left = replace(symbols, whole->body[0]), right = replace(symbols, whole->body[1]);

    if (whole->kind <= MAXIMUM)
        return computed(symbols, operation_of(whole), left, right);
    return is_number(left) && is_number(right)
               ? case_of_numbers((expression_kind)whole->kind, left, right)
               : TINFER_DIM_UNKNOWN;
}

static tinfer_dim only_value(symbol_table *symbols, tinfer_dim dim)
{
    range bounds = dim_range(symbols, dim);

    return bounds.least == bounds.most && is_number(bounds.least) ? bounds.least
                                                                  : TINFER_DIM_UNKNOWN;
}

static tinfer_dim substitute(symbol_table *symbols, int question, tinfer_dim dim, tinfer_dim unused)
{
    const expression *whole = expression_of(symbols, dim);
    tinfer_dim result;

    (void)question;
    (void)unused;
    symbols->depth++;
    if (whole->kind != SYMBOL)
        result = rebuilt(symbols, whole, substituted);
    else if (!is_number(result = only_value(symbols, dim)))
        result = substituted(symbols, whole->solution);
    symbols->depth--;
    return result == TINFER_DIM_UNKNOWN ? dim : result;
}

tinfer_dim substituted(symbol_table *symbols, tinfer_dim dim)
{
    if (!expression_of(symbols, dim) || !symbols->fact_count ||
        symbols->depth == MAX_SUBSTITUTION_DEPTH)
        return dim;
    return remembered(symbols, substitute, SUBSTITUTE, dim, 0);
}

tinfer_dim hint_of(symbol_table *symbols, tinfer_dim dim)
{
    const expression *whole = expression_of(symbols, dim);
    tinfer_dim hint;

    if (!whole)
        return is_number(dim) ? dim : TINFER_DIM_UNKNOWN;
    hint = whole->kind == SYMBOL ? whole->hint : rebuilt(symbols, whole, hint_of);
    return is_number(hint) ? hint : only_value(symbols, dim);
}

/* Polynomials with integer coefficients, worked on in place. Their variables are atoms: symbols,
 * quotients, minima and maxima, known here only by number. */
#ifndef TINFER_TYPES_SYMBOLS_POLYNOMIAL_H
#define TINFER_TYPES_SYMBOLS_POLYNOMIAL_H

#include "types/limits.h"
#include "types/symbols/integers.h"

/* From 1. An atom's number is higher than those of the atoms in its operands. */
typedef uint32_t atom;

typedef struct term {
    int64_t coefficient;
    atom factors[MAX_FACTORS]; /* highest first, then zeros */
} term;

/* One that has passed a limit or overflowed is broken, and so is all that is computed from it. */
typedef struct polynomial {
    bool broken;
    int count;
    term terms[MAX_TERMS]; /* by their factors, highest first, and so the constant last */
} polynomial;

void polynomial_set(polynomial *sum, const term *terms, int count);
void polynomial_set_number(polynomial *sum, int64_t number);
void polynomial_add_term(polynomial *sum, term added);
void polynomial_add_number(polynomial *sum, int64_t number);

/* In these two, `sum` is none of the operands. */
void polynomial_add_scaled(polynomial *sum, const polynomial *added, int64_t scale);
void polynomial_add_product(polynomial *sum, const polynomial *left, const polynomial *right);

void polynomial_negate(polynomial *sum);

static inline bool is_constant_term(const term *single)
{
    return !single->factors[0];
}

static inline bool polynomial_is_number(const polynomial *sum)
{
    return !sum->broken && (!sum->count || is_constant_term(sum->terms));
}

/* 0 unless the polynomial is just one atom. */
atom polynomial_lone_atom(const polynomial *sum);

int64_t polynomial_constant(const polynomial *sum);

/* Removes the constant, and gives it. */
int64_t polynomial_take_constant(polynomial *sum);

int term_degree(const term *single);

/* False, with `quotient` spoiled, unless both the coefficient and the factors divide. */
bool term_divide(const term *dividend, const term *divisor, term *quotient);

/* The greatest term that divides both `common` and every term. Start from a term of `sum`. */
term polynomial_common_term(const polynomial *sum, term common);

/* The greatest common divisor of the coefficients; 0 for no terms. */
int64_t polynomial_common_number(const polynomial *sum);

/* By something that divides every term. */
void polynomial_divide_by_term(polynomial *sum, term divisor);

/* Long division: adds to `quotient` what goes, and leaves the rest in `sum`. */
void polynomial_divide(polynomial *sum, const polynomial *divisor, polynomial *quotient);

/* sum = slope * (the highest atom) + rest. `sum` is not a number. */
void polynomial_split(const polynomial *sum, polynomial *slope, polynomial *rest);

/* sum = positive - negative, both with positive coefficients. */
void polynomial_split_signs(const polynomial *sum, polynomial *positive, polynomial *negative);

#endif

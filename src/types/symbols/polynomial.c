#include "types/symbols/polynomial.h"

#include <string.h>

void polynomial_set(polynomial *sum, const term *terms, int count)
{
    sum->broken = false;
    sum->count = count;
    for (int i = 0; i < count; i++)
        sum->terms[i] = terms[i];
}

void polynomial_set_number(polynomial *sum, int64_t number)
{
    polynomial_set(sum, NULL, 0);
    polynomial_add_number(sum, number);
}

static int compare_factors(const term *left, const term *right)
{
    for (int i = 0; i < MAX_FACTORS && (left->factors[i] || right->factors[i]); i++)
        if (left->factors[i] != right->factors[i])
            return left->factors[i] > right->factors[i] ? 1 : -1;
    return 0;
}

/* No coefficient is INT64_MIN, so that each can be negated. */
void polynomial_add_term(polynomial *sum, term added)
{
    term *place = sum->terms, *end = sum->terms + sum->count;
    int order = 1;

    if (sum->broken || !added.coefficient)
        return;
    while (place < end && (order = compare_factors(place, &added)) > 0)
        place++;
    sum->broken =
        order ? sum->count == MAX_TERMS
              : __builtin_add_overflow(place->coefficient, added.coefficient, &added.coefficient);
    sum->broken |= added.coefficient == INT64_MIN;
    if (sum->broken)
        return;
    if (!added.coefficient) {
        memmove(place, place + 1, (size_t)(end - place - 1) * sizeof *place);
        sum->count--;
        return;
    }
    if (order) {
        memmove(place + 1, place, (size_t)(end - place) * sizeof *place);
        sum->count++;
    }
    *place = added;
}

void polynomial_add_number(polynomial *sum, int64_t number)
{
    polynomial_add_term(sum, (term){.coefficient = number});
}

int term_degree(const term *single)
{
    int degree = 0;

    while (degree < MAX_FACTORS && single->factors[degree])
        degree++;
    return degree;
}

static bool multiply_terms(const term *left, const term *right, term *product)
{
    int left_degree = term_degree(left), right_degree = term_degree(right);

    *product = (term){0};
    if (left_degree + right_degree > MAX_FACTORS)
        return false;
    for (int i = 0, j = 0; i < left_degree || j < right_degree;) {
        atom *next = &product->factors[i + j];

        if (j == right_degree || (i < left_degree && left->factors[i] > right->factors[j]))
            *next = left->factors[i++];
        else
            *next = right->factors[j++];
    }
    return !__builtin_mul_overflow(left->coefficient, right->coefficient, &product->coefficient);
}

static void add_multiple(polynomial *sum, const polynomial *added, const term *multiplier)
{
    sum->broken |= added->broken;
    for (int i = 0; i < added->count && !sum->broken; i++) {
        term product;

        sum->broken = !multiply_terms(&added->terms[i], multiplier, &product);
        polynomial_add_term(sum, product);
    }
}

void polynomial_add_scaled(polynomial *sum, const polynomial *added, int64_t scale)
{
    add_multiple(sum, added, &(term){.coefficient = scale});
}

void polynomial_add_product(polynomial *sum, const polynomial *left, const polynomial *right)
{
    sum->broken |= left->broken || right->broken;
    for (int i = 0; i < right->count; i++)
        add_multiple(sum, left, &right->terms[i]);
}

void polynomial_negate(polynomial *sum)
{
    for (int i = 0; i < sum->count; i++)
        sum->terms[i].coefficient = -sum->terms[i].coefficient;
}

atom polynomial_lone_atom(const polynomial *sum)
{
    bool is_lone =
        !sum->broken && sum->count == 1 && sum->terms->coefficient == 1 && !sum->terms->factors[1];

    return is_lone ? sum->terms->factors[0] : 0;
}

int64_t polynomial_constant(const polynomial *sum)
{
    return sum->count && is_constant_term(&sum->terms[sum->count - 1])
               ? sum->terms[sum->count - 1].coefficient
               : 0;
}

int64_t polynomial_take_constant(polynomial *sum)
{
    int64_t constant = polynomial_constant(sum);

    sum->count -= constant != 0;
    return constant;
}

/* Sorts the factors of `left` into those that `right` has too, and the others. */
static void share_factors(const term *left, const term *right, term *shared, term *others)
{
    int shared_count = 0, other_count = 0;

    *shared = *others = (term){0};
    for (int i = 0, j = 0; i < MAX_FACTORS && left->factors[i]; i++) {
        while (j < MAX_FACTORS && right->factors[j] > left->factors[i])
            j++;
        if (j < MAX_FACTORS && right->factors[j] == left->factors[i])
            shared->factors[shared_count++] = right->factors[j++];
        else
            others->factors[other_count++] = left->factors[i];
    }
}

bool term_divide(const term *dividend, const term *divisor, term *quotient)
{
    term shared;

    share_factors(dividend, divisor, &shared, quotient);
    quotient->coefficient = dividend->coefficient / divisor->coefficient;
    return dividend->coefficient % divisor->coefficient == 0 && !compare_factors(&shared, divisor);
}

term polynomial_common_term(const polynomial *sum, term common)
{
    for (int i = 0; i < sum->count; i++) {
        term shared, others;

        share_factors(&common, &sum->terms[i], &shared, &others);
        shared.coefficient = common_divisor(common.coefficient, sum->terms[i].coefficient);
        common = shared;
    }
    return common;
}

int64_t polynomial_common_number(const polynomial *sum)
{
    return polynomial_common_term(sum, (term){0}).coefficient;
}

void polynomial_divide_by_term(polynomial *sum, term divisor)
{
    for (int i = 0; i < sum->count; i++) {
        term dividend = sum->terms[i];

        term_divide(&dividend, &divisor, &sum->terms[i]);
    }
}

/* Each step changes only lower terms, so it ends; and soon, as each adds a term to the quotient. */
void polynomial_divide(polynomial *sum, const polynomial *divisor, polynomial *quotient)
{
    for (int i = 0; i < sum->count && !sum->broken && !quotient->broken;) {
        term step;

        if (!term_divide(&sum->terms[i], divisor->terms, &step)) {
            i++;
            continue;
        }
        polynomial_add_term(quotient, step);
        step.coefficient = -step.coefficient;
        add_multiple(sum, divisor, &step);
    }
    sum->broken |= quotient->broken;
}

void polynomial_split(const polynomial *sum, polynomial *slope, polynomial *rest)
{
    term highest = {1, {sum->terms->factors[0]}};
    int count = 0;

    while (count < sum->count && sum->terms[count].factors[0] == highest.factors[0])
        count++;
    polynomial_set(slope, sum->terms, count);
    polynomial_divide_by_term(slope, highest);
    polynomial_set(rest, sum->terms + count, sum->count - count);
}

void polynomial_split_signs(const polynomial *sum, polynomial *positive, polynomial *negative)
{
    polynomial_set_number(positive, 0);
    polynomial_set_number(negative, 0);
    for (int i = 0; i < sum->count; i++)
        polynomial_add_term(sum->terms[i].coefficient > 0 ? positive : negative, sum->terms[i]);
    polynomial_negate(negative);
}

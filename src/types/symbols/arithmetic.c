#include "types/symbols/arithmetic.h"

#include "types/symbols/bounds.h"

static void add_dim(symbol_table *symbols, polynomial *sum, tinfer_dim added, int64_t scale)
{
    polynomial expanded;

    expand_dim(symbols, added, &expanded);
    polynomial_add_scaled(sum, &expanded, scale);
}

static const expression *lone_atom_of_kind(const symbol_table *symbols, const polynomial *sum,
                                           expression_kind kind)
{
    atom lone = polynomial_lone_atom(sum);

    return lone && atom_expression(symbols, lone)->kind == kind ? atom_expression(symbols, lone)
                                                                : NULL;
}

/* Whether 0 <= rest < divisor. */
static bool is_remainder(symbol_table *symbols, const polynomial *rest, const polynomial *divisor)
{
    polynomial room;

    polynomial_set_number(&room, -1);
    polynomial_add_scaled(&room, divisor, 1);
    polynomial_add_scaled(&room, rest, -1);
    return proves_nonnegative(symbols, &room) && proves_nonnegative(symbols, rest);
}

/* Adds sign * (rest // divisor) to `sum`, where nothing more cancels. */
static void add_plain_quotient(symbol_table *symbols, polynomial *sum, const polynomial *rest,
                               int64_t divisor, int64_t sign)
{
    range bounds = polynomial_range(symbols, rest);
    polynomial number;

    polynomial_set_number(&number, divisor);
    if (bounds.least > INT64_MIN && bounds.most < INT64_MAX &&
        floor_quotient(bounds.least, divisor) == floor_quotient(bounds.most, divisor))
        polynomial_add_number(sum, sign * floor_quotient(bounds.least, divisor));
    else if (!is_remainder(symbols, rest, &number))
        add_dim(symbols, sum, intern_atom(symbols, QUOTIENT, intern_sum(symbols, rest), divisor),
                sign);
}

/* Adds sign * (dividend // divisor) to `sum`, for a positive divisor. What stays under the quotient
 * has a positive first term, no multiple of the divisor, no divisor in common with it, and a
 * constant below it. The dividend is spoiled. */
static void add_quotient_by_number(symbol_table *symbols, polynomial *sum, polynomial *dividend,
                                   int64_t divisor, int64_t sign)
{
    int64_t constant = polynomial_take_constant(dividend), common, joint;
    polynomial number, whole;
    const expression *inner;

    polynomial_set_number(&number, divisor);
    polynomial_set_number(&whole, floor_quotient(constant, divisor));
    polynomial_divide(dividend, &number, &whole);
    polynomial_add_scaled(sum, &whole, sign);
    sum->broken |= dividend->broken;
    if (sum->broken || !dividend->count)
        return;
    common = common_divisor(polynomial_common_number(dividend), divisor);
    constant = floor_remainder(constant, divisor) / common;
    divisor /= common;
    if (dividend->terms->coefficient < 0) {
        common = -common;
        constant = divisor - 1 - constant;
        sign = -sign;
    }
    polynomial_divide_by_term(dividend, (term){.coefficient = common});
    inner = lone_atom_of_kind(symbols, dividend, QUOTIENT);
    if (inner && inner->body[1] > 0 && !__builtin_mul_overflow(inner->body[1], divisor, &joint)) {
        expand_dim(symbols, inner->body[0], dividend);
        polynomial_add_number(dividend, constant * inner->body[1]);
        add_quotient_by_number(symbols, sum, dividend, joint, sign);
        return;
    }
    polynomial_add_number(dividend, constant);
    add_plain_quotient(symbols, sum, dividend, divisor, sign);
}

/* Cancels a factor such as h+1, which multiplying out has spread over the terms of both. */
static void cancel_sum(polynomial *dividend, polynomial *divisor)
{
    term outer = polynomial_common_term(divisor, divisor->terms[0]);
    polynomial factor, rest, quotient;

    polynomial_set(&factor, divisor->terms, divisor->count);
    polynomial_divide_by_term(&factor, outer);
    polynomial_set(&rest, dividend->terms, dividend->count);
    polynomial_set_number(&quotient, 0);
    polynomial_divide(&rest, &factor, &quotient);
    if (rest.count || rest.broken)
        return;
    polynomial_set(dividend, quotient.terms, quotient.count);
    polynomial_set(divisor, &outer, 1);
}

/* The divisor is not zero. */
static tinfer_dim divide(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    polynomial dividend, divisor, rest, sum;
    term common;

    expand_dim(symbols, left, &dividend);
    expand_dim(symbols, right, &divisor);
    cancel_sum(&dividend, &divisor);
    common = polynomial_common_term(&dividend, polynomial_common_term(&divisor, divisor.terms[0]));
    if (divisor.terms->coefficient < 0)
        common.coefficient = -common.coefficient;
    polynomial_divide_by_term(&dividend, common);
    polynomial_divide_by_term(&divisor, common);
    polynomial_set_number(&sum, 0);
    if (polynomial_is_number(&divisor)) {
        add_quotient_by_number(symbols, &sum, &dividend, polynomial_constant(&divisor), 1);
        return intern_sum(symbols, &sum);
    }
    if (is_remainder(symbols, &dividend, &divisor))
        return 0;
    polynomial_set(&rest, dividend.terms, dividend.count);
    polynomial_divide(&rest, &divisor, &sum);
    if (is_remainder(symbols, &rest, &divisor))
        return intern_sum(symbols, &sum);
    /* Long division by several terms may leave more than there was. */
    if (divisor.count > 1) {
        polynomial_set(&rest, dividend.terms, dividend.count);
        polynomial_set_number(&sum, 0);
    }
    left = intern_sum(symbols, &rest);
    add_dim(symbols, &sum, intern_atom(symbols, QUOTIENT, left, intern_sum(symbols, &divisor)), 1);
    return intern_sum(symbols, &sum);
}

static bool always_wins(symbol_table *symbols, expression_kind kind, tinfer_dim one,
                        tinfer_dim other)
{
    return kind == MINIMUM ? proves_at_most(symbols, one, other)
                           : proves_at_most(symbols, other, one);
}

/* In min(min(a,b),c), b has no say if c is never above it. */
static tinfer_dim without_loser(symbol_table *symbols, expression_kind kind, tinfer_dim nested,
                                tinfer_dim rival)
{
    const expression *inner = expression_of(symbols, nested);

    for (int i = 0; inner && inner->kind == kind && i < 2; i++)
        if (always_wins(symbols, kind, rival, inner->body[i]))
            return inner->body[1 - i];
    return nested;
}

/* What the operands share is taken out, so min(a+2,b+2) and min(a,b)+2 are one expression. */
static tinfer_dim choose(symbol_table *symbols, expression_kind kind, tinfer_dim left,
                         tinfer_dim right)
{
    polynomial sum, first, second;
    tinfer_dim one, other, chosen;
    int64_t common;

    if (always_wins(symbols, kind, left, right))
        return left;
    if (always_wins(symbols, kind, right, left))
        return right;
    if (!expand_difference(symbols, left, right, &sum))
        return TINFER_DIM_UNKNOWN;
    if (sum.terms->coefficient < 0) {
        polynomial_negate(&sum);
        left = right;
    }
    common = polynomial_common_number(&sum);
    polynomial_divide_by_term(&sum, (term){.coefficient = common});
    polynomial_split_signs(&sum, &first, &second);
    one = intern_sum(symbols, &first);
    other = intern_sum(symbols, &second);
    chosen = without_loser(symbols, kind, one, other);
    chosen = chosen == one ? intern_atom(symbols, kind, one, other)
                           : choose(symbols, kind, chosen, other);
    expand_dim(symbols, left, &sum);
    polynomial_add_scaled(&sum, &first, -common);
    add_dim(symbols, &sum, chosen, common);
    return intern_sum(symbols, &sum);
}

static tinfer_dim work_out(symbol_table *symbols, int operation, tinfer_dim left, tinfer_dim right)
{
    polynomial sum, first, second;

    switch (operation) {
    case TINFER_DIM_ADD:
    case TINFER_DIM_SUBTRACT:
        expand_dim(symbols, left, &sum);
        add_dim(symbols, &sum, right, operation == TINFER_DIM_ADD ? 1 : -1);
        return intern_sum(symbols, &sum);
    case TINFER_DIM_MULTIPLY:
        polynomial_set_number(&sum, 0);
        expand_dim(symbols, left, &first);
        break;
    case TINFER_DIM_REMAINDER:
        expand_dim(symbols, divide(symbols, left, right), &first);
        polynomial_negate(&first);
        expand_dim(symbols, left, &sum);
        break;
    case TINFER_DIM_DIVIDE:
        return divide(symbols, left, right);
    default:
        return choose(symbols, operation == TINFER_DIM_LESSER ? MINIMUM : MAXIMUM, left, right);
    }
    expand_dim(symbols, right, &second);
    polynomial_add_product(&sum, &first, &second);
    return intern_sum(symbols, &sum);
}

bool compute_symbolic(symbol_table *symbols, tinfer_dim_operation operation, tinfer_dim left,
                      tinfer_dim right, tinfer_dim *result)
{
    bool multiplies = operation == TINFER_DIM_MULTIPLY;

    if (is_number(left) && is_number(right))
        return compute_number(operation, left, right, result) && is_number(*result);
    if (right == 0 && (operation == TINFER_DIM_DIVIDE || operation == TINFER_DIM_REMAINDER))
        return false;
    if (multiplies && (left == 0 || right == 0))
        *result = 0;
    else if (!is_known(symbols, left) || !is_known(symbols, right))
        *result = TINFER_DIM_UNKNOWN;
    else if (multiplies && (left == 1 || right == 1))
        *result = left == 1 ? right : left;
    else
        *result = remembered(symbols, work_out, (int)operation, left, right);
    return true;
}

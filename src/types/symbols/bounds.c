#include "types/symbols/bounds.h"

/* A proof that takes more steps is given up. */
enum { PROOF_STEPS = 96, PROOF_DEPTH = 10 };

static bool is_unbounded(int64_t bound)
{
    return bound == INT64_MIN || bound == INT64_MAX;
}

static int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* A least value past the top, or a greatest one past the bottom, is still a bound. */
static range proper(range bounds)
{
    return (range){lesser(bounds.least, INT64_MAX - 1), greater(bounds.most, INT64_MIN + 1)};
}

static int64_t add_bounds(int64_t a, int64_t b, int64_t none)
{
    int64_t sum;

    return a == none || b == none || __builtin_add_overflow(a, b, &sum) ? none : sum;
}

static int64_t multiply_bounds(int64_t a, int64_t b)
{
    int64_t product;

    if (!a || !b)
        return 0;
    if (is_unbounded(a) || is_unbounded(b) || __builtin_mul_overflow(a, b, &product))
        return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;
    return product;
}

/* The divisor is positive. */
static int64_t divide_bounds(int64_t a, int64_t b)
{
    return is_unbounded(a) ? a : floor_quotient(a, b);
}

static range over_corners(int64_t operation(int64_t, int64_t), range a, range b)
{
    int64_t first = operation(a.least, b.least), second = operation(a.least, b.most);
    int64_t third = operation(a.most, b.least), fourth = operation(a.most, b.most);

    return proper((range){lesser(lesser(first, second), lesser(third, fourth)),
                          greater(greater(first, second), greater(third, fourth))});
}

static range add_ranges(range a, range b)
{
    return proper(
        (range){add_bounds(a.least, b.least, INT64_MIN), add_bounds(a.most, b.most, INT64_MAX)});
}

static range intersect(range a, range b)
{
    return (range){greater(a.least, b.least), lesser(a.most, b.most)};
}

static range exactly(int64_t number)
{
    return proper((range){number, number});
}

static range terms_range(symbol_table *symbols, const term *terms, int count)
{
    range sum = {0, 0};

    for (const term *next = terms; next < terms + count; next++) {
        range product = exactly(next->coefficient);

        for (int i = 0; i < MAX_FACTORS && next->factors[i]; i++)
            product = over_corners(multiply_bounds, product,
                                   dim_range(symbols, atom_dim(next->factors[i])));
        sum = add_ranges(sum, product);
    }
    return sum;
}

static int64_t truncate_bound(int64_t a, int64_t b)
{
    return is_unbounded(a) ? a : a / b;
}

static range broadcast_range(range left, range right)
{
    range widest = over_corners(greater, left, right);

    return (range){left.least > 0 && right.least > 0 ? widest.least : 0,
                   left.most > 0 && right.most > 0 ? widest.most : 0};
}

static range nonzero_range(range first, range second)
{
    if (first.least > 0 || first.most < 1)
        return first.least > 0 ? first : second;
    return (range){lesser(second.least, 1), greater(first.most, second.most)};
}

static range range_from_parts(symbol_table *symbols, const expression *whole)
{
    range left, right;

    if (whole->kind == SYMBOL)
        return whole->declared;
    if (whole->kind == SUM)
        return terms_range(symbols, terms_of(whole), whole->term_count);
    left = dim_range(symbols, whole->body[0]);
    right = dim_range(symbols, whole->body[1]);
    if (whole->kind == BROADCAST)
        return broadcast_range(left, right);
    if (whole->kind == NONZERO)
        return nonzero_range(left, right);
    if (whole->kind == TRUNCATED)
        return over_corners(truncate_bound, left, right);
    if (whole->kind != QUOTIENT)
        return over_corners(whole->kind == MINIMUM ? lesser : greater, left, right);
    if (right.least < 0 || right.most < 1)
        return ANY_INTEGER;
    return over_corners(divide_bounds, left, (range){greater(right.least, 1), right.most});
}

range work_out_range(symbol_table *symbols, tinfer_dim dim)
{
    expression *found = expression_of(symbols, dim);

    if (!found)
        return is_number(dim) ? exactly(dim) : ANY_INTEGER;
    found->known = intersect(range_from_parts(symbols, found), found->assumed);
    found->generation = symbols->generation;
    return found->known;
}

scaling reduce_to_core(polynomial *sum)
{
    scaling found = {.constant = polynomial_take_constant(sum)};

    found.scale = polynomial_common_number(sum) * (sum->terms->coefficient < 0 ? -1 : 1);
    polynomial_divide_by_term(sum, (term){.coefficient = found.scale});
    return found;
}

range polynomial_range(symbol_table *symbols, const polynomial *sum)
{
    range bounds;
    polynomial core;
    scaling scaled;
    const expression *found;

    if (sum->broken)
        return ANY_INTEGER;
    bounds = terms_range(symbols, sum->terms, sum->count);
    if (!symbols->fact_count || polynomial_is_number(sum))
        return bounds;
    polynomial_set(&core, sum->terms, sum->count);
    scaled = reduce_to_core(&core);
    found = find_sum(symbols, &core);
    if (!found)
        return bounds;
    return intersect(
        bounds, add_ranges(over_corners(multiply_bounds, found->assumed, exactly(scaled.scale)),
                           exactly(scaled.constant)));
}

/* A proof takes the atoms out of a sum, the highest first: sum = slope * atom + rest. */
typedef struct proof_step {
    symbol_table *symbols;
    int *steps_left, depth;
    polynomial slope, rest;
} proof_step;

static bool prove(symbol_table *symbols, const polynomial *sum, int *steps_left, int depth);

static bool holds_at(const proof_step *step, tinfer_dim replacement)
{
    polynomial value, sum;

    expand_dim(step->symbols, replacement, &value);
    polynomial_set(&sum, step->rest.terms, step->rest.count);
    polynomial_add_product(&sum, &step->slope, &value);
    return prove(step->symbols, &sum, step->steps_left, step->depth + 1);
}

/* b * (a//b) lies in [a-b+1, a], and an integer x is not negative if b*x + b-1 is not. */
static bool holds_for_quotient(const proof_step *step, const expression *quotient, bool rising)
{
    polynomial bound, divisor, sum;

    expand_dim(step->symbols, quotient->body[0], &bound);
    expand_dim(step->symbols, quotient->body[1], &divisor);
    if (rising) {
        polynomial_add_scaled(&bound, &divisor, -1);
        polynomial_add_number(&bound, 1);
    }
    polynomial_set_number(&sum, -1);
    polynomial_add_scaled(&sum, &divisor, 1);
    polynomial_add_product(&sum, &step->slope, &bound);
    polynomial_add_product(&sum, &step->rest, &divisor);
    return prove(step->symbols, &sum, step->steps_left, step->depth + 1);
}

static bool is_one_of_its_operands(const expression *whole)
{
    return whole->kind >= MINIMUM && whole->kind <= NONZERO;
}

static bool prove(symbol_table *symbols, const polynomial *sum, int *steps_left, int depth)
{
    range bounds = polynomial_range(symbols, sum);
    proof_step step;
    const expression *highest;
    bool rising, falling = false;

    if (bounds.least >= 0 || bounds.most < 0 || sum->broken || depth > PROOF_DEPTH ||
        --*steps_left < 0)
        return bounds.least >= 0;
    step.symbols = symbols;
    step.steps_left = steps_left;
    step.depth = depth;
    highest = atom_expression(symbols, sum->terms->factors[0]);
    polynomial_split(sum, &step.slope, &step.rest);
    rising = prove(symbols, &step.slope, steps_left, depth + 1);
    if (!rising) {
        polynomial_negate(&step.slope);
        falling = prove(symbols, &step.slope, steps_left, depth + 1);
        polynomial_negate(&step.slope);
    }
    if (is_one_of_its_operands(highest)) {
        bool either_will_do =
            highest->kind == MAXIMUM ? rising : highest->kind == MINIMUM && falling;

        if (holds_at(&step, highest->body[0]) ? either_will_do || holds_at(&step, highest->body[1])
                                              : either_will_do && holds_at(&step, highest->body[1]))
            return true;
    }
    if (!rising && !falling)
        return false;
    if (highest->kind == QUOTIENT && dim_range(symbols, highest->body[1]).least >= 1 &&
        holds_for_quotient(&step, highest, rising))
        return true;
    bounds = dim_range(symbols, atom_dim(highest->number));
    return rising ? is_number(bounds.least) && holds_at(&step, bounds.least)
                  : bounds.most < LARGEST_SYMBOL && is_number(bounds.most) &&
                        holds_at(&step, bounds.most);
}

bool proves_nonnegative(symbol_table *symbols, const polynomial *sum)
{
    int steps_left = PROOF_STEPS;

    return prove(symbols, sum, &steps_left, 0);
}

static tinfer_dim work_out_at_most(symbol_table *symbols, int question, tinfer_dim left,
                                   tinfer_dim right)
{
    polynomial difference;

    (void)question;
    expand_difference(symbols, right, left, &difference);
    return proves_nonnegative(symbols, &difference);
}

bool proves_at_most(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    if (is_number(left) && is_number(right))
        return left <= right;
    if (!is_known(symbols, left) || !is_known(symbols, right))
        return false;
    /* Every expression has a value that a dim can hold. */
    if (left == right || left == TINFER_DIM_MIN || right >= -TINFER_DIM_MIN ||
        dim_range(symbols, left).most <= dim_range(symbols, right).least)
        return true;
    return remembered(symbols, work_out_at_most, PROVE_AT_MOST, left, right);
}

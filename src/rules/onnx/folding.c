#include "rules/onnx/folding.h"

#include "types/symbols/arithmetic.h"
#include "types/symbols/assumptions.h"
#include "types/symbols/bounds.h"
#include "types/symbols/cases.h"

#include <math.h>

/* Sizes are taken to be small enough for a float to hold them, and such parts of them, exactly. */
enum { FINEST_EXACT_PART = 256 };

/* The denominator is positive. */
typedef struct fraction {
    tinfer_dim numerator, denominator;
} fraction;

/* Unlike in a shape, an overflow in contents is no error. */
static tinfer_dim apply(rule_call *call, tinfer_dim_operation operation, tinfer_dim a, tinfer_dim b)
{
    return computed(call->symbols, operation, a, b);
}

static tinfer_dim minus(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return apply(call, TINFER_DIM_SUBTRACT, a, b);
}

static tinfer_dim times(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return apply(call, TINFER_DIM_MULTIPLY, a, b);
}

static tinfer_dim positive_part(rule_call *call, tinfer_dim dim)
{
    return apply(call, TINFER_DIM_GREATER, dim, 0);
}

/* 1 if left < right, else 0. */
static tinfer_dim less_indicator(rule_call *call, tinfer_dim left, tinfer_dim right)
{
    verdict reverse = judge_at_most(call->symbols, right, left);

    if (reverse != VERDICT_OPEN)
        return reverse == VERDICT_NO;
    return apply(call, TINFER_DIM_LESSER, positive_part(call, minus(call, right, left)), 1);
}

tinfer_dim counted_from_start(rule_call *call, tinfer_dim index, tinfer_dim size)
{
    return apply(call, TINFER_DIM_ADD, index, times(call, size, less_indicator(call, index, 0)));
}

static bool is_indicator(rule_call *call, tinfer_dim dim)
{
    range bounds = dim_range(call->symbols, dim);

    return bounds.least >= 0 && bounds.most <= 1;
}

static tinfer_dim difference_indicator(rule_call *call, tinfer_dim left, tinfer_dim right)
{
    verdict equal = judge_equal(call->symbols, left, right);

    if (equal != VERDICT_OPEN)
        return equal == VERDICT_NO;
    if (is_indicator(call, left) && is_indicator(call, right))
        return minus(call, apply(call, TINFER_DIM_GREATER, left, right),
                     apply(call, TINFER_DIM_LESSER, left, right));
    return apply(call, TINFER_DIM_GREATER, less_indicator(call, left, right),
                 less_indicator(call, right, left));
}

static tinfer_dim power(rule_call *call, tinfer_dim base, tinfer_dim exponent)
{
    tinfer_dim product = exponent >= 0 && exponent < 64 ? 1 : UNKNOWN;

    for (int i = 0; product != UNKNOWN && i < exponent; i++)
        product = times(call, product, base);
    return product;
}

static tinfer_dim fold_integers(rule_call *call, fold operation, tinfer_dim a, tinfer_dim b)
{
    static const tinfer_dim_operation operations[] = {
        [FOLD_ADD] = TINFER_DIM_ADD,      [FOLD_SUB] = TINFER_DIM_SUBTRACT,
        [FOLD_MUL] = TINFER_DIM_MULTIPLY, [FOLD_MOD] = TINFER_DIM_REMAINDER,
        [FOLD_MIN] = TINFER_DIM_LESSER,   [FOLD_MAX] = TINFER_DIM_GREATER};

    switch (operation) {
    case FOLD_DIV:
        return truncated_quotient(call->symbols, a, b);
    case FOLD_FMOD:
        return minus(call, a, times(call, b, truncated_quotient(call->symbols, a, b)));
    case FOLD_POW:
        return power(call, a, b);
    case FOLD_EQUAL:
        return minus(call, 1, difference_indicator(call, a, b));
    case FOLD_DIFFERENT:
        return difference_indicator(call, a, b);
    case FOLD_LESS:
        return less_indicator(call, a, b);
    case FOLD_GREATER:
        return less_indicator(call, b, a);
    case FOLD_AT_MOST:
        return minus(call, 1, less_indicator(call, b, a));
    case FOLD_AT_LEAST:
        return minus(call, 1, less_indicator(call, a, b));
    default:
        return apply(call, operations[operation], a, b);
    }
}

static double fold_reals(fold operation, double a, double b)
{
    switch (operation) {
    case FOLD_ADD:
        return a + b;
    case FOLD_SUB:
        return a - b;
    case FOLD_MUL:
        return a * b;
    case FOLD_DIV:
        return a / b;
    case FOLD_POW:
        return pow(a, b);
    case FOLD_MIN:
        return a < b || isnan(a) ? a : b;
    case FOLD_MAX:
        return a > b || isnan(a) ? a : b;
    case FOLD_EQUAL:
        return a == b;
    case FOLD_DIFFERENT:
        return a != b;
    case FOLD_LESS:
        return a < b;
    case FOLD_GREATER:
        return a > b;
    case FOLD_AT_MOST:
        return a <= b;
    case FOLD_AT_LEAST:
        return a >= b;
    default:
        return fmod(a, b);
    }
}

static fraction fraction_of(tinfer_value element)
{
    if (element.tag == TINFER_TUPLE)
        return (fraction){element.as.items[0].as.integer, element.as.items[1].as.integer};
    if (element.tag != TINFER_DOUBLE)
        return (fraction){element.as.integer, 1};
    for (int64_t parts = 1; parts <= FINEST_EXACT_PART && fabs(element.as.real) < 0x1p53;
         parts *= 2) {
        double scaled = element.as.real * (double)parts;

        if (scaled == floor(scaled))
            return (fraction){(int64_t)scaled, parts};
    }
    return (fraction){UNKNOWN, 1};
}

/* Any other has been rounded. It still has the true floor, but arithmetic on it may not. */
static bool is_exact(fraction number)
{
    return number.numerator != UNKNOWN && number.denominator > 0 &&
           number.denominator <= FINEST_EXACT_PART &&
           !(number.denominator & (number.denominator - 1));
}

static tinfer_value fraction_element(rule_call *call, fraction number)
{
    tinfer_dim whole = apply(call, TINFER_DIM_DIVIDE, number.numerator, number.denominator);
    tinfer_value *parts;

    if (whole == UNKNOWN || times(call, whole, number.denominator) == number.numerator)
        return dim_element(whole);
    if (is_number(number.numerator) && is_number(number.denominator))
        return tinfer_double((double)number.numerator / (double)number.denominator);
    parts = reserve_or_note(call, 2 * sizeof *parts);
    if (!parts)
        return UNKNOWN_ELEMENT;
    parts[0] = tinfer_symint(number.numerator);
    parts[1] = tinfer_symint(number.denominator);
    return tinfer_tuple(parts, 2);
}

/* Adding an integer to a rounded number moves it past no other integer. */
static bool can_fold(fold operation, fraction a, fraction b)
{
    if (operation == FOLD_POW)
        return a.denominator == 1 && b.denominator == 1;
    if (is_exact(a) && is_exact(b))
        return true;
    return (operation == FOLD_ADD || operation == FOLD_SUB) &&
           (a.denominator == 1 || b.denominator == 1) && a.denominator > 0 && b.denominator > 0 &&
           a.denominator * b.denominator <= FINEST_EXACT_PART;
}

/* A scale such as 0.7f is so near to 7/10 that a product which should be whole is rounded to just
 * that. Not every one is: then the product is unknown. */
static tinfer_value scale_size(rule_call *call, tinfer_dim size, double scale, tinfer_dtype dtype)
{
    double tolerance = dtype == TINFER_F32 ? 0x1p-25 : 0x1p-54;

    for (int parts = 1; parts <= FINEST_EXACT_PART && fabs(scale) < FINEST_EXACT_PART; parts++) {
        double whole = round(scale * parts);

        if (fabs(fma(scale, parts, -whole)) <= fabs(whole) * tolerance)
            return fraction_element(call, (fraction){times(call, size, (int64_t)whole), parts});
    }
    return UNKNOWN_ELEMENT;
}

static tinfer_value fold_fractions(rule_call *call, fold operation, fraction a, fraction b)
{
    tinfer_dim common, left, right;

    if (!can_fold(operation, a, b))
        return UNKNOWN_ELEMENT;
    if (operation == FOLD_MUL)
        return fraction_element(
            call, (fraction){times(call, a.numerator, b.numerator), a.denominator * b.denominator});
    common = a.denominator > b.denominator ? a.denominator : b.denominator;
    left = times(call, a.numerator, common / a.denominator);
    right = times(call, b.numerator, common / b.denominator);
    if (operation != FOLD_DIV)
        return fraction_element(call, (fraction){fold_integers(call, operation, left, right),
                                                 operation >= FOLD_EQUAL ? 1 : common});
    if (proves_at_most(call->symbols, right, -1))
        return fraction_element(call, (fraction){minus(call, 0, left), minus(call, 0, right)});
    return proves_at_most(call->symbols, 0, right) ? fraction_element(call, (fraction){left, right})
                                                   : UNKNOWN_ELEMENT;
}

static bool is_integer_element(tinfer_value element)
{
    return element.tag == TINFER_INT || element.tag == TINFER_SYMINT;
}

tinfer_value fold_two(rule_call *call, fold operation, tinfer_value left, tinfer_value right,
                      tinfer_dtype dtype)
{
    tinfer_value result;

    if (is_integer_element(left) && is_integer_element(right) && !is_floating(dtype))
        result = dim_element(fold_integers(call, operation, left.as.integer, right.as.integer));
    else if ((left.tag == TINFER_DOUBLE || left.tag == TINFER_INT) &&
             (right.tag == TINFER_DOUBLE || right.tag == TINFER_INT))
        result = tinfer_double(fold_reals(operation, scalar_real(&left), scalar_real(&right)));
    else if (operation == FOLD_MUL && left.tag == TINFER_DOUBLE)
        return fold_two(call, operation, right, left, dtype);
    else if (operation == FOLD_MUL && left.tag == TINFER_SYMINT && right.tag == TINFER_DOUBLE &&
             !is_exact(fraction_of(right)))
        result = scale_size(call, left.as.integer, right.as.real, dtype);
    else
        result = fold_fractions(call, operation, fraction_of(left), fraction_of(right));
    return cast_element(call, result, dtype);
}

static tinfer_value rounded(rule_call *call, fold operation, tinfer_value element)
{
    fraction number = fraction_of(element);

    if (element.tag == TINFER_DOUBLE)
        return tinfer_double(operation == FOLD_FLOOR  ? floor(element.as.real)
                             : operation == FOLD_CEIL ? ceil(element.as.real)
                                                      : nearbyint(element.as.real));
    if (operation == FOLD_ROUND) {
        /* A half goes up only from an odd number. */
        tinfer_dim floored = apply(call, TINFER_DIM_DIVIDE, number.numerator, number.denominator);
        tinfer_dim is_even = minus(call, 1, apply(call, TINFER_DIM_REMAINDER, floored, 2));

        if (is_integer_element(element) || !is_exact(number))
            return is_integer_element(element) ? element : UNKNOWN_ELEMENT;
        number.numerator =
            minus(call, number.numerator, minus(call, is_even, number.denominator / 2));
    }
    if (operation == FOLD_CEIL)
        number.numerator = minus(call, number.numerator, minus(call, 1, number.denominator));
    return dim_element(apply(call, TINFER_DIM_DIVIDE, number.numerator, number.denominator));
}

tinfer_value fold_one(rule_call *call, fold operation, tinfer_value element, tinfer_dtype dtype)
{
    tinfer_value zero = tinfer_int(0), one = tinfer_int(1);

    switch (operation) {
    case FOLD_NEG:
        return fold_two(call, FOLD_SUB, zero, element, dtype);
    case FOLD_ABS:
        return fold_two(call, FOLD_MAX, element, fold_one(call, FOLD_NEG, element, dtype), dtype);
    case FOLD_NOT:
        return fold_two(call, FOLD_SUB, one, element, dtype);
    case FOLD_RELU:
        return fold_two(call, FOLD_MAX, element, zero, dtype);
    case FOLD_SIGN:
        return fold_two(call, FOLD_SUB, fold_two(call, FOLD_GREATER, element, zero, dtype),
                        fold_two(call, FOLD_LESS, element, zero, dtype), dtype);
    case FOLD_SQRT:
        return fold_two(call, FOLD_POW, element, tinfer_double(0.5), dtype);
    case FOLD_RECIPROCAL:
        return fold_two(call, FOLD_DIV, one, element, dtype);
    default:
        return cast_element(call, rounded(call, operation, element), dtype);
    }
}

/* Of the narrower floats, only the small integers that they all hold are followed. */
static tinfer_value cast_to_real(tinfer_value element, tinfer_dtype dtype)
{
    bool is_wide = dtype == TINFER_F32 || dtype == TINFER_F64;
    double real = scalar_real(&element);

    if (element.tag != TINFER_DOUBLE && element.tag != TINFER_INT)
        return is_wide ? element : UNKNOWN_ELEMENT;
    if (is_wide)
        return tinfer_double(dtype == TINFER_F32 ? (float)real : real);
    return dtype_in(dtype, STANDARD_FLOATING_DTYPES) && real == floor(real) && fabs(real) <= 256
               ? tinfer_double(real)
               : UNKNOWN_ELEMENT;
}

/* What would wrap around is unknown. A symbolic size is taken to fit 32 bits. */
static tinfer_value cast_to_integer(rule_call *call, tinfer_dim dim, tinfer_dtype dtype)
{
    int64_t least;
    uint64_t most;
    range bounds;

    if (dtype == TINFER_I64 || (dtype == TINFER_I32 && !is_number(dim)))
        return dim_element(dim);
    if (tinfer_dtype_integer_range(dtype, &least, &most) != TINFER_OK)
        return UNKNOWN_ELEMENT;
    bounds = dim_range(call->symbols, dim);
    return bounds.least >= least && (bounds.most < 0 || (uint64_t)bounds.most <= most)
               ? dim_element(dim)
               : UNKNOWN_ELEMENT;
}

tinfer_value cast_element(rule_call *call, tinfer_value element, tinfer_dtype dtype)
{
    fraction number = fraction_of(element);

    if (is_floating(dtype))
        return cast_to_real(element, dtype);
    if (dtype == TINFER_B8)
        return dim_element(element.tag == TINFER_DOUBLE
                               ? element.as.real != 0
                               : difference_indicator(call, number.numerator, 0));
    if (element.tag == TINFER_DOUBLE)
        number.numerator = fabs(element.as.real) < 0x1p62 ? (int64_t)element.as.real : UNKNOWN;
    else if (element.tag == TINFER_TUPLE)
        number.numerator = truncated_quotient(call->symbols, number.numerator, number.denominator);
    return cast_to_integer(call, number.numerator, dtype);
}

tinfer_value choose_element(rule_call *call, tinfer_value condition, tinfer_value if_true,
                            tinfer_value if_false, tinfer_dtype dtype)
{
    tinfer_dim change;

    if (condition.tag == TINFER_INT)
        return condition.as.integer ? if_true : if_false;
    if (!is_integer_element(if_true) || !is_integer_element(if_false))
        return UNKNOWN_ELEMENT;
    change =
        times(call, condition.as.integer, minus(call, if_true.as.integer, if_false.as.integer));
    return cast_element(call, dim_element(apply(call, TINFER_DIM_ADD, if_false.as.integer, change)),
                        dtype);
}

/* Reading a dim, with Python's precedence and the functions that SymPy and PyTorch print. */
#include "types/dim_text.h"

#include "types/string_text.h"
#include "types/symbols/arithmetic.h"

/* An atom is written inside two pairs of brackets at most. */
enum { MAX_BRACKETS = 2 * MAX_NESTING + 2, MAX_EXPONENT = 62 };

/* SymPy divides exactly and rounds afterwards, as in floor(w/2 - 1/2). */
typedef struct ratio {
    tinfer_dim numerator, denominator;
} ratio;

typedef enum step {
    STEP_ADD = TINFER_DIM_ADD,
    STEP_SUBTRACT = TINFER_DIM_SUBTRACT,
    STEP_MULTIPLY = TINFER_DIM_MULTIPLY,
    STEP_FLOOR_DIVIDE = TINFER_DIM_DIVIDE,
    STEP_REMAINDER = TINFER_DIM_REMAINDER,
    STEP_LESSER = TINFER_DIM_LESSER,
    STEP_GREATER = TINFER_DIM_GREATER,
    STEP_CEIL_DIVIDE,
    STEP_TRUE_DIVIDE,
    STEP_POWER,
    /* The rest take one operand. */
    STEP_FLOOR,
    STEP_CEIL,
    STEP_TRUNCATE,
    STEP_ABSOLUTE,
    STEP_NOTHING
} step;

static const struct function {
    char name[16];
    step taken;
} functions[] = {{"min", STEP_LESSER},
                 {"max", STEP_GREATER},
                 {"Mod", STEP_REMAINDER},
                 {"PythonMod", STEP_REMAINDER},
                 {"FloorDiv", STEP_FLOOR_DIVIDE},
                 {"CleanDiv", STEP_FLOOR_DIVIDE},
                 {"CeilDiv", STEP_CEIL_DIVIDE},
                 {"IntTrueDiv", STEP_TRUE_DIVIDE},
                 {"FloatTrueDiv", STEP_TRUE_DIVIDE},
                 {"Pow", STEP_POWER},
                 {"PowByNatural", STEP_POWER},
                 {"floor", STEP_FLOOR},
                 {"FloorToInt", STEP_FLOOR},
                 {"ceil", STEP_CEIL},
                 {"ceiling", STEP_CEIL},
                 {"CeilToInt", STEP_CEIL},
                 {"TruncToInt", STEP_TRUNCATE},
                 {"Abs", STEP_ABSOLUTE},
                 {"ToFloat", STEP_NOTHING},
                 {"Identity", STEP_NOTHING}};

static bool read_sum(scanner *in, int depth, ratio *number);

static symbol_table *table_of(const scanner *in)
{
    return in->symbols ? *in->symbols : NULL;
}

static bool had_no_trouble(scanner *in)
{
    if (table_of(in) && table_of(in)->trouble)
        in->status = take_trouble(table_of(in), in->error);
    return in->status == TINFER_OK;
}

static bool apply(scanner *in, tinfer_dim_operation operation, tinfer_dim *dim, tinfer_dim operand)
{
    if (!compute_symbolic(table_of(in), operation, *dim, operand, dim))
        return scanner_fail(in, TINFER_INVALID, "the size overflows, or is divided by zero");
    return had_no_trouble(in);
}

static bool make_symbol(scanner *in, word name, tinfer_dim *dim)
{
    if (!in->symbols)
        return scanner_fail(in, TINFER_INVALID, "the symbolic size '%.*s' needs a context",
                            quoted_length(name), name.bytes);
    if (name.length > MAX_NAME_BYTES)
        return scanner_fail(in, TINFER_OVER_LIMIT, "a symbol's name is over the limit of %d bytes",
                            MAX_NAME_BYTES);
    if (!name.length || memchr(name.bytes, '\0', name.length))
        return scanner_fail(in, TINFER_INVALID, "a symbol's name is empty or holds a zero byte");
    if (!symbols_open(in->symbols))
        return scanner_fail(in, TINFER_NO_MEMORY, "out of memory");
    *dim = named_symbol(*in->symbols, name.bytes, name.length, (range){1, INT64_MAX});
    return had_no_trouble(in);
}

static bool scale(scanner *in, tinfer_dim *dim, tinfer_dim factor)
{
    return factor == 1 || apply(in, TINFER_DIM_MULTIPLY, dim, factor);
}

static bool require_whole(scanner *in, ratio number)
{
    return number.denominator == 1 ||
           scanner_fail(in, TINFER_INVALID,
                        "sizes are divided with '//', or with '/' inside floor() or ceiling()");
}

static bool divide_exactly(scanner *in, ratio *number, ratio divisor)
{
    return scale(in, &number->numerator, divisor.denominator) &&
           scale(in, &number->denominator, divisor.numerator);
}

static bool round_down(scanner *in, ratio *number)
{
    tinfer_dim denominator = number->denominator;

    number->denominator = 1;
    return denominator == 1 || apply(in, TINFER_DIM_DIVIDE, &number->numerator, denominator);
}

static bool round_up(scanner *in, ratio *number)
{
    return scale(in, &number->numerator, -1) && round_down(in, number) &&
           scale(in, &number->numerator, -1);
}

static bool raise_to(scanner *in, ratio *number, tinfer_dim exponent)
{
    ratio base = *number;

    if (exponent < 0 || exponent > MAX_EXPONENT)
        return scanner_fail(in, TINFER_INVALID, "an exponent must be a number from 0 to %d",
                            MAX_EXPONENT);
    for (*number = (ratio){1, 1}; exponent; exponent--)
        if (!scale(in, &number->numerator, base.numerator) ||
            !scale(in, &number->denominator, base.denominator))
            return false;
    return true;
}

static bool combine(scanner *in, step taken, ratio *left, ratio right)
{
    switch (taken) {
    case STEP_ADD:
    case STEP_SUBTRACT:
        return scale(in, &left->numerator, right.denominator) &&
               scale(in, &right.numerator, left->denominator) &&
               scale(in, &left->denominator, right.denominator) &&
               apply(in, (tinfer_dim_operation)taken, &left->numerator, right.numerator);
    case STEP_MULTIPLY:
        return scale(in, &left->numerator, right.numerator) &&
               scale(in, &left->denominator, right.denominator);
    case STEP_TRUE_DIVIDE:
        return divide_exactly(in, left, right);
    case STEP_FLOOR_DIVIDE:
        return divide_exactly(in, left, right) && round_down(in, left);
    case STEP_CEIL_DIVIDE:
        return divide_exactly(in, left, right) && round_up(in, left);
    case STEP_POWER:
        return require_whole(in, right) && raise_to(in, left, right.numerator);
    default:
        return require_whole(in, *left) && require_whole(in, right) &&
               apply(in, (tinfer_dim_operation)taken, &left->numerator, right.numerator);
    }
}

/* Toward zero. */
static bool truncate_ratio(scanner *in, ratio *number)
{
    ratio above = *number;

    return round_up(in, &above) && combine(in, STEP_LESSER, &above, (ratio){0, 1}) &&
           round_down(in, number) && combine(in, STEP_GREATER, number, above);
}

static bool transform(scanner *in, step taken, ratio *number)
{
    ratio negated = *number;

    switch (taken) {
    case STEP_FLOOR:
        return round_down(in, number);
    case STEP_CEIL:
        return round_up(in, number);
    case STEP_TRUNCATE:
        return truncate_ratio(in, number);
    case STEP_ABSOLUTE:
        return scale(in, &negated.numerator, -1) && combine(in, STEP_GREATER, number, negated);
    default:
        return true;
    }
}

/* Reads from after the opening bracket. Only min and max take more than two operands. */
static bool read_function(scanner *in, int depth, word name, ratio *number)
{
    const struct function *called = functions, *end = functions + sizeof functions / sizeof *called;
    ratio operand;

    while (called < end && !word_is(name, called->name))
        called++;
    if (called == end) {
        in->at = name.bytes;
        return scanner_fail(in, TINFER_INVALID, "sizes have no function '%.*s'",
                            quoted_length(name), name.bytes);
    }
    if (!read_sum(in, depth, number))
        return false;
    if (called->taken >= STEP_FLOOR)
        return scanner_require(in, ')') && transform(in, called->taken, number);
    if (!scanner_require(in, ','))
        return false;
    do {
        if (!read_sum(in, depth, &operand) || !combine(in, called->taken, number, operand))
            return false;
    } while ((called->taken == STEP_LESSER || called->taken == STEP_GREATER) &&
             scanner_accept(in, ','));
    return scanner_require(in, ')');
}

static bool read_number_dim(scanner *in, bool negative, tinfer_dim *dim)
{
    return scan_integer(in, negative, dim) &&
           (is_number(*dim) || scanner_fail(in, TINFER_OVER_LIMIT, "a dim is below -2^62"));
}

static bool read_primary(scanner *in, int depth, ratio *number)
{
    word name = scan_name(in);
    tinfer_value quoted;

    *number = (ratio){TINFER_DIM_UNKNOWN, 1};
    if (name.length)
        return scanner_accept(in, '(') ? read_function(in, depth + 1, name, number)
                                       : make_symbol(in, name, &number->numerator);
    if (scanner_peek(in) == '"')
        return read_string(in, &quoted) &&
               make_symbol(in, (word){quoted.as.string, quoted.length}, &number->numerator);
    if (scanner_accept(in, '('))
        return read_sum(in, depth + 1, number) && scanner_require(in, ')');
    return scanner_accept(in, '?') || read_number_dim(in, false, &number->numerator);
}

/* A power binds more tightly than the sign before it. */
static bool read_factor(scanner *in, int depth, ratio *number)
{
    ratio exponent;

    if (depth > MAX_BRACKETS)
        return scanner_fail(in, TINFER_OVER_LIMIT,
                            "a size's nesting is over the limit of %d levels", MAX_BRACKETS);
    if (scanner_accept(in, '-')) {
        const char *start = in->at;

        *number = (ratio){0, 1};
        if (is_digit(scanner_peek(in))) {
            if (!read_number_dim(in, true, &number->numerator))
                return false;
            if (!scanner_accept_text(in, "**"))
                return true;
            in->at = start;
        }
        return read_factor(in, depth + 1, number) && scale(in, &number->numerator, -1);
    }
    return read_primary(in, depth, number) &&
           (!scanner_accept_text(in, "**") ||
            (read_factor(in, depth + 1, &exponent) && combine(in, STEP_POWER, number, exponent)));
}

static bool read_product(scanner *in, int depth, ratio *number)
{
    if (!read_factor(in, depth, number))
        return false;
    for (;;) {
        step taken = STEP_MULTIPLY;
        ratio operand;

        if (scanner_accept_text(in, "//"))
            taken = STEP_FLOOR_DIVIDE;
        else if (scanner_accept(in, '/'))
            taken = STEP_TRUE_DIVIDE;
        else if (scanner_accept(in, '%'))
            taken = STEP_REMAINDER;
        else if (!scanner_accept(in, '*'))
            return true;
        if (!read_factor(in, depth, &operand) || !combine(in, taken, number, operand))
            return false;
    }
}

static bool read_sum(scanner *in, int depth, ratio *number)
{
    if (!read_product(in, depth, number))
        return false;
    for (;;) {
        bool adds = scanner_accept(in, '+');
        ratio operand;

        if (!adds && !scanner_accept(in, '-'))
            return true;
        if (!read_product(in, depth, &operand) ||
            !combine(in, adds ? STEP_ADD : STEP_SUBTRACT, number, operand))
            return false;
    }
}

/* Nearly every dim is a plain number, which needs none of the above. */
bool read_dim(scanner *in, tinfer_dim *dim)
{
    const char *start = in->at;
    ratio number;

    if (is_digit(scanner_peek(in))) {
        if (!scan_integer(in, false, dim))
            return false;
        if (scanner_peek(in) == ',' || scanner_peek(in) == ']')
            return true;
        in->at = start;
    }
    if (!read_sum(in, 0, &number) || !require_whole(in, number))
        return false;
    *dim = number.numerator;
    return true;
}

/* Reads `<`, `<=`, `==` and the like. `*gap` is 1 for a strict order. */
static bool accept_relation(scanner *in, tinfer_relation *relation, bool *descends, int64_t *gap)
{
    *relation = TINFER_AT_MOST;
    *descends = scanner_peek(in) == '>';
    *gap = 0;
    if (scanner_accept_text(in, "==") || scanner_accept(in, '='))
        *relation = TINFER_EQUAL;
    else if (scanner_accept_text(in, "!="))
        *relation = TINFER_NOT_EQUAL;
    else if (scanner_accept(in, '<') || scanner_accept(in, '>'))
        *gap = !scanner_accept(in, '=');
    else
        return false;
    return true;
}

bool read_comparison(scanner *in, tinfer_dim *last, tinfer_assumption *comparison)
{
    tinfer_dim left = *last;
    bool descends;
    int64_t gap;

    if (!accept_relation(in, &comparison->relation, &descends, &gap))
        return scanner_expected(in, "one of == != < <= > >=");
    if (!read_dim(in, last))
        return false;
    comparison->left = descends ? *last : left;
    comparison->right = descends ? left : *last;
    return apply(in, TINFER_DIM_ADD, &comparison->left, gap);
}

/* Reading a dim, with Python's precedence. */
#include "types/dim_text.h"

#include "types/string_text.h"
#include "types/symbols/arithmetic.h"

/* An atom is written inside two pairs of brackets at most. */
enum { MAX_BRACKETS = 2 * MAX_NESTING + 2 };

static bool read_sum(scanner *in, int depth, tinfer_dim *dim);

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

/* Reads from after the opening bracket. */
static bool read_extreme(scanner *in, int depth, tinfer_dim_operation operation, tinfer_dim *dim)
{
    tinfer_dim operand = 0;

    if (!read_sum(in, depth, dim) || !scanner_require(in, ','))
        return false;
    do {
        if (!read_sum(in, depth, &operand) || !apply(in, operation, dim, operand))
            return false;
    } while (scanner_accept(in, ','));
    return scanner_require(in, ')');
}

static bool read_number_dim(scanner *in, bool negative, tinfer_dim *dim)
{
    return scan_integer(in, negative, dim) &&
           (is_number(*dim) || scanner_fail(in, TINFER_OVER_LIMIT, "a dim is below -2^62"));
}

static bool read_factor(scanner *in, int depth, tinfer_dim *dim)
{
    word name = scan_name(in);
    tinfer_value quoted;

    if (depth > MAX_BRACKETS)
        return scanner_fail(in, TINFER_OVER_LIMIT,
                            "a size's nesting is over the limit of %d levels", MAX_BRACKETS);
    if ((word_is(name, "min") || word_is(name, "max")) && scanner_accept(in, '('))
        return read_extreme(in, depth + 1,
                            word_is(name, "min") ? TINFER_DIM_LESSER : TINFER_DIM_GREATER, dim);
    if (name.length)
        return make_symbol(in, name, dim);
    if (scanner_peek(in) == '"')
        return read_string(in, &quoted) &&
               make_symbol(in, (word){quoted.as.string, quoted.length}, dim);
    if (scanner_accept(in, '('))
        return read_sum(in, depth + 1, dim) && scanner_require(in, ')');
    if (scanner_accept(in, '-'))
        return is_digit(scanner_peek(in))
                   ? read_number_dim(in, true, dim)
                   : read_factor(in, depth + 1, dim) && apply(in, TINFER_DIM_MULTIPLY, dim, -1);
    *dim = TINFER_DIM_UNKNOWN;
    return scanner_accept(in, '?') || read_number_dim(in, false, dim);
}

static bool read_product(scanner *in, int depth, tinfer_dim *dim)
{
    if (!read_factor(in, depth, dim))
        return false;
    for (;;) {
        tinfer_dim_operation operation = TINFER_DIM_MULTIPLY;
        tinfer_dim operand = 0;

        if (scanner_accept_text(in, "//"))
            operation = TINFER_DIM_DIVIDE;
        else if (scanner_accept(in, '%'))
            operation = TINFER_DIM_REMAINDER;
        else if (scanner_peek(in) == '/')
            return scanner_fail(in, TINFER_INVALID, "sizes are divided with '//', not '/'");
        else if (!scanner_accept(in, '*'))
            return true;
        if (!read_factor(in, depth, &operand) || !apply(in, operation, dim, operand))
            return false;
    }
}

static bool read_sum(scanner *in, int depth, tinfer_dim *dim)
{
    if (!read_product(in, depth, dim))
        return false;
    for (;;) {
        bool adds = scanner_accept(in, '+');
        tinfer_dim operand = 0;

        if (!adds && !scanner_accept(in, '-'))
            return true;
        if (!read_product(in, depth, &operand) ||
            !apply(in, adds ? TINFER_DIM_ADD : TINFER_DIM_SUBTRACT, dim, operand))
            return false;
    }
}

/* Nearly every dim is a plain number, which needs none of the above. */
bool read_dim(scanner *in, tinfer_dim *dim)
{
    const char *start = in->at;

    if (is_digit(scanner_peek(in))) {
        if (!scan_integer(in, false, dim))
            return false;
        if (scanner_peek(in) == ',' || scanner_peek(in) == ']')
            return true;
        in->at = start;
    }
    return read_sum(in, 0, dim);
}

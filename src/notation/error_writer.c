/* An error's pattern and numbers as a line of text. */
#include "infer/error.h"
#include "notation/op_name.h"
#include "rules/kit/checks.h"
#include "types/dim_text.h"
#include "types/dtype.h"
#include "types/number_text.h"

static void write_dtype(text *out, int64_t dtype)
{
    text_string(out, is_dtype(dtype) ? tinfer_dtype_name((tinfer_dtype)dtype, TINFER_NAME_NOTATION)
                                     : "an unknown dtype");
}

/* "f16, f32 or f64". The unknown dtype alone is that of an argument that is not there. */
static void write_dtype_set(text *out, tinfer_dtype_set dtypes, const char *conjunction)
{
    tinfer_dtype listed[64];
    size_t count = 0;

    for (unsigned dtype = 1; dtype < 64; dtype++) {
        /* bf16 has a late number, but reads best beside f16. */
        if (dtype == TINFER_F32 && dtype_in(TINFER_BF16, dtypes))
            listed[count++] = TINFER_BF16;
        if (dtype != TINFER_BF16 && (dtypes >> dtype & 1))
            listed[count++] = (tinfer_dtype)dtype;
    }
    text_string(out, dtypes == TINFER_DTYPE_BIT(TINFER_DTYPE_UNKNOWN) ? "None" : "");
    for (size_t i = 0; i < count; i++) {
        text_string(out, i == 0 ? "" : i + 1 < count ? ", " : conjunction);
        write_dtype(out, listed[i]);
    }
}

static void write_line(text *out, const char *lines)
{
    text_bytes(out, lines, strcspn(lines, "\n"));
}

static void write_hole(text *out, const symbol_table *symbols, const tinfer_error *error, char kind,
                       int64_t number)
{
    switch (kind) {
    case 'a':
        text_string(out, error->op && number >= 0 && number < error->op->argument_count
                             ? op_string(error->op, op_parameter(error->op, (size_t)number)->name)
                         : error->op ? "an intermediate result"
                                     : "the tensor");
        break;
    case 't':
        write_dtype(out, number);
        break;
    case 'D': /* what a dtype rule gave */
        text_string(out, number > 1 ? "" : "no common dtype");
        write_dtype_set(out, (tinfer_dtype_set)number & ~(tinfer_dtype_set)1, " and ");
        break;
    case 'A':
    case 'T':
        write_dtype_set(out, (tinfer_dtype_set)number, kind == 'A' ? " and " : " or ");
        break;
    case 's':
        write_line(out, (const char *)(intptr_t)number); /* NOLINT(performance-no-int-to-ptr) */
        break;
    case 'f':
        write_double(out, (tinfer_value){TINFER_DOUBLE, 0, {number}}.as.real);
        break;
    default:
        if (symbols)
            write_dim(out, symbols, number);
        else
            text_integer(out, number);
    }
}

/* Gives the numbers that are left. */
static const int64_t *write_pattern(text *out, const symbol_table *symbols,
                                    const tinfer_error *error, const char *pattern,
                                    const int64_t *number)
{
    for (const char *next = pattern; *next; next++) {
        if (*next != '{') {
            text_bytes(out, next, 1);
            continue;
        }
        write_hole(out, symbols, error, next[1], *number++);
        next += next[1] == '}' ? 1 : 2;
    }
    return number;
}

static void write_condition(text *out, const tinfer_error *error)
{
    const uint16_t *piece = &aten_condition_messages[condition_of(error)->message];
    const int64_t *number = error->numbers + 1;

    while (*piece++)
        continue;
    for (; *piece; piece++)
        number = write_pattern(out, NULL, error, aten_condition_pieces + *piece, number);
}

static void write_unchecked(text *out, const symbol_table *symbols, const tinfer_error *error)
{
    write_pattern(out, symbols, error, unchecked_pattern_of(error), error->numbers);
    text_string(out, "; the kernel may not check this, so what it does is not known");
}

static void write_error(text *out, const symbol_table *symbols, const tinfer_error *error)
{
    tinfer_error item;

    if (error->op) {
        write_op_name(out, error->op);
        text_string(out, ": ");
    }
    if (item_error_of(error, &item))
        write_error(out, symbols, &item);
    else if (condition_of(error))
        write_condition(out, error);
    else if (unchecked_pattern_of(error))
        write_unchecked(out, symbols, error);
    else if (error->pattern)
        write_pattern(out, symbols, error, error->pattern, error->numbers);
    else
        text_string(out, error->text);
}

size_t tinfer_error_format(const tinfer_context *context, const tinfer_error *error, char *buffer,
                           size_t capacity)
{
    text out = text_in(buffer, capacity);

    write_error(&out, context_or_default(context)->symbols, error);
    return text_finish(&out);
}

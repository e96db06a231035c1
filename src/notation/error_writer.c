/* An error's pattern and numbers as a line of text. */
#include "infer/error.h"
#include "notation/op_name.h"
#include "types/dim_text.h"
#include "types/dtype.h"
#include "types/number_text.h"

static void write_dtype(text *out, int64_t dtype)
{
    text_string(out, is_dtype(dtype) ? tinfer_dtype_name((tinfer_dtype)dtype, TINFER_NAME_NOTATION)
                                     : "an unknown dtype");
}

/* "f16, f32 or f64" */
static void write_dtype_set(text *out, tinfer_dtype_set dtypes)
{
    text_string(out, dtypes ? "" : "of no dtype");
    for (; dtypes; dtypes &= dtypes - 1) {
        int left = __builtin_popcountll(dtypes) - 1;

        write_dtype(out, __builtin_ctzll(dtypes));
        text_string(out, left > 1 ? ", " : left ? " or " : "");
    }
}

static void write_kept_dtypes(text *out, const tinfer_error *error)
{
    const char *separator = "";

    for (size_t i = 0; i < error->op->argument_count; i++) {
        const char *kept = error->text + i * DTYPES_KEPT;

        for (int j = 0; j < DTYPES_KEPT && kept[j]; j++) {
            text_string(out, j ? "/" : separator);
            if (j == 0) {
                text_string(out, op_string(error->op, op_parameter(error->op, i)->name));
                text_string(out, " ");
            }
            write_dtype(out, kept[j]);
            separator = ", ";
        }
    }
    if (!*separator)
        text_string(out, "these arguments");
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
    case 'T':
        write_dtype_set(out, (tinfer_dtype_set)number);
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

size_t tinfer_error_format(const tinfer_context *context, const tinfer_error *error, char *buffer,
                           size_t capacity)
{
    text out = text_in(buffer, capacity);
    const int64_t *number = error->numbers;

    if (error->op) {
        write_op_name(&out, error->op);
        text_string(&out, ": ");
    }
    if (!error->pattern)
        text_string(&out, error->text);
    for (const char *next = error->pattern; next && *next; next++) {
        if (*next != '{') {
            text_bytes(&out, next, 1);
            continue;
        }
        if (next[1] == 'd')
            write_kept_dtypes(&out, error);
        else
            write_hole(&out, context_or_default(context)->symbols, error, next[1], *number++);
        next += next[1] == '}' ? 1 : 2;
    }
    return text_finish(&out);
}

#include "infer/error.h"

#include "infer/context.h"
#include "infer/op_name.h"
#include "types/result_type.h"
#include "types/value_writer.h"

#include <string.h>

/* {d} lists the dtypes that the error's `text` holds: DTYPES_KEPT bytes for each argument. */
enum { DTYPES_KEPT = 4 };
_Static_assert((size_t)DTYPES_KEPT *MAX_PARAMETERS <= sizeof((tinfer_error *)0)->text,
               "an error has room for every argument");

static tinfer_dtype dtype_held(const tinfer_value *value)
{
    if (value->tag == TINFER_TENSOR)
        return value->as.tensor->dtype;
    return value->tag == TINFER_DTYPE ? (tinfer_dtype)value->as.integer : number_dtype(value->tag);
}

static void keep_distinct_dtypes(const tinfer_value *argument, char *kept)
{
    bool is_list = argument->tag == TINFER_LIST;
    size_t count = 0;

    for (uint32_t i = 0; i < (is_list ? argument->length : 1) && count < DTYPES_KEPT; i++) {
        tinfer_dtype dtype = dtype_held(is_list ? &argument->as.items[i] : argument);

        if (dtype && !memchr(kept, dtype, count))
            kept[count++] = (char)dtype;
    }
}

tinfer_status record_rejected_dtypes(rule_call *call, const condition *held)
{
    const tinfer_op *op = call->op;
    char *kept = call->result->error.text;
    tinfer_status status;

    memset(kept, 0, (size_t)op->argument_count * DTYPES_KEPT);
    for (size_t i = 0; i < op->argument_count; i++) {
        parameter_kind kind = op_parameter(op, i)->kind;

        if (kind == KIND_TENSOR || kind == KIND_SCALAR || kind == KIND_DTYPE)
            keep_distinct_dtypes(&call->args[i], kept + i * DTYPES_KEPT);
    }
    if (!held)
        return decline(call, "its dtype rule has no answer for {d}");
    status =
        FAIL(call, (tinfer_status)held->status,
             held->status == TINFER_NO_KERNEL ? "no kernel for {d}: there is none when {s}"
             : held->status == TINFER_INVALID ? "cannot take {d}: a call is invalid when {s}"
                                              : "it has no rule for {d}: there is none when {s}",
             WORDS(aten_condition_texts + held->text), 0);
    call->result->error.exception = (tinfer_exception)held->exception;
    return status;
}

static void write_dtype(text *out, int64_t dtype)
{
    text_string(out, is_dtype(dtype) ? tinfer_dtype_name((tinfer_dtype)dtype, TINFER_NAME_NOTATION)
                                     : "an unknown dtype");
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
    tinfer_value real = {TINFER_DOUBLE, 0, {number}};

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
    case 's':
        write_line(out, (const char *)(intptr_t)number); /* NOLINT(performance-no-int-to-ptr) */
        break;
    case 'f':
        write_value(out, NULL, real);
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

#include "notation/call_writer.h"

#include <tinfer/notation.h>

#include "notation/op_name.h"
#include "types/value.h"

static writing style_of(const tinfer_context *context)
{
    return (writing){context_or_default(context)->symbols, context_device(context), false};
}

size_t tinfer_value_format(const tinfer_context *context, tinfer_value value, char *buffer,
                           size_t capacity)
{
    text out = text_in(buffer, capacity);
    writing style = style_of(context);

    write_value(&out, &style, value);
    return text_finish(&out);
}

static bool is_default(const tinfer_op *op, const parameter *wanted, tinfer_value value)
{
    return wanted->default_value != NO_DEFAULT &&
           tinfer_value_equal(value, op->table->constants[wanted->default_value]);
}

/* How many arguments are written by position: all up to the last that is not its default. */
static size_t count_by_position(const tinfer_op *op, const tinfer_value *args, size_t count)
{
    for (; count && count <= op->argument_count; count--) {
        const parameter *last = op_parameter(op, count - 1);
        if (!(last->flags & TINFER_PARAMETER_KEYWORD_ONLY) &&
            !is_default(op, last, args[count - 1]))
            break;
    }
    return count;
}

size_t format_call(const writing *style, const tinfer_op *op, const tinfer_value *args,
                   size_t count, char *buffer, size_t capacity)
{
    text out = text_in(buffer, capacity);
    size_t by_position = count_by_position(op, args, count), written = 0;

    write_op_name(&out, op);
    text_string(&out, "(");
    for (size_t i = 0; i < count; i++) {
        if (i >= by_position && is_default(op, op_parameter(op, i), args[i]))
            continue;
        text_string(&out, written++ ? ", " : "");
        if (i >= by_position) {
            text_string(&out, op_string(op, op_parameter(op, i)->name));
            text_string(&out, "=");
        }
        write_value(&out, style, args[i]);
    }
    text_string(&out, ")");
    return text_finish(&out);
}

static const char *unknown_value_name(const tinfer_op *op, const tinfer_output *output)
{
    const parameter *returned = op_return(op, output->return_index);

    switch (returned->flags & TINFER_PARAMETER_LIST ? TINFER_DTYPE_UNKNOWN : output->tensor.dtype) {
    case TINFER_B8:
        return "bool";
    case TINFER_I64:
        return "int";
    case TINFER_F64:
        return "float";
    case TINFER_C128:
        return "complex";
    default:
        return op_string(op, returned->type);
    }
}

static void write_output(text *out, const writing *style, const tinfer_op *op,
                         const tinfer_output *output)
{
    if (output->kind == TINFER_OUTPUT_UNDEFINED)
        text_string(out, "None");
    else if (output->kind != TINFER_OUTPUT_VALUE)
        write_tensor(out, style, &output->tensor);
    else if (output->value)
        write_value(out, style, *output->value);
    else
        text_string(out, unknown_value_name(op, output));

    bool aliased = output->kind == TINFER_OUTPUT_VIEW || output->kind == TINFER_OUTPUT_ARGUMENT;
    if (aliased && output->argument < op->argument_count) {
        text_bytes(out, "@", 1);
        text_string(out, op_string(op, op_parameter(op, output->argument)->name));
    }
}

/* A list of numbers may come as one output. */
static bool is_whole_list(const tinfer_output *output)
{
    return output->kind == TINFER_OUTPUT_VALUE &&
           (!output->value || holds_integers(*output->value) || holds_items(*output->value));
}

static void write_return(text *out, const writing *style, const tinfer_op *op,
                         const tinfer_result *result, size_t index)
{
    bool bracketed = op_return(op, index)->flags & TINFER_PARAMETER_LIST;
    size_t written = 0;

    for (size_t i = 0; i < result->count; i++) {
        const tinfer_output *output = &result->outputs[i];
        if (output->return_index != index)
            continue;
        if (written++)
            text_bytes(out, ", ", 2);
        else if (bracketed && is_whole_list(output))
            bracketed = false;
        else if (bracketed)
            text_bytes(out, "[", 1);
        write_output(out, style, op, output);
    }
    if (bracketed)
        text_string(out, written ? "]" : "[]");
    else if (!written)
        text_string(out, "?");
}

size_t format_result(const writing *style, const tinfer_op *op, const tinfer_result *result,
                     char *buffer, size_t capacity)
{
    text out = text_in(buffer, capacity);

    if (op->return_count != 1)
        text_bytes(&out, "(", 1);
    for (size_t i = 0; i < op->return_count; i++) {
        if (i)
            text_bytes(&out, ", ", 2);
        write_return(&out, style, op, result, i);
    }
    if (op->return_count != 1)
        text_bytes(&out, ")", 1);
    return text_finish(&out);
}

size_t tinfer_call_format(const tinfer_context *context, const tinfer_op *op,
                          const tinfer_value *args, size_t count, char *buffer, size_t capacity)
{
    writing style = style_of(context);

    return format_call(&style, op, args, count, buffer, capacity);
}

size_t tinfer_result_format(const tinfer_context *context, const tinfer_op *op,
                            const tinfer_result *result, char *buffer, size_t capacity)
{
    writing style = style_of(context);

    return format_result(&style, op, result, buffer, capacity);
}

#include "calls.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void give_up(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);

    if (!memory)
        give_up("out of memory");
    return memory;
}

tinfer_context *new_context(void)
{
    tinfer_context *context;

    if (tinfer_context_create("cpu", &context, NULL) != TINFER_OK)
        give_up("cannot make a context");
    return context;
}

static tinfer_dim compute(tinfer_context *context, tinfer_dim left, tinfer_dim_operation operation,
                          tinfer_dim right)
{
    tinfer_dim dim;

    if (tinfer_dim_compute(context, operation, left, right, &dim, NULL) != TINFER_OK)
        give_up("a tensor is too large");
    return dim;
}

static tinfer_dim bytes_spanned(tinfer_context *context, const tinfer_tensor *tensor)
{
    tinfer_dim span = compute(context, tensor->offset, TINFER_DIM_ADD, 1);
    double item_size = 0;

    for (int i = 0; i < tensor->rank; i++) {
        tinfer_dim last = compute(context, tensor->sizes[i], TINFER_DIM_SUBTRACT, 1);

        if (!tensor->sizes[i])
            return 0;
        span = compute(context, span, TINFER_DIM_ADD,
                       compute(context, last, TINFER_DIM_MULTIPLY, tensor->strides[i]));
    }
    tinfer_dtype_get(tensor->dtype, TINFER_PROPERTY_STORED_BYTES, &item_size);
    return compute(context, span, TINFER_DIM_MULTIPLY, (tinfer_dim)item_size);
}

/* As a backend describes its arguments: a tensor knows the size of its storage, and a number that
 * stands for a tensor comes wrapped as one. */
static void describe_fully(tinfer_context *context, tinfer_value *value)
{
    if (value->tag == TINFER_TENSOR) {
        ((tinfer_tensor *)value->as.tensor)->storage_bytes =
            bytes_spanned(context, value->as.tensor);
    } else if (value->tag == TINFER_LIST) {
        for (size_t i = 0; i < value->length; i++)
            describe_fully(context, (tinfer_value *)&value->as.items[i]);
    } else if (value->tag == TINFER_INT || value->tag == TINFER_DOUBLE) {
        const tinfer_tensor wrapped = {.dtype = value->tag == TINFER_INT ? TINFER_I64 : TINFER_F64,
                                       .flags = TINFER_TENSOR_WRAPPED_NUMBER,
                                       .storage_bytes = 8};

        *value = *tinfer_value_copy(tinfer_tensor_value(&wrapped));
    }
}

call parse_call(tinfer_context *context, const char *text)
{
    const tinfer_op *op;
    tinfer_value *args;
    tinfer_error error;
    char message[512];

    if (tinfer_call_parse(context, text, strlen(text), &op, &args, &error) != TINFER_OK) {
        tinfer_error_format(context, &error, message, sizeof message);
        give_up("%s: %s", text, message);
    }
    for (size_t i = 0; i < args->length; i++)
        if (tinfer_op_argument(op, i).flags & TINFER_PARAMETER_TENSOR)
            describe_fully(context, (tinfer_value *)&args->as.items[i]);
    return (call){op, args->as.items, args->length};
}

call_list read_calls(tinfer_context *context, const char *path)
{
    FILE *file = fopen(path, "r");
    call_list calls = {0};
    char *line = NULL;
    size_t capacity = 0;

    if (!file)
        give_up("cannot read %s", path);
    while (getline(&line, &capacity, file) > 0) {
        call *grown;

        if (line[0] == '#' || line[0] == '\n')
            continue;
        grown = realloc(calls.items, (calls.count + 1) * sizeof *grown);
        if (!grown)
            give_up("out of memory");
        calls.items = grown;
        calls.items[calls.count++] = parse_call(context, line);
    }
    free(line);
    fclose(file);
    return calls;
}

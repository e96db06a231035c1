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

/* As a backend describes its arguments: a tensor knows the size of its storage, and a number that
 * stands for a tensor comes wrapped as one. */
static void describe_fully(tinfer_value *value)
{
    if (value->tag == TINFER_TENSOR) {
        tinfer_tensor *tensor = (tinfer_tensor *)value->as.tensor;
        tinfer_dim span = tensor->offset + 1;
        double item_size = 0;

        for (int i = 0; i < tensor->rank && span; i++)
            span = tensor->sizes[i] ? span + (tensor->sizes[i] - 1) * tensor->strides[i] : 0;
        tinfer_dtype_get(tensor->dtype, TINFER_PROPERTY_STORED_BYTES, &item_size);
        tensor->storage_bytes = span * (tinfer_dim)item_size;
    } else if (value->tag == TINFER_INT || value->tag == TINFER_DOUBLE) {
        const tinfer_tensor wrapped = {.dtype = value->tag == TINFER_INT ? TINFER_I64 : TINFER_F64,
                                       .flags = TINFER_TENSOR_WRAPPED_NUMBER,
                                       .storage_bytes = 8};

        *value = *tinfer_value_copy(tinfer_tensor_value(&wrapped));
    }
}

call parse_call(const char *text)
{
    const tinfer_op *op;
    tinfer_value *args;
    tinfer_error error;
    char message[512];

    if (tinfer_call_parse(NULL, text, strlen(text), &op, &args, &error) != TINFER_OK) {
        tinfer_error_format(NULL, &error, message, sizeof message);
        give_up("%s: %s", text, message);
    }
    for (size_t i = 0; i < args->length; i++)
        if (tinfer_op_argument(op, i).flags & TINFER_PARAMETER_TENSOR)
            describe_fully((tinfer_value *)&args->as.items[i]);
    return (call){op, args->as.items, args->length};
}

call_list read_calls(const char *path)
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
        calls.items[calls.count++] = parse_call(line);
    }
    free(line);
    fclose(file);
    return calls;
}

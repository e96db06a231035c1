/* The notation's reader and writer, and the engine on whatever is read. */
#include "fuzz/arbitrary.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

/* Changing one number keeps a call well formed, and so reaches further into its rule than changing
 * a byte does. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    size_t start = size ? seed / 1024 % size : 0, end;
    char number[24];

    while (start < size && !(start && isdigit(data[start]) && !isalnum(data[start - 1])))
        start++;
    for (end = start; end < size && isdigit(data[end]);)
        end++;

    int64_t chosen = seed & 4 ? extreme_integer(seed / 8 % 128) : (int)(seed / 8 % 7) - 2;
    size_t length = (size_t)snprintf(number, sizeof number, "%" PRId64, chosen);
    if (seed % 4 == 0 || start == size || size + length > capacity)
        return LLVMFuzzerMutate(data, size, capacity);
    memmove(data + start + length, data + end, size - end);
    memcpy(data + start, number, length);
    return size - (end - start) + length;
}

static char *text_of(const tinfer_context *context, const tinfer_op *op, const tinfer_value *args)
{
    size_t size = tinfer_call_format(context, op, args->as.items, args->length, NULL, 0) + 1;
    char *text = malloc(size);

    tinfer_call_format(context, op, args->as.items, args->length, text, size);
    return text;
}

static void check_call_reads_back(tinfer_context *context, const tinfer_op *op,
                                  const tinfer_value *args)
{
    char *text = text_of(context, op, args);
    const tinfer_op *read_op = NULL;
    tinfer_value *read_args = NULL;

    /* A default overload is written with no suffix, so arguments that misfit may pick another. */
    if (tinfer_call_parse(context, text, strlen(text), &read_op, &read_args, NULL) == TINFER_OK &&
        read_op == op) {
        char *again = text_of(context, op, read_args);

        CHECK(!strcmp(text, again));
        free(again);
    }
    tinfer_value_free(read_args);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tinfer_context *context = new_context();
    const tinfer_op *op = NULL;
    tinfer_value *args = NULL;
    tinfer_error error;

    if (tinfer_call_parse(context, (const char *)data, size, &op, &args, &error) == TINFER_OK) {
        /* First, since what inference assumes changes how expressions are read. */
        check_call_reads_back(context, op, args);
        check_call(context, op, args->as.items, args->length);
    } else {
        check_error(context, &error);
    }
    tinfer_value_free(args);
    tinfer_context_free(context);
    return 0;
}

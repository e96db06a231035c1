/* Custom operators. The input's lines are a schema, a dtype rule, a shape rule, and bytes from
 * which a call of the operator is made. */
#include "fuzz/arbitrary.h"

#include <stdlib.h>
#include <string.h>

/* Null for an empty line. */
static char *take_line(const uint8_t **data, size_t *size)
{
    const uint8_t *end = memchr(*data, '\n', *size);
    size_t length = end ? (size_t)(end - *data) : *size;
    char *line = length ? strndup((const char *)*data, length) : NULL;

    *data += length + (end != NULL);
    *size -= length + (end != NULL);
    return line;
}

static void check_schema_reads_back(const tinfer_op *op)
{
    tinfer_context *context = new_context();
    size_t size = tinfer_op_format(op, NULL, 0) + 1;
    char *schema = malloc(size), *again = malloc(size);

    tinfer_op_format(op, schema, size);
    CHECK(tinfer_context_register(context, schema, NULL, &op, NULL) == TINFER_OK);
    CHECK(tinfer_op_format(op, again, size) == size - 1 && !strcmp(schema, again));
    free(schema);
    free(again);
    tinfer_context_free(context);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tinfer_context *context = new_context();
    char *schema = take_line(&data, &size), *dtype = take_line(&data, &size);
    char *shape = take_line(&data, &size);
    const tinfer_op *op = NULL;
    tinfer_error error;

    tinfer_context_register(context, schema ? schema : "",
                            &(tinfer_op_rules){.dtype = dtype, .shape = shape}, &op, &error);
    free(schema);
    free(dtype);
    free(shape);
    if (op) {
        check_schema_reads_back(op);
        check_arbitrary_call(context, op, data, size);
    } else {
        check_error(context, &error);
    }
    tinfer_context_free(context);
    return 0;
}

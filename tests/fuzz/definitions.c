/* A file of custom operators: all of them are registered, or none. */
#include "fuzz/arbitrary.h"

static const tinfer_op *last_built_in(const tinfer_context *empty)
{
    static const tinfer_op *last;

    if (!last)
        for (const tinfer_op *op = NULL; (op = tinfer_op_next(empty, op));)
            last = op;
    return last;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tinfer_context *context = new_context();
    const tinfer_op *op = last_built_in(context);
    tinfer_error error;

    if (tinfer_context_register_all(context, (const char *)data, size, &error) != TINFER_OK) {
        check_error(context, &error);
        CHECK(!tinfer_op_next(context, op));
    }
    while ((op = tinfer_op_next(context, op)))
        check_arbitrary_call(context, op, data, size);
    tinfer_context_free(context);
    return 0;
}

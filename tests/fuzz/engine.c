/* The engine, with arbitrary values for every operator. The first two bytes pick the operator. */
#include "fuzz/arbitrary.h"

static const tinfer_op *op_numbered(size_t number)
{
    static const tinfer_op *ops[UINT16_MAX];
    static size_t count;

    if (!count)
        for (const tinfer_op *op = NULL; (op = tinfer_op_next(NULL, op));)
            ops[count++] = op;
    return ops[number % count];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;

    tinfer_context *context = new_context();
    check_arbitrary_call(context, op_numbered(data[0] | (size_t)data[1] << 8), data + 2, size - 2);
    tinfer_context_free(context);
    return 0;
}

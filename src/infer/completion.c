/* Calls as people write them, with defaults or strides left out, or a number for a tensor.
 * Completed on the stack, they can take the short path after all. */
#include "infer/short_path.h"

enum { MOST_ARGUMENTS = 16, MOST_TENSORS = 8 };

typedef struct completed_tensor {
    tinfer_tensor described;
    tinfer_dim strides[EVERYDAY_RANKS];
} completed_tensor;

static bool imply_strides(tensor given, completed_tensor *completed)
{
    tinfer_dim step = 1;

    if (!given || given->strides || !given->sizes || given->rank < 1 ||
        given->rank > EVERYDAY_RANKS || given->flags & TINFER_TENSOR_STRIDES_UNKNOWN)
        return false;
    for (int i = given->rank; i--;) {
        completed->strides[i] = step;
        if (given->sizes[i] < 1 || __builtin_mul_overflow(step, given->sizes[i], &step))
            return false;
    }
    completed->described = *given;
    completed->described.strides = completed->strides;
    return true;
}

static bool complete_tensor(const tinfer_value *given, completed_tensor *completed)
{
    if (given->tag == TINFER_TENSOR)
        return imply_strides(given->as.tensor, completed);
    if (given->tag != TINFER_INT && given->tag != TINFER_DOUBLE)
        return false;
    completed->described = wrapped_number(given);
    return true;
}

tinfer_status infer_completing(tinfer_context *context, const tinfer_op *op,
                               const tinfer_value *args, size_t count, tinfer_result *result)
{
    tinfer_value full[MOST_ARGUMENTS];
    completed_tensor tensors[MOST_TENSORS];
    int made = 0;

    if (!op->entry || count > op->argument_count || op->argument_count > MOST_ARGUMENTS)
        return infer_generally(context, op, args, count, result);
    for (size_t i = count; i < op->argument_count; i++) {
        if (op_parameter(op, i)->default_value == NO_DEFAULT)
            return infer_generally(context, op, args, count, result);
        full[i] = op->table->constants[op_parameter(op, i)->default_value];
    }
    for (size_t i = 0; i < count; i++) {
        full[i] = args[i];
        if (op->tensor_arguments >> i & 1 && made < MOST_TENSORS &&
            !(op_parameter(op, i)->flags & TINFER_PARAMETER_LIST) &&
            complete_tensor(&args[i], &tensors[made]))
            full[i] = tinfer_tensor_value(&tensors[made++].described);
    }
    /* An entry that cannot answer comes back here, and then there is nothing left to complete. */
    return made || count < op->argument_count ? op->entry(context, op, full, result)
                                              : infer_generally(context, op, args, count, result);
}

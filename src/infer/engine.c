/* The short path: a built-in operator with rules, all of its arguments given with the schema's own
 * types, and tensors of everyday sizes. Any other call starts again in general.c. */
#include "infer/engine.h"

#include "infer/bind.h"

/* With sizes, strides and offset below this, no sum over a tensor's dims can overflow in bytes. */
enum { EVERYDAY_BITS = 26 };

ALWAYS_INLINE bool is_everyday_tensor(rule_call *call, tensor given)
{
    const int odd_flags =
        ~(TINFER_TENSOR_WRAPPED_NUMBER | TINFER_TENSOR_CONJUGATE | TINFER_TENSOR_NEGATIVE);
    uint64_t seen = (uint64_t)given->offset;
    int64_t elements = 1;

    if (given->flags & odd_flags || (uint32_t)given->rank > MAX_RANK || given->storage_bytes < 0 ||
        (given->rank && !given->strides))
        return false;
    for (int i = 0; i < given->rank; i++) {
        seen |= ((uint64_t)given->sizes[i] - 1) | (uint64_t)given->strides[i];
        if (__builtin_mul_overflow(elements, given->sizes[i], &elements))
            return false;
    }
    note_device(call, given->device);
    return !(seen >> EVERYDAY_BITS);
}

ALWAYS_INLINE bool has_everyday_tensors(rule_call *call)
{
    for (uint64_t left = call->op->tensor_arguments; left; left &= left - 1) {
        const tinfer_value *value = &call->args[__builtin_ctzll(left)];

        if (value->tag == TINFER_TENSOR && !is_everyday_tensor(call, value->as.tensor))
            return false;
    }
    for (uint64_t left = call->op->tensor_list_arguments; left; left &= left - 1) {
        const tinfer_value *list = &call->args[__builtin_ctzll(left)];

        for (uint32_t i = 0; list->tag == TINFER_LIST && i < list->length; i++)
            if (list->as.items[i].tag == TINFER_TENSOR &&
                !is_everyday_tensor(call, list->as.items[i].as.tensor))
                return false;
    }
    return true;
}

tinfer_status tinfer_infer(tinfer_context *context, const tinfer_op *op, const tinfer_value *args,
                           size_t count, tinfer_result *result)
{
    rule_call call;
    tinfer_status status;

    begin_call(&call, context, op, args, result);
    if (UNLIKELY(count != op->argument_count || !op->shape || !op->typing ||
                 op->typing(args, call.default_dtype, call.dtypes) != TYPING_ACCEPTED ||
                 !has_everyday_tensors(&call)))
        return infer_generally(context, op, args, count, result);
    status = run_shape_rule(&call);
    if (LIKELY(status == TINFER_OK && !call.notes && op->flags & OP_PLAIN &&
               result->outputs->tensor.dtype == call.dtypes[0])) {
        result->count = 1;
        result->source = TINFER_SOURCE_RULE;
        return TINFER_OK;
    }
    status = finish_outputs(&call, status);
    if (LIKELY(status == TINFER_OK || status == TINFER_INVALID))
        return end_call(&call, TINFER_SOURCE_RULE, status);
    return infer_generally(context, op, args, count, result);
}

tinfer_status tinfer_infer_dtypes(tinfer_context *context, const tinfer_op *op,
                                  const tinfer_value *args, size_t count, tinfer_dtype *dtypes,
                                  tinfer_error *error)
{
    if (LIKELY(count == op->argument_count && op->typing && !(op->flags & OP_ITEMWISE) &&
               op->typing(args, context_or_default(context)->default_dtype, dtypes) ==
                   TYPING_ACCEPTED))
        return TINFER_OK;
    return infer_dtypes_generally(context, op, args, count, dtypes, error);
}

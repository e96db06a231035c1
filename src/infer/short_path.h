/* The engine's short path: a built-in operator with rules, all of its arguments given with the
 * schema's own types, and tensors of everyday sizes. Any other call starts again in general.c.
 *
 * The build strings these steps together into an entry for each way in which a much-used family is
 * bound, so that the places of its operands are constants. Other rows share enter_any_row. */
#ifndef TINFER_INFER_SHORT_PATH_H
#define TINFER_INFER_SHORT_PATH_H

#include "infer/bind.h"
#include "infer/engine.h"
#include "rules/kit/outputs.h"

/* Below this rank, with sizes of at most everyday_size_bits[rank] bits, and with strides and an
 * offset of at most 32, neither a tensor's element count nor its bytes can overflow. */
enum { EVERYDAY_RANKS = 8, EVERYDAY_STRIDE_BITS = 32 };
static const uint8_t everyday_size_bits[EVERYDAY_RANKS] = {0, 24, 24, 19, 14, 11, 9, 8};

typedef struct short_call {
    tinfer_context *context;
    rule_call call;
} short_call;

tinfer_status start_again(short_call *begun);
tinfer_status go_on_with_any_row(short_call *begun, int verdict);
tinfer_status end_any_form(short_call *begun, tinfer_status status);

/* Gives the typing rule's verdict. */
ALWAYS_INLINE int begin_short_call(short_call *begun, tinfer_context *context, const tinfer_op *op,
                                   const tinfer_value *args, tinfer_result *result)
{
    int verdict = op->typing(args, context_or_default(context)->default_dtype, begun->call.dtypes);

    /* Set after the call above, these are known to the compiler when it inlines a family. */
    begun->context = context;
    begin_call(&begun->call, context, op, args, result);
    return verdict;
}

ALWAYS_INLINE bool is_everyday_tensor(rule_call *call, const tinfer_value *value)
{
    const int odd_flags = ~(TINFER_TENSOR_WRAPPED_NUMBER | TINFER_TENSOR_CONJUGATE |
                            TINFER_TENSOR_NEGATIVE | TINFER_TENSOR_REQUIRES_GRAD);
    tensor given = value->as.tensor;
    size_t rank = (uint32_t)given->rank, left = rank;
    uint64_t sizes = 0, strides = (uint64_t)given->offset;

    if (UNLIKELY(given->flags & odd_flags || given->storage_bytes < 0))
        return false;
    if (LIKELY(rank)) {
        if (UNLIKELY(!given->sizes || rank >= EVERYDAY_RANKS || !given->strides))
            return false;
        do {
            sizes |= (uint64_t)given->sizes[left - 1];
            strides |= (uint64_t)given->strides[left - 1];
        } while (--left);
        if (UNLIKELY(sizes >> everyday_size_bits[rank]))
            return false;
    }
    note_device(call, given->device);
    return !(strides >> EVERYDAY_STRIDE_BITS);
}

ALWAYS_INLINE bool is_everyday_optional(rule_call *call, const tinfer_value *value)
{
    return is_none(value) || is_everyday_tensor(call, value);
}

ALWAYS_INLINE bool is_everyday_list(rule_call *call, const tinfer_value *value)
{
    tensor_list list = as_tensor_list(value);

    for (int i = 0; i < list.count; i++)
        if (!is_everyday_optional(call, &list.items[i]))
            return false;
    return true;
}

ALWAYS_INLINE bool is_strided(const tinfer_value *layout)
{
    return is_none(layout) || layout->as.integer == TINFER_STRIDED;
}

ALWAYS_INLINE tinfer_status end_short_call(tinfer_result *result, size_t count)
{
    result->count = count;
    result->source = TINFER_SOURCE_RULE;
    return TINFER_OK;
}

/* For an operator that returns `count` things, none of them a list. */
ALWAYS_INLINE tinfer_status end_functional(short_call *begun, tinfer_status status, int count)
{
    rule_call *call = &begun->call;
    tinfer_output *outputs = call->result->outputs;

    if (UNLIKELY(status != TINFER_OK || call->notes || call->next_output != outputs + count))
        return end_any_form(begun, status);
    for (int i = 0; i < count; i++) {
        if (i)
            outputs[i].return_index = (uint8_t)i;
        if (outputs[i].tensor.dtype != call->dtypes[i]) {
            stamp_dtype(call, &outputs[i], call->dtypes[i]);
            if (UNLIKELY(call->notes))
                return start_again(begun);
        }
    }
    return end_short_call(call->result, (size_t)count);
}

/* For an operator that writes to this argument alone, and returns it. */
ALWAYS_INLINE tinfer_status end_in_target(short_call *begun, tinfer_status status, uint16_t place)
{
    rule_call *call = &begun->call;
    tinfer_output *output = call->result->outputs;
    tensor target = call->args[place].as.tensor;
    /* A family that gives an out= itself has already done what the kernel does to it. */
    int last_kind = place ? TINFER_OUTPUT_VIEW : TINFER_OUTPUT_ARGUMENT;
    uint64_t inputs = call->op->tensor_arguments;
    const tinfer_dim *sizes;
    tinfer_dim *strides;

    if (UNLIKELY(status != TINFER_OK || call->notes || call->next_output != output + 1 ||
                 output->kind > last_kind || output->tensor.rank != target->rank ||
                 call->dtypes[0] != target->dtype || next_sharing_input(call, target, &inputs)))
        return end_any_form(begun, status);
    sizes = output->tensor.sizes;
    strides = (tinfer_dim *)output->tensor.strides;
    for (int i = target->rank; i--;) {
        /* A target that is resized needs the family's strides, so none may have been replaced. */
        if (UNLIKELY(sizes[i] != target->sizes[i] || !target->strides[i]))
            return i == target->rank - 1 ? end_any_form(begun, status) : start_again(begun);
        strides[i] = target->strides[i];
    }
    *output = (tinfer_output){.tensor = *target, .kind = TINFER_OUTPUT_ARGUMENT, .argument = place};
    output->tensor.sizes = sizes;
    output->tensor.strides = strides;
    output->tensor.storage_bytes = storage_bytes_of(call, target);
    output->tensor.contents = NULL;
    return end_short_call(call->result, 1);
}

#endif

/* The engine's fast path: a built-in operator with rules, all of its arguments given with the
 * schema's own types, and small tensors. Such a call needs no binding. Any other leaves for the
 * general path before a shape rule has run.
 *
 * The build strings these steps together into an entry for each way in which a much-used family is
 * bound and typed, so that the places of its operands are constants. Other rows share
 * enter_any_row, to which an entry also passes the calls that are not usual. */
#ifndef TINFER_INFER_FAST_PATH_H
#define TINFER_INFER_FAST_PATH_H

#include "infer/bind.h"
#include "infer/engine.h"
#include "rules/kit/outputs.h"
#include "rules/targets/conditions.h"
#include "rules/targets/devices.h"

op_entry enter_any_row;

tinfer_status leave_fast_path(const rule_call *call);

/* Takes the status that the family returned, whatever it is. */
tinfer_status end_any_form(rule_call *call, tinfer_status status);

/* Whether the row's typing rule and conditions accept the arguments as they are. */
ALWAYS_INLINE bool types_as_given(const tinfer_context *context, const tinfer_op *op,
                                  const tinfer_value *args, tinfer_dtype *dtypes)
{
    int verdict = op->typing(args, context->default_dtype, dtypes);

    return LIKELY(verdict == TYPING_ACCEPTED) ||
           (verdict == TYPING_UNUSUAL && !condition_that_holds(op, args, context->default_dtype));
}

/* The bits of all the devices that a call names: none for the CPU, and a device if it names one. */
typedef uint16_t device_bits;

ALWAYS_INLINE void add_device(device_bits *devices, const tinfer_device *device)
{
    device_bits bits;

    memcpy(&bits, device, sizeof bits);
    *devices |= bits;
}

ALWAYS_INLINE bool is_small_tensor(const tinfer_value *value, device_bits *devices)
{
    add_device(devices, &value->as.tensor->device);
    return is_small(value->as.tensor, true);
}

ALWAYS_INLINE bool is_small_optional(const tinfer_value *value, device_bits *devices)
{
    return is_none(value) || is_small_tensor(value, devices);
}

ALWAYS_INLINE bool is_small_list(const tinfer_value *value, device_bits *devices)
{
    tensor_list list = as_tensor_list(value);

    for (int i = 0; i < list.count; i++)
        if (!is_small_optional(&list.items[i], devices))
            return false;
    return true;
}

ALWAYS_INLINE bool note_device(const tinfer_value *value, device_bits *devices)
{
    if (!is_none(value))
        add_device(devices, &value->as.device);
    return true;
}

ALWAYS_INLINE bool is_strided(const tinfer_value *layout)
{
    return is_none(layout) || layout->as.integer == TINFER_STRIDED;
}

/* The device of the results; or -1 unless the devices suit each other and the target's table. */
__attribute__((pure)) int place_off_cpu(const target *asked, const tinfer_op *op,
                                        const tinfer_value *args, device_bits devices);

ALWAYS_INLINE bool place_fast_call(rule_call *call, device_bits devices)
{
    if (LIKELY(!devices))
        return true;

    int placed = place_off_cpu(call->target, call->op, call->args, devices);

    memcpy(&call->device, &(device_bits){(device_bits)placed}, sizeof call->device);
    return placed >= 0;
}

ALWAYS_INLINE tinfer_status end_fast_call(tinfer_result *result, size_t count)
{
    result->count = count;
    result->source = TINFER_SOURCE_RULE;
    return TINFER_OK;
}

/* For an operator that returns `count` things, none of them a list. */
ALWAYS_INLINE tinfer_status end_functional(rule_call *call, tinfer_status status, int count)
{
    tinfer_output *outputs = call->result->outputs;

    if (UNLIKELY(status != TINFER_OK || call->notes || call->next_output != outputs + count))
        return end_any_form(call, status);
    for (int i = 0; i < count; i++) {
        if (i)
            outputs[i].return_index = (uint8_t)i;
        if (outputs[i].tensor.dtype != call->dtypes[i]) {
            stamp_dtype(call, &outputs[i], call->dtypes[i]);
            if (UNLIKELY(call->notes))
                return end_any_form(call, status);
        }
    }
    return end_fast_call(call->result, (size_t)count);
}

/* For an operator that writes to this argument alone, and returns it. */
ALWAYS_INLINE tinfer_status end_in_destination(rule_call *call, tinfer_status status,
                                               uint16_t place)
{
    tinfer_output *output = call->result->outputs;
    tensor destination = call->args[place].as.tensor;
    /* A family that gives an out= itself has already done what the kernel does to it. */
    int last_kind = place ? TINFER_OUTPUT_VIEW : TINFER_OUTPUT_ARGUMENT;
    uint64_t inputs = call->op->tensor_arguments;
    const tinfer_dim *sizes;
    tinfer_dim *strides;

    if (UNLIKELY(status != TINFER_OK || call->notes || call->next_output != output + 1 ||
                 output->kind > last_kind || output->tensor.rank != destination->rank ||
                 call->dtypes[0] != destination->dtype ||
                 next_sharing_input(call, destination, &inputs)))
        return end_any_form(call, status);
    sizes = output->tensor.sizes;
    strides = (tinfer_dim *)output->tensor.strides;
    for (int i = destination->rank; i--;)
        if (UNLIKELY(sizes[i] != destination->sizes[i] || !destination->strides[i]))
            return end_any_form(call, status);
    for (int i = destination->rank; i--;)
        strides[i] = destination->strides[i];
    *output =
        (tinfer_output){.tensor = *destination, .kind = TINFER_OUTPUT_ARGUMENT, .argument = place};
    output->tensor.sizes = sizes;
    output->tensor.strides = strides;
    output->tensor.storage_bytes = storage_bytes_of(call, destination);
    output->tensor.contents = NULL;
    return end_fast_call(call->result, 1);
}

#endif

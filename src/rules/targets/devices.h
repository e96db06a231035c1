/* Where a call runs, and whether its tensors may lie where they do. devices.txt has the exceptions
 * that operators make. */
#ifndef TINFER_RULES_TARGETS_DEVICES_H
#define TINFER_RULES_TARGETS_DEVICES_H

#include "rules/kit/call.h"

typedef struct placement {
    tinfer_device results; /* where new tensors go */
    tinfer_device shared;  /* of the tensors; the CPU only if none of them is elsewhere */
    tinfer_device stray_device;
    uint8_t first; /* the first argument on `shared` */
    uint8_t stray; /* an argument that eager PyTorch rejects for its device, or NO_ARGUMENT */
} placement;

typedef struct items {
    const tinfer_value *next, *end;
} items;

static inline items items_of(const tinfer_value *argument)
{
    return UNLIKELY(argument->tag == TINFER_LIST)
               ? (items){argument->as.items, argument->as.items + argument->length}
               : (items){argument, argument + 1};
}

static inline bool is_same_device(tinfer_device one, tinfer_device other)
{
    return !memcmp(&one, &other, sizeof one);
}

/* Whether the call names this very device alone, as most do, and so needs no placing. */
ALWAYS_INLINE bool all_lie_on(const tinfer_op *op, const tinfer_value *args, tinfer_device device)
{
    for (uint64_t left = op->tensor_arguments; left; left &= left - 1)
        for (items each = items_of(&args[__builtin_ctzll(left)]); each.next < each.end; each.next++)
            if (each.next->tag == TINFER_TENSOR &&
                UNLIKELY(!is_same_device(each.next->as.tensor->device, device)))
                return false;
    return LIKELY(op->device_argument == NO_ARGUMENT) || is_none(&args[op->device_argument]) ||
           is_same_device(args[op->device_argument].as.device, device);
}

/* The arguments have their schema's tags. */
__attribute__((pure)) placement place_call(const tinfer_op *op, const tinfer_value *args);

COLD tinfer_status refuse_stray(rule_call *call, placement placed);

/* Moves the outputs of those returns that the operator leaves on the CPU. */
void place_returns(rule_call *call);

#endif

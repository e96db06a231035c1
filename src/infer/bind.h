/* Fitting the values that a caller gives to the parameters of a schema. */
#ifndef TINFER_INFER_BIND_H
#define TINFER_INFER_BIND_H

#include "rules/kit/call.h"
#include "types/result_type.h"

/* How well a value suits a parameter; overloads are chosen by this. */
typedef enum argument_fit {
    FIT_NONE,
    FIT_WRAPPED, /* a number where a tensor is wanted */
    FIT_GOOD     /* as it is, or after a plain change such as 2 to 2.0 or to [2, 2] */
} argument_fit;

argument_fit fit_argument(const parameter *wanted, tinfer_value value);

/* What keeps bound arguments from being plain numbers. */
enum { HAS_SYMBOLS = 1, HAS_UNKNOWN_DIMS = 2, HAS_UNKNOWN_RANK = 4 };

/* Replaces the call's `count` arguments by a full set with the schema's types and with strides,
 * or rejects them. Also sets the call's device. */
tinfer_status bind_arguments(rule_call *call, size_t count, unsigned *has);

static inline tinfer_tensor wrapped_number(const tinfer_value *number)
{
    return (tinfer_tensor){.dtype = number_dtype(number->tag),
                           .flags = TINFER_TENSOR_WRAPPED_NUMBER,
                           .contents = number};
}

/* Whether a tensor passes the checks of binding, needs nothing filled in, and has numbers for all
 * its dims. If so, this notes its device. */
bool is_fully_known(rule_call *call, tensor given);

/* Rules take a symbolic int under the tag of a number. */
tinfer_status untag_symbols(rule_call *call);

/* Outputs go to the first device that is not the CPU, since CPU scalars may join any call. */
static inline void note_device(rule_call *call, tinfer_device device)
{
    if (UNLIKELY(device.type) && !call->device.type)
        call->device = device;
}

#endif

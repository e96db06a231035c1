/* From the outputs of a shape family to those of the operator. */
#ifndef TINFER_INFER_FINISH_H
#define TINFER_INFER_FINISH_H

#include "rules/kit/outputs.h"

/* Takes the status that the family returned, and gives the call's. */
tinfer_status finish_outputs(rule_call *call, tinfer_status status);

/* Gives a callback's outputs their returns, and fails if they do not suit the schema. */
tinfer_status finish_added_outputs(rule_call *call);

/* A list whose items differ has no dtype of its own. */
static inline void stamp_dtype(rule_call *call, tinfer_output *output, tinfer_dtype dtype)
{
    if (dtype && dtype != output->tensor.dtype && output->kind != TINFER_OUTPUT_UNDEFINED)
        set_output_dtype(call, output, dtype);
}

/* Gives each output the dtype of its return, where the call has one for it. */
void stamp_dtypes(rule_call *call);

/* Makes the outputs of an in-place or out= operator the arguments that it writes them to. */
tinfer_status write_to_destinations(rule_call *call);

/* The next input, of those in `*left`, that lies on the storage of `destination`; or null. */
static inline tensor next_sharing_input(const rule_call *call, tensor destination, uint64_t *left)
{
    while (destination->storage && *left) {
        const tinfer_value *input = &call->args[__builtin_ctzll(*left)];

        *left &= *left - 1;
        if (input->tag == TINFER_TENSOR && input->as.tensor->storage == destination->storage &&
            input->as.tensor != destination)
            return input->as.tensor;
    }
    return NULL;
}

static inline size_t output_count(const rule_call *call)
{
    return (size_t)(call->next_output - call->result->outputs);
}

#endif

/* What the engine's short path and its general one share. */
#ifndef TINFER_INFER_ENGINE_H
#define TINFER_INFER_ENGINE_H

#include "infer/context.h"
#include "infer/finish.h"

ALWAYS_INLINE void begin_call(rule_call *call, const tinfer_context *context, const tinfer_op *op,
                              const tinfer_value *args, tinfer_result *result)
{
    call->next_output = result->outputs;
    call->unused = result->end;
    call->args = args;
    call->op = op;
    call->result = result;
    call->symbols = NULL;
    call->target = &context_or_default(context)->target;
    call->device = (tinfer_device){0};
    call->default_dtype = context_or_default(context)->default_dtype;
    call->notes = 0;
}

ALWAYS_INLINE void choose_device(rule_call *call, const tinfer_value *device)
{
    if (!is_none(device))
        call->device = device->as.device.type ? device->as.device : (tinfer_device){0};
}

ALWAYS_INLINE tinfer_status run_shape_rule(rule_call *call)
{
    if (call->op->device_argument != NO_ARGUMENT)
        choose_device(call, &call->args[call->op->device_argument]);
    return call->op->shape(call, call->args, &call->op->table->indices[call->op->bound]);
}

static inline bool is_answer(tinfer_status status)
{
    return status == TINFER_OK || status == TINFER_DATA_DEPENDENT;
}

static inline tinfer_status end_call(rule_call *call, tinfer_source source, tinfer_status status)
{
    tinfer_result *result = call->result;
    bool has_outputs = is_answer(status) || status == TINFER_NO_RULE;

    result->count = has_outputs ? output_count(call) : 0;
    result->source = source;
    result->unused = call->unused;
    result->error.status = status;
    result->error.op = call->op;
    return status;
}

/* These take any arguments at all, and any operator. */
tinfer_status infer_completing(tinfer_context *context, const tinfer_op *op,
                               const tinfer_value *args, size_t count, tinfer_result *result);
tinfer_status infer_generally(tinfer_context *context, const tinfer_op *op,
                              const tinfer_value *args, size_t count, tinfer_result *result);
tinfer_status infer_dtypes_generally(tinfer_context *context, const tinfer_op *op,
                                     const tinfer_value *args, size_t count, tinfer_dtype *dtypes,
                                     tinfer_error *error);

#endif

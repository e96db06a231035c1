/* What the engine's fast path and its general path share. */
#ifndef TINFER_INFER_ENGINE_H
#define TINFER_INFER_ENGINE_H

#include "infer/finish.h"
#include "infer/lookup.h"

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

ALWAYS_INLINE tinfer_status run_shape_rule(rule_call *call)
{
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
    result->error.op = handle_of(call->op);
    return status;
}

#endif

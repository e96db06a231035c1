/* The public ways in, and the parts of the short path that are not inlined. */
#include "infer/short_path.h"
#include "rules/kit/conditions.h"

tinfer_status start_again(short_call *begun)
{
    const rule_call *call = &begun->call;

    return infer_completing(begun->context, call->op, call->args, call->op->argument_count,
                            call->result);
}

tinfer_status end_any_form(short_call *begun, tinfer_status status)
{
    status = finish_outputs(&begun->call, status);
    if (status == TINFER_OK || status == TINFER_INVALID || status == TINFER_DATA_DEPENDENT)
        return end_call(&begun->call, TINFER_SOURCE_RULE, status);
    return start_again(begun);
}

/* Tensors that are not everyday ones stay on the short path if a closer look finds them sound. */
static inline bool is_sound(rule_call *call, const tinfer_value *value)
{
    return LIKELY(is_everyday_optional(call, value)) || is_fully_known(call, value->as.tensor);
}

static inline bool has_sound_tensors(rule_call *call)
{
    for (uint64_t left = call->op->tensor_arguments; left; left &= left - 1) {
        const tinfer_value *value = &call->args[__builtin_ctzll(left)];

        if (LIKELY(value->tag != TINFER_LIST)) {
            if (!is_sound(call, value))
                return false;
            continue;
        }
        for (uint32_t i = 0; i < value->length; i++)
            if (!is_sound(call, &value->as.items[i]))
                return false;
    }
    return true;
}

static inline bool accepts(int verdict, const tinfer_op *op, const tinfer_value *args,
                           tinfer_dtype default_dtype)
{
    return LIKELY(verdict == TYPING_ACCEPTED) ||
           (verdict == TYPING_UNUSUAL && !condition_that_holds(op, args, default_dtype));
}

ALWAYS_INLINE tinfer_status answer_any_row(short_call *begun, int verdict)
{
    rule_call *call = &begun->call;
    const tinfer_op *op = call->op;
    tinfer_status status;

    if (UNLIKELY(
            verdict == TYPING_LOOSE || !has_sound_tensors(call) ||
            !accepts(verdict, op, call->args, call->default_dtype) ||
            (op->layout_argument != NO_ARGUMENT && !is_strided(&call->args[op->layout_argument]))))
        return start_again(begun);
    status = run_shape_rule(call);
    if (op->flags & OP_ENDS_FUNCTIONAL)
        return end_functional(begun, status, op->return_count);
    if (op->flags & OP_ENDS_IN_TARGET)
        return end_in_target(begun, status, op->first_target);
    return end_any_form(begun, status);
}

tinfer_status go_on_with_any_row(short_call *begun, int verdict)
{
    return answer_any_row(begun, verdict);
}

tinfer_status enter_any_row(tinfer_context *context, const tinfer_op *op, const tinfer_value *args,
                            tinfer_result *result)
{
    short_call begun;

    return answer_any_row(&begun, begin_short_call(&begun, context, op, args, result));
}

/* A null handle is what a failed lookup gives. */
static COLD tinfer_status report_no_op(tinfer_error *error)
{
    return tinfer_error_set(error, TINFER_INVALID, "the operator is null: its lookup found none");
}

static COLD tinfer_status refuse_no_op(tinfer_result *result)
{
    result->count = 0;
    result->source = TINFER_SOURCE_NONE;
    return report_no_op(&result->error);
}

tinfer_status tinfer_infer(tinfer_context *context, const tinfer_op *op, const tinfer_value *args,
                           size_t count, tinfer_result *result)
{
    if (UNLIKELY(!op))
        return refuse_no_op(result);
    if (LIKELY(count == op->argument_count && op->entry))
        return op->entry(context, op, args, result);
    return infer_completing(context, op, args, count, result);
}

tinfer_status tinfer_infer_dtypes(tinfer_context *context, const tinfer_op *op,
                                  const tinfer_value *args, size_t count, tinfer_dtype *dtypes,
                                  tinfer_error *error)
{
    if (UNLIKELY(!op))
        return report_no_op(error);
    if (LIKELY(count == op->argument_count && op->typing && !(op->flags & OP_TYPED_BY_SHAPE))) {
        int verdict = op->typing(args, context_or_default(context)->default_dtype, dtypes);

        if (accepts(verdict, op, args, context_or_default(context)->default_dtype))
            return TINFER_OK;
    }
    return infer_dtypes_generally(context, op, args, count, dtypes, error);
}

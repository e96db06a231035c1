/* The public ways in, and the parts of the short path that are not inlined. */
#include "infer/short_path.h"

tinfer_status start_again(short_call *begun)
{
    const rule_call *call = &begun->call;

    return infer_generally(begun->context, call->op, call->args, call->op->argument_count,
                           call->result);
}

tinfer_status end_any_form(short_call *begun, tinfer_status status)
{
    status = finish_outputs(&begun->call, status);
    if (status == TINFER_OK || status == TINFER_INVALID || status == TINFER_DATA_DEPENDENT)
        return end_call(&begun->call, TINFER_SOURCE_RULE, status);
    return start_again(begun);
}

tinfer_status enter_any_row(tinfer_context *context, const tinfer_op *op, const tinfer_value *args,
                            tinfer_result *result)
{
    short_call begun;
    bool everyday = begin_short_call(&begun, context, op, args, result) &&
                    (op->layout_argument == NO_ARGUMENT || is_strided(&args[op->layout_argument]));
    tinfer_status status;

    for (uint64_t left = op->tensor_arguments; everyday && left; left &= left - 1) {
        const tinfer_value *value = &args[__builtin_ctzll(left)];

        everyday = value->tag == TINFER_LIST ? is_everyday_list(&begun.call, value)
                                             : is_everyday_optional(&begun.call, value);
    }
    if (UNLIKELY(!everyday))
        return start_again(&begun);
    status = run_shape_rule(&begun.call);
    if (op->flags & OP_ENDS_FUNCTIONAL)
        return end_functional(&begun, status, op->return_count);
    return op->flags & OP_ENDS_IN_PLACE ? end_in_place(&begun, status)
                                        : end_any_form(&begun, status);
}

tinfer_status tinfer_infer(tinfer_context *context, const tinfer_op *op, const tinfer_value *args,
                           size_t count, tinfer_result *result)
{
    if (LIKELY(count == op->argument_count && op->entry))
        return op->entry(context, op, args, result);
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

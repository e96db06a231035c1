/* The public ways in. Each finds the handle's row, and picks the fast or the general path. */
#include "infer/fast_path.h"
#include "infer/request.h"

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

/* Makes a handle the row that answers for it, if the table has one with as many returns. */
ALWAYS_INLINE bool find_row(const tinfer_op **op, table_set table)
{
    const tinfer_op *row;

    if (LIKELY(!((*op)->absent_from & table)))
        return true;
    row = row_in(*op, table);
    if (!row || row->return_count != (*op)->return_count)
        return false;
    *op = row;
    return true;
}

static NOINLINE tinfer_status infer_generally(tinfer_context *context, const tinfer_op *op,
                                              const tinfer_value *args, size_t count,
                                              tinfer_result *result)
{
    return answer_request(&(request){context, op, args, count, NULL}, result);
}

/* Defaults have their parameters' own tags, so leaving them out keeps no call from its entry. */
static NOINLINE tinfer_status enter_with_defaults(tinfer_context *context, const tinfer_op *op,
                                                  const tinfer_value *args, size_t count,
                                                  tinfer_result *result)
{
    tinfer_value full[MAX_PARAMETERS];

    for (size_t i = count; i < op->argument_count; i++) {
        uint16_t constant = op_parameter(op, i)->default_value;

        if (constant == NO_DEFAULT)
            return infer_generally(context, op, args, count, result);
        full[i] = op->table->constants[constant];
    }
    for (size_t i = 0; i < count; i++)
        full[i] = args[i];
    return op->entry(context_or_default(context), op, full, result);
}

static NOINLINE tinfer_status choose_path(tinfer_context *context, const tinfer_op *op,
                                          const tinfer_value *args, size_t count,
                                          tinfer_result *result)
{
    const tinfer_context *options = context_or_default(context);

    if (UNLIKELY(!op))
        return refuse_no_op(result);
    if (!find_row(&op, options->target.table) || !op->entry || count > op->argument_count)
        return infer_generally(context, op, args, count, result);
    return count == op->argument_count ? op->entry(options, op, args, result)
                                       : enter_with_defaults(context, op, args, count, result);
}

/* The commonest choice is made here, where it takes no register but the arguments'. */
tinfer_status tinfer_infer(tinfer_context *context, const tinfer_op *op, const tinfer_value *args,
                           size_t count, tinfer_result *result)
{
    if (LIKELY(context && op && !(op->absent_from & context->target.table) &&
               count == op->argument_count && op->entry))
        return op->entry(context, op, args, result);
    return choose_path(context, op, args, count, result);
}

static NOINLINE bool answers_for_devices(const target *asked, const tinfer_op *op,
                                         const tinfer_value *args)
{
    placement placed = place_call(op, args);

    return answers_for(asked, placed.shared) && answers_for(asked, placed.results);
}

tinfer_status tinfer_infer_dtypes(tinfer_context *context, const tinfer_op *op,
                                  const tinfer_value *args, size_t count, tinfer_dtype *dtypes,
                                  tinfer_error *error)
{
    const tinfer_context *options = context_or_default(context);

    if (UNLIKELY(!op))
        return report_no_op(error);
    if (LIKELY(find_row(&op, options->target.table) && count == op->argument_count && op->typing &&
               !(op->flags & OP_TYPED_BY_SHAPE) && types_as_given(options, op, args, dtypes) &&
               (!options->target.tensors_choose || all_lie_on(op, args, (tinfer_device){0}) ||
                answers_for_devices(&options->target, op, args))))
        return TINFER_OK;
    return answer_dtypes_request(&(request){context, op, args, count, dtypes}, error);
}

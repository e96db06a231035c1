#include "infer/finish.h"

#include "rules/kit/outputs.h"
#include "rules/targets/devices.h"

static bool returns_tensor_list(const tinfer_op *op, size_t index)
{
    const unsigned both = TINFER_PARAMETER_TENSOR | TINFER_PARAMETER_LIST;

    return (op_return(op, index)->flags & both) == both;
}

/* False when the outputs' count does not suit the schema. Several lists are of one length, unless
 * the family has numbered the returns itself. */
static bool assign_returns(rule_call *call)
{
    const tinfer_op *op = call->op;
    tinfer_output *output = call->result->outputs;
    size_t count = output_count(call), lists = 0, singles, length = 0;

    if (count && last_output(call)->return_index)
        return true;
    for (size_t i = 0; i < op->return_count; i++)
        lists += returns_tensor_list(op, i);
    singles = op->return_count - lists;
    if (lists && count > singles)
        length = lists == 1 ? count - singles : (count - singles) / lists;
    if (count != singles + lists * length)
        return false;
    for (size_t i = 0; i < op->return_count; i++)
        for (size_t left = lists && returns_tensor_list(op, i) ? length : 1; left; left--)
            (output++)->return_index = (uint8_t)i;
    return true;
}

void stamp_dtypes(rule_call *call)
{
    for (tinfer_output *output = call->result->outputs; output < call->next_output; output++)
        if (output->return_index < call->op->return_count)
            stamp_dtype(call, output, call->dtypes[output->return_index]);
}

static tinfer_status copy_views(rule_call *call)
{
    for (tinfer_output *view = call->result->outputs; view < call->next_output; view++) {
        TRY(output_contiguous(call, sizes_of(&view->tensor)));
        set_output_dtype(call, last_output(call), view->tensor.dtype);
        *view = *last_output(call);
        drop_outputs_from(call, last_output(call));
    }
    return TINFER_OK;
}

static bool asks_for_other_layout(const rule_call *call)
{
    uint8_t index = call->op->layout_argument;

    return index != NO_ARGUMENT && call->args[index].tag == TINFER_LAYOUT &&
           call->args[index].as.integer != TINFER_STRIDED;
}

static tinfer_status adapt_outputs(rule_call *call)
{
    const tinfer_op *op = call->op;

    if (op->flags & OP_ENDS_FUNCTIONAL && op->return_count == 1 && output_count(call) == 1 &&
        !op->places) {
        stamp_dtype(call, last_output(call), call->dtypes[0]);
        return TINFER_OK;
    }
    if (op->flags & OP_COPIES)
        TRY(copy_views(call));
    if (op->form != FORM_FUNCTIONAL)
        TRY(write_to_destinations(call));
    if ((op->return_count || op->form == FORM_FUNCTIONAL) && !assign_returns(call))
        return decline(call, "the shape rule's outputs do not suit the schema");
    stamp_dtypes(call);
    if (UNLIKELY(op->places))
        place_returns(call);
    return TINFER_OK;
}

tinfer_status finish_outputs(rule_call *call, tinfer_status status)
{
    if (status == TINFER_OK)
        status = adapt_outputs(call);
    if (UNLIKELY(asks_for_other_layout(call)))
        return decline(call, "only the strided layout has rules");
    if (LIKELY(!call->notes) || status == TINFER_BUFFER_TOO_SMALL || status == TINFER_OVER_LIMIT)
        return status;
    if (call->notes & NOTE_UNDECIDED)
        return decline(call, "the answer depends on sizes that are not known");
    if (call->notes & NOTE_OVERFLOW)
        return invalid(call, "a size of the result overflows, or is divided by zero");
    if (status == TINFER_OK)
        return FAIL(call, TINFER_DATA_DEPENDENT, "the result depends on the tensors' contents", 0);
    return status;
}

static tinfer_status check_aliased_arguments(rule_call *call)
{
    for (tinfer_output *output = call->result->outputs; output < call->next_output; output++)
        if ((output->kind == TINFER_OUTPUT_VIEW || output->kind == TINFER_OUTPUT_ARGUMENT) &&
            output->argument >= call->op->argument_count)
            return FAIL(call, TINFER_FAILED,
                        "its callback gave an alias of argument {}, past the last",
                        output->argument, 0);
    return TINFER_OK;
}

tinfer_status finish_added_outputs(rule_call *call)
{
    tinfer_output *output = call->result->outputs, *end = call->next_output;

    for (uint8_t i = 0; i < call->op->return_count; i++) {
        if (op_return(call->op, i)->flags & TINFER_PARAMETER_LIST) {
            while (output < end && output->return_index == i)
                output++;
        } else if (output < end) {
            output++->return_index = i;
        } else {
            return FAIL(call, TINFER_FAILED, "its callback gave no output for return {}", i, 0);
        }
    }
    for (; output < end; output++)
        if (output->return_index != TINFER_NOT_RETURNED)
            return FAIL(call, TINFER_FAILED, "its callback's output {} belongs to no return",
                        output - call->result->outputs, 0);
    return check_aliased_arguments(call);
}

#include "infer/error.h"

#include "rules/targets/target.h"

/* Marks an error whose first number is the place of a condition. The rest fill that one's holes. */
static const char condition_pattern[] = "a condition holds";

static int64_t fill_hole(const rule_call *call, unsigned hole)
{
    if (hole == HOLE_DEVICE)
        return WORDS(call->target->device == DEVICE_CPU ? "the CPU" : "the device");
    if (hole >= HOLE_SET)
        return (int64_t)aten_condition_sets[hole - HOLE_SET];
    return (int64_t)aten_condition_subject(hole, call->args, call->default_dtype);
}

static tinfer_dtype_set given_dtypes(const tinfer_value *values, size_t count)
{
    tinfer_dtype_set dtypes = 0;

    for (const tinfer_value *value = values; value < values + count; value++) {
        if (value->tag == TINFER_LIST)
            dtypes |= given_dtypes(value->as.items, value->length);
        else if (value->tag == TINFER_TENSOR || value->tag == TINFER_DTYPE)
            dtypes |= TINFER_DTYPE_BIT(tinfer_value_dtype(*value, TINFER_DTYPE_UNKNOWN));
    }
    return dtypes;
}

tinfer_status record_rejected_dtypes(rule_call *call, const condition *held)
{
    tinfer_error *error = &call->result->error;
    int64_t *number = error->numbers;

    if (!held)
        return decline(call, "the dtype of its result is not known for {A}",
                       (int64_t)given_dtypes(call->args, call->op->argument_count));
    error->pattern = condition_pattern;
    error->exception = (tinfer_exception)held->exception;
    *number++ = (int64_t)(held - aten_conditions);
    for (const uint16_t *hole = &aten_condition_messages[held->message]; *hole; hole++)
        *number++ = fill_hole(call, *hole);
    return (tinfer_status)held->status;
}

const condition *condition_of(const tinfer_error *error)
{
    return error->pattern == condition_pattern ? &aten_conditions[error->numbers[0]] : NULL;
}

const char *tinfer_error_condition(const tinfer_error *error)
{
    return condition_of(error) ? aten_condition_texts + condition_of(error)->text : NULL;
}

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
    error->exception = exception_under(held, call->op, call->args, call->default_dtype);
    *number++ = (int64_t)(held - aten_conditions);
    for (const uint16_t *hole = &aten_condition_messages[held->message]; *hole; hole++)
        *number++ = fill_hole(call, *hole);
    return (tinfer_status)held->status;
}

const condition *condition_of(const tinfer_error *error)
{
    return error->pattern == condition_pattern ? &aten_conditions[error->numbers[0]] : NULL;
}

/* Marks an item's error. What its outer call replaces lies at the end of the text. */
static const char item_pattern[] = "an item fails";

typedef struct replaced_fields {
    const tinfer_op *op;
    const char *pattern;
} replaced_fields;
enum { REPLACED_AT = sizeof((tinfer_error *)0)->text - sizeof(replaced_fields) };

tinfer_status fail_with_item(rule_call *call, const tinfer_error *item)
{
    tinfer_error *error = &call->result->error;

    *error = *item;
    error->pattern = item_pattern;
    error->text[REPLACED_AT - 1] = '\0';
    memcpy(error->text + REPLACED_AT, &(replaced_fields){item->op, item->pattern},
           sizeof(replaced_fields));
    return item->status;
}

bool item_error_of(const tinfer_error *error, tinfer_error *item)
{
    replaced_fields replaced;

    if (error->pattern != item_pattern)
        return false;
    memcpy(&replaced, error->text + REPLACED_AT, sizeof replaced);
    *item = *error;
    item->op = replaced.op;
    item->pattern = replaced.pattern;
    return true;
}

const char *tinfer_error_condition(const tinfer_error *error)
{
    tinfer_error item;
    const condition *held = condition_of(item_error_of(error, &item) ? &item : error);

    return held ? aten_condition_texts + held->text : NULL;
}

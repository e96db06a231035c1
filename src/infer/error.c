#include "infer/error.h"

#include "types/result_type.h"

#include <string.h>

_Static_assert((size_t)DTYPES_KEPT *MAX_PARAMETERS <= sizeof((tinfer_error *)0)->text,
               "an error has room for every argument");

static tinfer_dtype dtype_held(const tinfer_value *value)
{
    if (value->tag == TINFER_TENSOR)
        return value->as.tensor->dtype;
    return value->tag == TINFER_DTYPE ? (tinfer_dtype)value->as.integer : number_dtype(value->tag);
}

static void keep_distinct_dtypes(const tinfer_value *argument, char *kept)
{
    bool is_list = argument->tag == TINFER_LIST;
    size_t count = 0;

    for (uint32_t i = 0; i < (is_list ? argument->length : 1) && count < DTYPES_KEPT; i++) {
        tinfer_dtype dtype = dtype_held(is_list ? &argument->as.items[i] : argument);

        if (dtype && !memchr(kept, dtype, count))
            kept[count++] = (char)dtype;
    }
}

tinfer_status record_rejected_dtypes(rule_call *call, const condition *held)
{
    const tinfer_op *op = call->op;
    char *kept = call->result->error.text;
    tinfer_status status;

    memset(kept, 0, (size_t)op->argument_count * DTYPES_KEPT);
    for (size_t i = 0; i < op->argument_count; i++) {
        parameter_kind kind = op_parameter(op, i)->kind;

        if (kind == KIND_TENSOR || kind == KIND_SCALAR || kind == KIND_DTYPE)
            keep_distinct_dtypes(&call->args[i], kept + i * DTYPES_KEPT);
    }
    if (!held)
        return decline(call, "its dtype rule has no answer for {d}");
    status =
        FAIL(call, (tinfer_status)held->status,
             held->status == TINFER_NO_KERNEL ? "no kernel for {d}: there is none when {s}"
             : held->status == TINFER_INVALID ? "cannot take {d}: a call is invalid when {s}"
                                              : "it has no rule for {d}: there is none when {s}",
             WORDS(aten_condition_texts + held->text), 0);
    call->result->error.exception = (tinfer_exception)held->exception;
    return status;
}

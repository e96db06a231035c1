/* The calls that the real kernels reject, or for which a row has no answer, by their dtypes. */
#ifndef TINFER_RULES_CONDITIONS_H
#define TINFER_RULES_CONDITIONS_H

#include "rules/row.h"

/* A row's conditions end with one whose status is TINFER_OK. */
typedef struct condition {
    uint32_t text; /* in aten_condition_texts */
    uint16_t test;
    uint8_t status;
} condition;

/* Generated from the typing table. */
extern const condition aten_conditions[];
extern const char aten_condition_texts[];
bool aten_condition_holds(unsigned test, const tinfer_value *args, tinfer_dtype default_dtype);

/* The first of the row's conditions that holds, or null. The arguments have their schema's tags. */
static inline const condition *condition_that_holds(const tinfer_op *op, const tinfer_value *args,
                                                    tinfer_dtype default_dtype)
{
    for (const condition *each = &aten_conditions[op->conditions]; each->status; each++)
        if (aten_condition_holds(each->test, args, default_dtype))
            return each;
    return NULL;
}

#endif

#ifndef TINFER_INFER_ERROR_H
#define TINFER_INFER_ERROR_H

#include "rules/kit/call.h"
#include "rules/targets/conditions.h"

/* Records that a condition holds, or for null that a return has no dtype, and gives the status. */
COLD tinfer_status record_rejected_dtypes(rule_call *call, const condition *held);

/* The one that was recorded, or null. Its holes take the numbers from the second on. */
const condition *condition_of(const tinfer_error *error);

/* Fails a call on lists with the error of the call on one item, whose status this gives. */
COLD tinfer_status fail_with_item(rule_call *call, const tinfer_error *item);

/* False for an error that holds no item's. */
bool item_error_of(const tinfer_error *error, tinfer_error *item);

#endif

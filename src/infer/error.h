#ifndef TINFER_INFER_ERROR_H
#define TINFER_INFER_ERROR_H

#include "rules/kit/call.h"
#include "rules/targets/conditions.h"

/* {d} lists the dtypes that the error's `text` holds: DTYPES_KEPT bytes for each argument. */
enum { DTYPES_KEPT = 4 };

/* Records that a condition holds, or for null that a return has no dtype, and gives the status. */
COLD tinfer_status record_rejected_dtypes(rule_call *call, const condition *held);

#endif

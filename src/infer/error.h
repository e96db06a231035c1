#ifndef TINFER_INFER_ERROR_H
#define TINFER_INFER_ERROR_H

#include "rules/call.h"

/* Records that the row's condition of this number holds, and gives its status. */
COLD tinfer_status record_rejected_dtypes(rule_call *call, int condition_number);

#endif

/* Operators such as _foreach_add, which apply another operator to each item of their lists. */
#ifndef TINFER_INFER_ITEMWISE_H
#define TINFER_INFER_ITEMWISE_H

#include "rules/kit/call.h"

tinfer_status infer_itemwise(rule_call *call, tinfer_context *context);

#endif

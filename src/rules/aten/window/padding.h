/* A list of padding has two numbers for each dim, from the last dim backwards. */
#ifndef TINFER_RULES_ATEN_WINDOW_PADDING_H
#define TINFER_RULES_ATEN_WINDOW_PADDING_H

#include "rules/kit/rule.h"

RULE constant_pad_nd(rule_call *call, tensor self, int_list padding);

#endif

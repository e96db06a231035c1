/* What the operators on tensors share with those on sequences. */
#ifndef TINFER_RULES_ONNX_SLICING_H
#define TINFER_RULES_ONNX_SLICING_H

#include "rules/onnx/onnx_rule.h"

ONNX_RULE onnx_concat(rule_call *call, tensor_list inputs, optional_int axis);
ONNX_RULE onnx_split(rule_call *call, tensor input, int_list sizes, optional_int axis,
                     optional_int uneven_parts, optional_int even_parts);

#endif

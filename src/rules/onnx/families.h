/* The families of ONNX's own operators that those of ONNX Runtime build on. */
#ifndef TINFER_RULES_ONNX_FAMILIES_H
#define TINFER_RULES_ONNX_FAMILIES_H

#include "rules/onnx/folding.h"
#include "rules/onnx/slicing.h"

ONNX_RULE onnx_variadic(rule_call *call, tensor_list operands, fold operation);
ONNX_RULE onnx_gather(rule_call *call, tensor data, tensor indices, int64_t axis);
ONNX_RULE onnx_range(rule_call *call, loose_tensor start, loose_tensor limit, loose_tensor delta);
ONNX_RULE onnx_reduce(rule_call *call, tensor data, int_list axes, bool keep_dims,
                      bool none_means_none, fold operation);
ONNX_RULE onnx_matmul(rule_call *call, tensor left, tensor right);
ONNX_RULE onnx_gemm(rule_call *call, loose_tensor left, loose_tensor right, optional_tensor bias,
                    bool left_transposed, bool right_transposed);
ONNX_RULE onnx_convolution(rule_call *call, tensor input, loose_tensor weight, int64_t groups,
                           int_list kernel, int_list strides, int_list dilations, int_list pads,
                           string_value auto_pad);
ONNX_RULE onnx_pool(rule_call *call, tensor input, int_list kernel, int_list strides,
                    int_list dilations, int_list pads, string_value auto_pad, bool ceil_mode);
ONNX_RULE onnx_global_pool(rule_call *call, tensor input);
ONNX_RULE onnx_grid_sample(rule_call *call, tensor input, tensor grid);
ONNX_RULE onnx_recurrent(rule_call *call, loose_tensor input, loose_tensor weight,
                         loose_tensor recurrence, tinfer_dim hidden, string_value direction,
                         bool batch_first);

#endif

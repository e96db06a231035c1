/* The parts of cpu_kernels, and what they know of oneDNN. */
#ifndef TINFER_RULES_TARGETS_CPU_H
#define TINFER_RULES_TARGETS_CPU_H

#include "rules/targets/kernels.h"

tinfer_status cpu_convolution(rule_call *call, const convolution_call *asked, optional_tensor bias,
                              bool *channels_last);
tinfer_status cpu_convolution_backward(rule_call *call, const convolution_call *asked, tensor grad,
                                       any_value wanted, gradient_layout *layout);
tinfer_status cpu_attention(rule_call *call, const attention_call *asked, attention_kernel *kernel);
tinfer_status cpu_flash_attention_backward(rule_call *call, tensor query, tensor key);
tinfer_status cpu_mixed_recurrence(rule_call *call, const recurrent_call *asked);

/* Whether oneDNN is switched on, and computes in this dtype on the target's processor. */
tinfer_status onednn_takes(rule_call *call, tinfer_dtype dtype, bool *takes);

/* That oneDNN can convert `self` to the dtype that it computes in. */
tinfer_status require_onednn_converts(rule_call *call, tensor self, tinfer_dtype dtype);

#endif

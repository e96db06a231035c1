/* What the families of convolutions share. */
#ifndef TINFER_RULES_ATEN_WINDOW_CONVOLUTION_H
#define TINFER_RULES_ATEN_WINDOW_CONVOLUTION_H

#include "rules/aten/window/settings.h"
#include "rules/targets/kernels.h"

/* Checks the operands, and fills one size for each of the input's dims. */
tinfer_status convolved_sizes(rule_call *call, tensor input, tensor weight,
                              const convolution_settings *settings, tinfer_dim *sizes);

/* The same for one dim of a transposed convolution, with `extra` as its output padding. */
tinfer_status transposed_size(rule_call *call, tinfer_dim size, window sliding, tinfer_dim extra,
                              tinfer_dim *convolved);

HOT_RULE convolution(rule_call *call, tensor input, tensor weight, optional_tensor bias,
                     int_list stride, int_list padding, int_list dilation, bool transposed,
                     int_list output_padding, tinfer_dim groups);

#endif

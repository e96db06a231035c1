/* What a convolution and its gradients share: their checks, and the choice of a CPU kernel. */
#ifndef TINFER_RULES_ATEN_WINDOW_CONVOLUTION_H
#define TINFER_RULES_ATEN_WINDOW_CONVOLUTION_H

#include "rules/aten/window/images.h"
#include "rules/aten/window/settings.h"

typedef struct convolution_settings {
    int_list stride, padding, dilation, output_padding;
    tinfer_dim groups;
    bool transposed;
} convolution_settings;

/* Which results have their channels last. */
typedef struct convolution_layout {
    bool output, grad_input, grad_weight;
} convolution_layout;

/* Checks the operands, and fills one size for each of the input's dims. */
tinfer_status convolved_sizes(rule_call *call, tensor input, tensor weight,
                              const convolution_settings *settings, tinfer_dim *sizes);

/* The same for one dim of a transposed convolution, with `extra` as its output padding. */
tinfer_status transposed_size(rule_call *call, tinfer_dim size, window sliding, tinfer_dim extra,
                              tinfer_dim *convolved);

/* convolution, for operands of any kind. */
tinfer_status output_convolved(rule_call *call, tensor input, tensor weight, optional_tensor bias,
                               const convolution_settings *settings);

/* These two take operands that passed those checks, and an input that has elements. */
bool convolves_with_onednn(rule_call *call, tensor input, tensor weight,
                           const convolution_settings *settings);
convolution_layout layout_of_convolution(rule_call *call, tensor input, tensor weight,
                                         const convolution_settings *settings,
                                         const tinfer_dim *sizes);

SYMBOLIC_RULE convolution(rule_call *call, tensor input, tensor weight, optional_tensor bias,
                          int_list stride, int_list padding, int_list dilation, bool transposed,
                          int_list output_padding, tinfer_dim groups);

#endif

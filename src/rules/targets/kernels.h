/* What a family asks of the device: PyTorch picks among kernels by the operands and the target's
 * settings, and the pick shows in strides, undefined outputs and the dtypes that may be mixed. Each
 * device answers in files of its own. */
#ifndef TINFER_RULES_TARGETS_KERNELS_H
#define TINFER_RULES_TARGETS_KERNELS_H

#include "rules/kit/images.h"
#include "rules/targets/target.h"

typedef struct convolution_settings {
    int_list stride, padding, dilation, output_padding;
    tinfer_dim groups;
    bool transposed;
} convolution_settings;

/* Operands whose sizes fit, with an input that has elements. */
typedef struct convolution_call {
    tensor input, weight;
    const convolution_settings *settings;
    const tinfer_dim *sizes; /* of the result */
} convolution_call;

typedef struct gradient_layout {
    bool input_channels_last, weight_channels_last;
    bool weight_with_bias; /* the weight's gradient comes unasked with the bias's */
} gradient_layout;

/* Queries [...,L,E], keys [...,S,E] and values [...,S,V], whose sizes are not checked yet. */
typedef struct attention_call {
    tensor query, key, value;
    optional_tensor mask;
    double dropout;
    bool shares_heads;
} attention_call;

/* The dims of an operand of a fused kernel. */
enum { BATCH, HEADS, LENGTH, FEATURES, HEADED_RANK };

/* As at::SDPBackend numbers them. */
typedef enum attention_kernel { MATH_KERNEL, FLASH_KERNEL } attention_kernel;

/* One direction of one layer. */
typedef struct recurrent_weights {
    tensor input_weight, hidden_weight;
    optional_tensor input_bias, hidden_bias, projection;
} recurrent_weights;

typedef struct recurrent_call {
    tensor input; /* [time,batch,features], or the [steps,features] of packed sequences */
    tensor hidden;
    optional_tensor memory; /* an LSTM's */
    recurrent_weights weights;
    bool is_first_layer;
} recurrent_call;

/* The kernels that a composite operator reaches for some sizes only, which no table can tell. */
typedef enum inner_kernel {
    ADD_KERNEL,
    BMM_KERNEL,
    DIVIDE_KERNEL,
    DOT_KERNEL,
    FLIP_KERNEL,
    MM_KERNEL,
    SCALE_KERNEL,            /* mul's, for one number */
    SCAN_FOR_MEMBERS_KERNEL, /* isin's, for few test elements */
    SORT_KERNEL,
    SUM_KERNEL
} inner_kernel;

/* A status other than TINFER_OK is the kernel's rejection, or declines. */
typedef struct device_kernels {
    tinfer_status (*convolution)(rule_call *call, const convolution_call *asked,
                                 optional_tensor bias, bool *channels_last);
    tinfer_status (*convolution_backward)(rule_call *call, const convolution_call *asked,
                                          tensor grad, any_value wanted, gradient_layout *layout);
    tinfer_status (*attention)(rule_call *call, const attention_call *asked,
                               attention_kernel *kernel);
    tinfer_status (*flash_attention_backward)(rule_call *call, tensor query, tensor key);
    /* Asked only where the tensors differ in dtype. */
    tinfer_status (*mixed_recurrence)(rule_call *call, const recurrent_call *asked);
    /* Asked only where the two differ in dtype or sizes, and no approximation is wanted. */
    tinfer_status (*mixed_gelu_backward)(rule_call *call, tensor grad, tensor self);
    /* Whether max_pool1d has a kernel of its own, rather than pooling planes of height 1. */
    tinfer_status (*pools_lines)(rule_call *call, tensor self, bool *lines);
    /* Whether embedding_bag sums without noting each index's bag. */
    tinfer_status (*sums_bags_directly)(rule_call *call, tensor weight, optional_tensor scales,
                                        bool *directly);
    /* Declines unless a Fourier transform's result follows the order of its input's strides. */
    tinfer_status (*fourier_transform)(rule_call *call, tensor self);
    /* Asked only of dtypes that some kernels lack. */
    tinfer_status (*inner_kernel)(rule_call *call, inner_kernel kernel, tinfer_dtype dtype);
} device_kernels;

extern const device_kernels cpu_kernels;

/* Null for a device that has a table, but whose choices nobody has written down. */
static inline const device_kernels *kernels_of(const rule_call *call)
{
    return call->target->device == DEVICE_CPU ? &cpu_kernels : NULL;
}

/* TRY(ask_device(call, attention, &operands, &kernel)); */
#define ask_device(call, choice, ...)                                                              \
    (LIKELY(kernels_of(call)) ? kernels_of(call)->choice(call, __VA_ARGS__)                        \
                              : decline(call, "which kernel this device picks is not known"))

/* A family need not find out which kernels it reaches with one of these. */
static inline bool suits_every_kernel(tinfer_dtype dtype)
{
    return dtype_in(dtype,
                    DTYPE_RANGE(U8, I64) | STANDARD_FLOATING_DTYPES | DTYPE_RANGE(C64, C128));
}

static inline tinfer_status require_kernel(rule_call *call, inner_kernel kernel, tinfer_dtype dtype)
{
    return suits_every_kernel(dtype) || call->target->assumes_kernels
               ? TINFER_OK
               : ask_device(call, inner_kernel, kernel, dtype);
}

/* Whether autograd will record a call on this argument. */
static inline bool needs_gradient(const rule_call *call, tensor self)
{
    return self->flags & TINFER_TENSOR_REQUIRES_GRAD && setting_of(call, TINFER_SETTING_GRAD);
}

/* For the operators that name oneDNN, and so fail where it lacks the tensor's dtype. */
tinfer_status require_onednn_dtype(rule_call *call, tensor self);

#endif

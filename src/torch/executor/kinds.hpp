/* What an operator's kernel looks at besides its arguments. */
#ifndef TINFER_TORCH_EXECUTOR_KINDS_HPP
#define TINFER_TORCH_EXECUTOR_KINDS_HPP

#include <tinfer/op.h>

namespace tinfer
{

enum class KernelKind {
    chooses,   /* the usual one: it may pick an algorithm by libtorch's settings */
    layer,     /* it is a convolution or recurrent, and those have precisions of their own */
    foreign,   /* of another library, so it may look at anything */
    attention, /* it also picks among the attention kernels */
    pointwise, /* it promotes integers to the default dtype */
    allocates, /* it fills its result when algorithms are deterministic */
    draws,     /* it fills a tensor with random numbers, and reads none */
    plain
};

KernelKind kind_of(const tinfer_op *op);

} // namespace tinfer

#endif

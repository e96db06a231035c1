/* New tensors, for other families to build on. */
#ifndef TINFER_RULES_ATEN_FACTORY_FACTORY_H
#define TINFER_RULES_ATEN_FACTORY_FACTORY_H

#include "rules/kit/rule.h"

HOT_RULE tensor_like(rule_call *call, tensor self, memory_format format);
RULE contiguous_like(rule_call *call, tensor self);
RULE contiguous_broadcast(rule_call *call, tensor self, tensor other);

/* Tensor::to(dtype): `self` where it has that dtype. */
RULE converted(rule_call *call, tensor self, tinfer_dtype dtype);

RULE storage_clone(rule_call *call, tensor self);

/* at::native::clone_preserve_strides, which keeps gaps and offset unless the elements overlap. */
static inline tinfer_status output_clone_with_gaps(rule_call *call, tensor self)
{
    return is_expanded(call, self) ? output_like(call, self, NO_FORMAT) : storage_clone(call, self);
}

#endif

/* What the families of ONNX Runtime's operators have beyond onnx_rule.h. They are bound in
 * runtime.bind.
 *
 * A family checks only what the kernel does, since a check of symbolic sizes becomes an assumption
 * about the whole model. */
#ifndef TINFER_RULES_ONNX_RUNTIME_RUNTIME_RULE_H
#define TINFER_RULES_ONNX_RUNTIME_RUNTIME_RULE_H

#include "rules/onnx/families.h"

/* Requires a tensor to have one dim for each of these sizes, and leaves in each size what tells
 * more. Sizes start as unknown, and a null takes any. A tensor that is absent, or has no known
 * rank, passes.
 *
 *     TRY(MATCH(call, query, &batch, &length, NULL)); */
#define MATCH(call, self, ...)                                                                     \
    match_sizes(call, self, (tinfer_dim *const[]){__VA_ARGS__},                                    \
                sizeof((tinfer_dim *const[]){__VA_ARGS__}) / sizeof(tinfer_dim *))
tinfer_status match_sizes(rule_call *call, optional_tensor self, tinfer_dim *const *sizes,
                          int rank);

static inline bool has_rank_of(optional_tensor self, int rank)
{
    return self && self->rank == rank;
}

/* A descriptor to call another family on. It borrows the sizes, and has no contents. */
static inline tinfer_tensor with_sizes(loose_tensor self, int_list sizes)
{
    return (tinfer_tensor){.dtype = self->dtype, .rank = sizes.count, .sizes = sizes.items};
}

/* Dim `from` of `sizes` moves to `to`, and those between close up. */
void move_dim(shape *sizes, int from, int to);

/* A quantized operator rescales the elements that the plain one would pass on. */
static inline void forget_contents(rule_call *call)
{
    last_output(call)->tensor.contents = NULL;
}

#endif

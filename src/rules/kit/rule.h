/* All that a shape family needs. docs/adding-an-op.md is the guide. */
#ifndef TINFER_RULES_KIT_RULE_H
#define TINFER_RULES_KIT_RULE_H

#include "rules/kit/outputs.h"

/* A function defined with one of these can be bound to operators in a .bind file. After `call`, it
 * takes the types of operands.h, int64_t, tinfer_dim, double, bool and tinfer_dtype. Its tensors
 * have strides, a rank up to MAX_RANK, and no negative size, stride or offset.
 *
 * A SYMBOLIC_RULE, and all that it calls, touches sizes through dims.h alone. The engine declines
 * symbolic input for a plain RULE, which is also compiled for size. A HOT_RULE is a symbolic one
 * that is inlined into the engine's fast path; its file is listed in `hot_sources`. */
#define RULE __attribute__((cold)) tinfer_status
#define SYMBOLIC_RULE tinfer_status
#define HOT_RULE tinfer_status

#endif

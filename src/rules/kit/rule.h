/* All that a shape family needs. docs/adding-an-op.md is the guide. */
#ifndef TINFER_RULES_KIT_RULE_H
#define TINFER_RULES_KIT_RULE_H

#include "rules/kit/outputs.h"

/* A function defined with one of these can be bound to operators in a .bind file. After `call`, it
 * takes the types of operands.h, int64_t, tinfer_dim, double, bool and tinfer_dtype. Its tensors
 * have strides, a rank up to MAX_RANK, and no negative size, stride or offset.
 *
 * Any size or SymInt may be a symbol, so a rule computes and compares them through dims.h. A
 * COLD_RULE is compiled for size. A HOT_RULE is inlined into the engine's fast path; its file is
 * listed in `hot_sources`. */
#define RULE tinfer_status
#define COLD_RULE __attribute__((cold)) tinfer_status
#define HOT_RULE tinfer_status

#endif

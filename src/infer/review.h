/* Kernels skip some checks for sizes of 0 or 1, which rules make of a symbol all the same. An error
 * that may rest on that, or on a choice, is looked at again here. */
#ifndef TINFER_INFER_REVIEW_H
#define TINFER_INFER_REVIEW_H

#include "rules/kit/call.h"

/* Copies the arguments with a number, and a guard, for each dim whose hint lies within `farthest`
 * of 0. `*pinned` is null where there is no such dim. */
tinfer_status pin_to_hints(rule_call *call, tinfer_value args, int64_t farthest,
                           const tinfer_value **pinned);

/* Whether a fact from `first` on is a guess, beyond that a size is neither 0 nor 1. */
bool has_bold_guess(const rule_call *call, size_t first);

#endif

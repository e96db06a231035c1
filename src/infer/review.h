/* Rules take a symbolic size for one that is not 0, and a few for one that is not 1. An answer that
 * may rest on that, or an error that may rest on a choice, is looked at again here. */
#ifndef TINFER_INFER_REVIEW_H
#define TINFER_INFER_REVIEW_H

#include "rules/kit/call.h"

/* Whether a symbolic size of a tensor among the arguments is 0. It records what it chose. */
bool has_empty_argument(rule_call *call);

/* Copies the arguments with a number, and a guard, for each dim whose hint lies within `farthest`
 * of 0. `*pinned` is null where there is no such dim. */
tinfer_status pin_to_hints(rule_call *call, tinfer_value args, int64_t farthest,
                           const tinfer_value **pinned);

/* Whether a fact from `first` on is a guess, beyond that a size is neither 0 nor 1. */
bool has_bold_guess(const rule_call *call, size_t first);

#endif

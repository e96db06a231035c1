/* How a loss is reduced. */
#ifndef TINFER_RULES_ATEN_NN_LOSS_H
#define TINFER_RULES_ATEN_NN_LOSS_H

#include "rules/kit/rule.h"

enum { REDUCE_NONE, REDUCE_MEAN, REDUCE_SUM };

static inline tinfer_status require_reduction(rule_call *call, int64_t reduction)
{
    REQUIRE(reduction >= REDUCE_NONE && reduction <= REDUCE_SUM,
            "expected reduction to be 0 (none), 1 (mean) or 2 (sum), but got {}", reduction);
    return TINFER_OK;
}

ALWAYS_INLINE tinfer_status output_one_number(rule_call *call)
{
    draft result;

    TRY(begin_draft(call, 0, &result));
    return finish_contiguous(call, result);
}

/* Replaces the last output by its mean or sum. Any other number leaves it as it is. */
static inline tinfer_status reduce_loss(rule_call *call, int64_t reduction)
{
    tensor unreduced;

    if (reduction != REDUCE_MEAN && reduction != REDUCE_SUM)
        return TINFER_OK;
    TRY(take_output(call, &unreduced));
    return output_one_number(call);
}

#endif

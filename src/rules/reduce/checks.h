/* Checks that reductions and linear algebra share. */
#ifndef TINFER_RULES_REDUCE_CHECKS_H
#define TINFER_RULES_REDUCE_CHECKS_H

#include "rules/rule.h"

static inline tinfer_status require_contiguous(rule_call *call, tensor self)
{
    REQUIRE(is_contiguous(call, self), "expected {a} to be contiguous", ARG(self));
    return TINFER_OK;
}

static inline tinfer_status require_element_count(rule_call *call, tensor self, tinfer_dim count)
{
    REQUIRE(must_equal(call, element_count(call, self), count),
            "expected {a} to have {} elements, but got {}", ARG(self), count,
            element_count(call, self));
    return TINFER_OK;
}

/* For what a kernel relies on without checking. It may then fail, crash or return, so the failure
 * keeps its message but declines. */
static inline tinfer_status unchecked(tinfer_status status)
{
    return status == TINFER_INVALID ? TINFER_NO_RULE : status;
}

#endif

/* The steps that contractions are made of. Each gives the dtype that its operator does, and minds
 * the dtypes that it refuses. */
#ifndef TINFER_RULES_ATEN_LINALG_CONTRACTION_H
#define TINFER_RULES_ATEN_LINALG_CONTRACTION_H

#include "rules/kit/rule.h"

/* Whether a dim takes part in a product, rather than being broadcast. */
static inline bool is_long(rule_call *call, tensor self, int dim)
{
    return !dim_equal(call, size_at(self, dim), 1);
}

/* sum and mul */
tinfer_status output_sum(rule_call *call, tensor self, dim_set dims, bool keepdim);
tinfer_status output_multiplied(rule_call *call, tensor left, tensor right);

/* That bmm takes the dtypes of the two. */
tinfer_status require_contractible(rule_call *call, tensor left, tensor right);

#endif

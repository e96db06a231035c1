/* Sizes that a tensor's contents decide. */
#ifndef TINFER_RULES_ATEN_VIEW_CONTENTS_H
#define TINFER_RULES_ATEN_VIEW_CONTENTS_H

#include "rules/kit/rule.h"

/* The elements, where the caller told them and all are integers; else NO_LIST. */
tinfer_status known_integers(rule_call *call, tensor self, int_list *elements);

/* A new tensor: contiguous when every size is known, and data-dependent when one is not. */
tinfer_status output_partly_known(rule_call *call, int_list sizes);

/* The same with another order, in which `dim` is the outermost. */
tinfer_status output_partly_known_along(rule_call *call, int_list sizes, int dim);

/* How many of its elements some test of their values lets pass, which may not be known. */
static inline tinfer_dim count_among(rule_call *call, tensor self)
{
    return dim_from_contents(call, 0, element_count(call, self));
}

/* For the last output, a view whose place the contents decide. */
static inline void forget_offset(rule_call *call)
{
    last_output(call)->tensor.offset = TINFER_DIM_UNKNOWN;
    call->notes |= NOTE_DATA_DEPENDENT;
}

#endif

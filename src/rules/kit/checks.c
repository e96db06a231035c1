#include "rules/kit/checks.h"

tinfer_status require_sizes(rule_call *call, tensor self, int_list sizes)
{
    TRY(require_rank(call, self, sizes.count));
    for (int i = 0; i < sizes.count; i++)
        TRY(require_size(call, self, i, sizes.items[i]));
    return TINFER_OK;
}

tinfer_status require_expandable(rule_call *call, tensor self, int_list sizes)
{
    int added = sizes.count - self->rank;

    TRY(require_rank_between(call, self, 0, sizes.count));
    for (int i = 0; i < self->rank; i++)
        if (self->sizes[i] != 1)
            TRY(require_size(call, self, i, sizes.items[added + i]));
    return TINFER_OK;
}

tinfer_status require_filled_dims(rule_call *call, tensor self, dim_set dims)
{
    for (int i = 0; i < self->rank; i++)
        REQUIRE(self->sizes[i] != 0 || !(dims & DIM_BIT(i)),
                "expected {a} to have elements along dim {}, but it has size 0 there", ARG(self),
                i);
    return TINFER_OK;
}

tinfer_status decline_expanded_targets(rule_call *call)
{
    for (int i = 0; out_argument_at(call, i); i++)
        TRY(unchecked(require_no_overlap(call, out_argument_at(call, i))));
    return TINFER_OK;
}

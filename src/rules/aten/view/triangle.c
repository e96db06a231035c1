/* tril and triu. */
#include "rules/kit/rule.h"

COLD static bool has_packed_batch(rule_call *call, tensor self)
{
    tinfer_dim step = dim_mul(call, size_at(self, -2), size_at(self, -1));

    for (int i = self->rank - 3; i > 0; i--) {
        if (!dim_equal(call, self->strides[i], step))
            return false;
        step = dim_mul(call, step, self->sizes[i]);
    }
    return self->rank <= 3 || self->strides[0] == 0 || !breaks_run(call, self, 0, step);
}

HOT_RULE triangle_kept(rule_call *call, tensor self)
{
    draft result;

    TRY(require_rank_at_least(call, self, 2));
    /* In place, the kernel minds overlap only where it goes through a copy. */
    if (call->op->form == FORM_IN_PLACE && is_expanded(call, self) && !has_packed_batch(call, self))
        TRY(require_no_overlap(call, self));
    TRY(begin_draft(call, self->rank, &result));
    return finish_dense(call, result, self->sizes, NULL);
}

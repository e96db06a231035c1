/* Elements chosen by a mask, or by not being zero. */
#include "rules/aten/factory/factory.h"
#include "rules/aten/index/index.h"
#include "rules/aten/view/view.h"

RULE masked_select(rule_call *call, tensor self, tensor mask)
{
    if (out_argument(call))
        TRY(require_no_overlap(call, out_argument(call)));
    LET(joint, contiguous_broadcast(call, self, mask));
    return output_partly_known(call, DIMS(count_among(call, joint)));
}

RULE masked_select_backward(rule_call *call, tensor self, tensor mask)
{
    LET(joint, contiguous_broadcast(call, self, mask));
    LET(spread, expanded(call, self, sizes_of(joint)));
    return output_like(call, spread, NO_FORMAT);
}

RULE masked_scatter_backward(rule_call *call, tensor gradient, tensor mask, int_list sizes)
{
    LET(joint, contiguous_broadcast(call, gradient, mask));
    for (int i = 0; i < sizes.count; i++)
        if (sizes.items[i] == -1)
            return decline(call, "the contents of {a} are not known, and they decide the size -1",
                           ARG(mask));
    return output_contiguous(call, sizes);
}

/* The coordinates along one dim lie together. */
RULE nonzero_places(rule_call *call, tensor self)
{
    TRY(output_partly_known_along(call, DIMS(count_among(call, self), self->rank), 1));
    return require_out_apart(call, 0, self);
}

RULE nonzero_places_by_dim(rule_call *call, tensor self)
{
    tinfer_dim count = count_among(call, self);
    int rank = self->rank ? self->rank : 1;

    if (count == TINFER_DIM_UNKNOWN) {
        for (int i = 0; i < rank; i++)
            TRY(output_data_dependent(call, DIMS(count)));
        return TINFER_OK;
    }
    LET(places, output_contiguous(call, DIMS(rank, count)));
    for (int i = 0; i < rank; i++)
        TRY(selected(call, places, 0, i));
    return TINFER_OK;
}

RULE nonzero_static(rule_call *call, tensor self, tinfer_dim size)
{
    TRY(output_contiguous(call, DIMS(size, self->rank)));
    return require_out_apart(call, 0, self);
}

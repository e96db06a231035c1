/* Elements chosen by a mask, or by not being zero. */
#include "rules/aten/factory/factory.h"
#include "rules/aten/index/index.h"
#include "rules/aten/view/view.h"

SYMBOLIC_RULE masked_select(rule_call *call, tensor self, tensor mask)
{
    LET(joint, contiguous_broadcast(call, self, mask));
    return output_partly_known(call, DIMS(count_among(joint)));
}

SYMBOLIC_RULE masked_select_backward(rule_call *call, tensor self, tensor mask)
{
    LET(joint, contiguous_broadcast(call, self, mask));
    LET(spread, expanded(call, self, sizes_of(joint)));
    return output_like(call, spread, NO_FORMAT);
}

SYMBOLIC_RULE masked_scatter_backward(rule_call *call, tensor gradient, tensor mask, int_list sizes)
{
    LET(joint, contiguous_broadcast(call, gradient, mask));
    for (int i = 0; i < sizes.count; i++)
        if (sizes.items[i] == -1)
            return decline(call, "the size -1 depends on the contents of {a}", ARG(mask));
    return output_contiguous(call, sizes);
}

SYMBOLIC_RULE nonzero_places(rule_call *call, tensor self)
{
    return output_partly_known(call, DIMS(count_among(self), self->rank));
}

SYMBOLIC_RULE nonzero_places_by_dim(rule_call *call, tensor self)
{
    for (int i = 0; i < self->rank || i == 0; i++)
        TRY(output_partly_known(call, DIMS(count_among(self))));
    return TINFER_OK;
}

SYMBOLIC_RULE nonzero_static(rule_call *call, tensor self, tinfer_dim size)
{
    return output_contiguous(call, DIMS(size, self->rank));
}

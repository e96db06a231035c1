/* The result of a reduction in general: reduce.c has short cuts for tensors with elements. */
#include "rules/aten/reduce/reduce.h"

tinfer_status output_reduced(rule_call *call, tensor self, dim_set dims, bool keepdim)
{
    int kept = 0;
    draft result;

    TRY(begin_draft(call, self->rank, &result));
    for (int i = 0; i < self->rank; i++, dims >>= 1) {
        result.sizes[kept] = dims & 1 ? 1 : self->sizes[i];
        kept += keepdim || !(dims & 1);
    }
    return finish_contiguous(call, (draft){result.sizes, result.sizes + kept, kept});
}

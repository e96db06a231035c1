/* The results of reductions in general: reduce.c has short cuts for tensors with elements. */
#include "rules/reduce/reduce.h"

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

tinfer_status output_twin(rule_call *call)
{
    const tinfer_tensor *first = &last_output(call)->tensor;
    draft twin;

    TRY(begin_draft(call, first->rank, &twin));
    for (int i = 0; i < twin.rank; i++) {
        twin.sizes[i] = first->sizes[i];
        twin.strides[i] = first->strides[i];
    }
    push_fresh(call, twin, first->storage_bytes)->tensor.dtype = first->dtype;
    return TINFER_OK;
}

tinfer_status output_argument_as(rule_call *call, tensor target, tensor wanted)
{
    TRY(output_view(call, target, sizes_of(wanted), wanted->strides, target->offset));
    last_output(call)->kind = TINFER_OUTPUT_ARGUMENT;
    return TINFER_OK;
}

#include "rules/onnx/runtime/runtime_rule.h"

tinfer_status match_sizes(rule_call *call, optional_tensor self, tinfer_dim *const *sizes, int rank)
{
    if (!self || self->rank < 0)
        return TINFER_OK;
    TRY(require_rank(call, self, rank));
    for (int i = 0; i < rank; i++)
        if (sizes[i])
            TRY(merge_size(call, sizes[i], self, i));
    return TINFER_OK;
}

void move_dim(shape *sizes, int from, int to)
{
    tinfer_dim moved = sizes->sizes[from];

    for (int i = from, step = to > from ? 1 : -1; i != to; i += step)
        sizes->sizes[i] = sizes->sizes[i + step];
    sizes->sizes[to] = moved;
}

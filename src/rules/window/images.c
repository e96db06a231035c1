#include "rules/window/images.h"

bool has_channels_last_strides(rule_call *call, tensor self)
{
    const tinfer_dim *sizes = self->sizes, *strides = self->strides;

    if (is_surely_channels_last(call, self))
        return true;
    if (self->rank == 3) {
        const tinfer_tensor widened = {
            .rank = 4,
            .sizes = (const tinfer_dim[]){sizes[0], sizes[1], 1, sizes[2]},
            .strides = (const tinfer_dim[]){strides[0], strides[1],
                                            dim_mul(call, sizes[2], strides[2]), strides[2]}};

        return suggested_format(call, &widened) != TINFER_CONTIGUOUS_FORMAT;
    }
    return suggested_format(call, self) != TINFER_CONTIGUOUS_FORMAT;
}

tinfer_status finish_channels_last(rule_call *call, draft filled)
{
    tinfer_dim step = filled.sizes[1], bytes = 0;
    bool plain = step > 0;
    dim_order order;

    filled.strides[1] = 1;
    for (int i = filled.rank - 1; plain && i > 0; i--) {
        int dim = i == 1 ? 0 : i;

        filled.strides[dim] = step;
        plain = filled.sizes[dim] > 0 && !__builtin_mul_overflow(step, filled.sizes[dim], &step);
    }
    if (LIKELY(plain && !__builtin_mul_overflow(step, item_size(call->dtypes[0]), &bytes))) {
        push_fresh(call, filled, bytes);
        return TINFER_OK;
    }
    channels_last_order(filled.rank, order);
    return output_in_order(call, INTS(filled.sizes, filled.rank), order);
}

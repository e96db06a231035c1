#include "rules/kit/images.h"

/* Four sizes of this many bits, times an item size, cannot overflow. */
enum { PLANE_BITS = 14 };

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

tinfer_status output_planes(rule_call *call, const tinfer_dim sizes[4], bool channels_last)
{
    const tinfer_dim batch = sizes[0], channels = sizes[1], height = sizes[2], width = sizes[3];
    tinfer_dim item, elements;
    draft result;

    if (UNLIKELY((((uint64_t)batch - 1) | ((uint64_t)channels - 1) | ((uint64_t)height - 1) |
                  ((uint64_t)width - 1)) >>
                 PLANE_BITS))
        return output_in_format(call, INTS(sizes, 4),
                                channels_last ? TINFER_CHANNELS_LAST : TINFER_CONTIGUOUS_FORMAT);
    item = channels * height * width;
    elements = batch * item;
    TRY(begin_draft(call, 4, &result));
    result.sizes[0] = batch;
    result.sizes[1] = channels;
    result.sizes[2] = height;
    result.sizes[3] = width;
    result.strides[0] = item;
    result.strides[1] = channels_last ? 1 : height * width;
    result.strides[2] = channels_last ? width * channels : width;
    result.strides[3] = channels_last ? channels : 1;
    push_fresh(call, result, elements * item_size(call->dtypes[0]));
    return TINFER_OK;
}

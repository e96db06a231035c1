/* The ranks and layouts of images: [batch,] channels, *space. `space` counts the last dims. */
#ifndef TINFER_RULES_KIT_IMAGES_H
#define TINFER_RULES_KIT_IMAGES_H

#include "rules/kit/rule.h"

enum { MAX_SPACE = 3, MAX_IMAGE_RANK = MAX_SPACE + 2 };

/* Of a window's stride, padding or the like. One number stands for every dim of space. */
static inline tinfer_dim setting_at(int_list setting, int dim)
{
    return setting.items[setting.count == 1 ? 0 : dim];
}

static inline tinfer_status require_image_rank(rule_call *call, tensor self, int64_t space)
{
    REQUIRE(space >= 1 && space <= MAX_SPACE, "expected 1 to {} dims of space, but got {}",
            MAX_SPACE, space);
    return require_rank_between(call, self, (int)space + 1, (int)space + 2);
}

/* Only the batch may be empty. */
static inline tinfer_status require_images(rule_call *call, tensor self, int64_t space)
{
    TRY(require_image_rank(call, self, space));
    return require_filled_from(call, self, self->rank - (int)space - 1);
}

/* Of rank 3, this asks about the [N,C,1,L] view that 1-d operators hand to 2-d kernels. */
bool has_channels_last_strides(rule_call *call, tensor self);

/* A quick test that nearly every contiguous tensor with a number of channels passes, and no
 * channels-last one. The rank is 2 or more. */
ALWAYS_INLINE bool is_surely_channels_first(tensor self)
{
    return self->strides[self->rank - 1] == 1 && (self->sizes[1] > 1 || self->strides[1] > 1);
}

/* The very strides of a new 2-d channels-last tensor, where they are not also contiguous ones. */
ALWAYS_INLINE bool is_surely_channels_last(rule_call *call, tensor self)
{
    const tinfer_dim *sizes = self->sizes, *strides = self->strides;

    return self->rank == 4 && !call->symbols && strides[1] == 1 && strides[3] == sizes[1] &&
           strides[2] == sizes[3] * strides[3] && strides[0] == sizes[2] * strides[2] &&
           strides[0] > 1 && sizes[0];
}

ALWAYS_INLINE bool looks_channels_last(rule_call *call, tensor self)
{
    return self->rank >= 3 && self->rank <= MAX_IMAGE_RANK && !is_surely_channels_first(self) &&
           has_channels_last_strides(call, self);
}

/* Tensor::suggest_memory_format is one of the channels-last formats. */
ALWAYS_INLINE bool suggests_channels_last(rule_call *call, tensor self)
{
    return self->rank > 3 && looks_channels_last(call, self);
}

/* An input without a batch never passes its layout on. */
ALWAYS_INLINE bool is_channels_last_batch(rule_call *call, tensor self, int64_t space)
{
    return self->rank == space + 2 && looks_channels_last(call, self);
}

/* A new [N,C,H,W], which models ask for more than any other rank. */
tinfer_status output_planes(rule_call *call, const tinfer_dim sizes[4], bool channels_last);

static inline tinfer_status output_images(rule_call *call, int_list sizes, bool channels_last)
{
    dim_order order;

    if (sizes.count == 4)
        return output_planes(call, sizes.items, channels_last);
    if (!channels_last)
        return output_contiguous(call, sizes);
    channels_last_order(sizes.count, order);
    return output_in_order(call, sizes, order);
}

static inline tinfer_status output_images_like(rule_call *call, tensor self, bool channels_last)
{
    return output_images(call, sizes_of(self), channels_last);
}

static inline tinfer_status finish_images(rule_call *call, draft filled, bool channels_last)
{
    return channels_last ? output_images(call, INTS(filled.sizes, filled.rank), true)
                         : finish_contiguous(call, filled);
}

#endif

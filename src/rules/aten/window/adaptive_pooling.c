/* Pooling, and its inverse, where the caller chooses the output size. */
#include "rules/kit/images.h"

static tinfer_status output_resized(rule_call *call, tensor self, int_list space,
                                    bool channels_last)
{
    draft result;

    TRY(begin_resized_draft(call, self, space, &result));
    return finish_images(call, result, channels_last);
}

static bool keeps_channels_last(rule_call *call, tensor self, int64_t space)
{
    return space < 3 && is_channels_last_batch(call, self, space);
}

RULE adaptive_avg_pool_kernel(rule_call *call, int64_t space, tensor self, int_list size)
{
    TRY(require_list_length(call, size, space, "output_size"));
    TRY(require_image_rank(call, self, space));
    TRY(require_filled_from(call, self, space < 3 ? self->rank - (int)space : 1));
    return output_resized(call, self, size, keeps_channels_last(call, self, space));
}

/* Only for a batch does the kernel lay out an out= that has the right sizes already. */
RULE adaptive_avg_pool2d_out(rule_call *call, tensor self, int_list size, tensor out)
{
    LET(pooled, adaptive_avg_pool_kernel(call, 2, self, size));
    if (self->rank == 4 || !same_sizes(call, sizes_of(out), sizes_of(pooled)))
        return output_same(call, pooled);
    TRY(require_no_overlap(call, out));
    return output_same(call, out);
}

/* Pooling to one element is a mean, which takes any rank and an empty input. */
RULE adaptive_avg_pool(rule_call *call, int64_t space, tensor self, int_list size)
{
    TRY(require_list_length(call, size, space, "output_size"));
    if (space == 1)
        TRY(require_image_rank(call, self, space));
    for (int i = 0; i < size.count; i++)
        if (!dim_equal(call, size.items[i], 1))
            return adaptive_avg_pool_kernel(call, space, self, size);
    TRY(require_rank_at_least(call, self, (int)space));
    return output_resized(call, self, size, is_channels_last_batch(call, self, space));
}

static tinfer_status check_gradient(rule_call *call, int64_t space, tensor grad, tensor self)
{
    TRY(require_image_rank(call, grad, space));
    TRY(require_filled_from(call, grad, 1));
    TRY(require_rank(call, self, grad->rank));
    return require_same_leading_sizes(call, self, grad, grad->rank - (int)space);
}

RULE adaptive_pool_backward(rule_call *call, int64_t space, tensor grad, tensor self,
                            optional_tensor indices)
{
    if (space == 3 && !indices)
        TRY(require_dim(call, self, -4));
    TRY(check_gradient(call, space, grad, self));
    if (indices)
        TRY(require_sizes(call, indices, sizes_of(grad)));
    return output_images_like(call, self, keeps_channels_last(call, self, space));
}

RULE adaptive_max_pool(rule_call *call, int64_t space, tensor self, int_list size)
{
    TRY(require_list_length(call, size, space, "output_size"));
    TRY(require_image_rank(call, self, space));
    TRY(require_filled_from(call, self, 1));
    TRY(output_resized(call, self, size, keeps_channels_last(call, self, space)));
    return output_twin(call);
}

COLD_RULE fractional_max_pool(rule_call *call, int64_t space, tensor self, int_list kernel,
                              int_list size, tensor samples)
{
    int channel_dim;

    TRY(require_list_length(call, kernel, space, "kernel_size"));
    TRY(require_list_length(call, size, space, "output_size"));
    TRY(require_image_rank(call, self, space));
    TRY(require_filled_from(call, self, 1));
    channel_dim = self->rank - (int)space - 1;
    for (int i = 0; i < space; i++) {
        tinfer_dim available = self->sizes[channel_dim + 1 + i];

        /* The 3-d kernel leaves one element to spare. */
        REQUIRE(must_be_at_most(
                    call, dim_sub(call, dim_add(call, size.items[i], kernel.items[i]), space == 2),
                    available),
                "{} windows of size {} do not fit in size {}", size.items[i], kernel.items[i],
                available);
    }
    TRY(require_rank(call, samples, 3));
    TRY(require_at_least(call, samples->sizes[0], channel_dim ? self->sizes[0] : 1,
                         "the batch of random_samples"));
    TRY(require_same_size(call, self, channel_dim, samples, 1));
    TRY(require_size(call, samples, 2, space));
    TRY(output_resized(call, self, size, false));
    return output_twin(call);
}

COLD_RULE fractional_max_pool_backward(rule_call *call, int64_t space, tensor grad, tensor self,
                                       int_list size, tensor indices)
{
    draft pooled;

    TRY(require_dim(call, self, (int)space));
    TRY(require_list_length(call, size, space, "output_size"));
    TRY(require_image_rank(call, self, space));
    TRY(begin_resized_draft(call, self, size, &pooled));
    if (space == 3)
        TRY(require_dim(call, grad, self->rank - 1));
    TRY(require_sizes(call, grad, INTS(pooled.sizes, pooled.rank)));
    TRY(require_sizes(call, indices, sizes_of(grad)));
    return output_images_like(call, self, false);
}

COLD_RULE max_unpool(rule_call *call, int64_t space, tensor self, tensor indices, int_list size,
                     int_list stride, int_list padding)
{
    TRY(require_list_length(call, size, space, "output_size"));
    if (stride.given) {
        TRY(require_list_length(call, stride, space, "stride"));
        TRY(require_list_length(call, padding, space, "padding"));
    }
    for (int i = 0; i < stride.count; i++)
        TRY(require_at_least(call, stride.items[i], 1, "stride"));
    TRY(require_image_rank(call, self, space));
    TRY(require_sizes(call, indices, sizes_of(self)));
    TRY(require_filled_from(call, self, 1));
    if (space == 3 && out_argument(call))
        TRY(require_contiguous(call, out_argument(call)));
    TRY(output_resized(call, self, size, keeps_channels_last(call, self, space)));
    return self->rank == 3 ? keep_fitting_destination(call, false) : TINFER_OK;
}

/* Max and average pooling with a fixed window. */
#include "rules/aten/window/settings.h"
#include "rules/targets/kernels.h"

#include "rules/aten/view/view.h"

typedef struct pooling {
    int space;
    int_list kernel, stride, padding, dilation;
    bool ceil_mode;
} pooling;

static inline int_list stride_of(pooling pool)
{
    return pool.stride.count ? pool.stride : pool.kernel;
}

ALWAYS_INLINE window pooling_window(pooling pool, int dim)
{
    tinfer_dim padding = setting_at(pool.padding, dim);

    return (window){setting_at(pool.kernel, dim), setting_at(stride_of(pool), dim),
                    setting_at(pool.dilation, dim), padding, padding};
}

/* The kernels keep their settings in an `int`. */
static inline bool fits_kernel(window sliding)
{
    return (sliding.kernel | sliding.stride | sliding.dilation) <= INT32_MAX;
}

ALWAYS_INLINE tinfer_status check_pooling(rule_call *call, tensor self, pooling pool)
{
    TRY(require_image_rank(call, self, pool.space));
    REQUIRE(must_be_filled(call, size_at(self, -pool.space - 1)),
            "expected {a} to have channels, but it has size 0 at dim {}", ARG(self),
            self->rank - pool.space - 1);
    TRY(require_setting(call, pool.kernel, pool.space, "kernel_size"));
    TRY(require_setting(call, stride_of(pool), pool.space, "stride"));
    TRY(require_setting(call, pool.padding, pool.space, "padding"));
    return require_setting(call, pool.dilation, pool.space, "dilation");
}

/* Of a window that is valid. */
ALWAYS_INLINE tinfer_status check_pooling_window(rule_call *call, window sliding)
{
    REQUIRE(fits_kernel(sliding), "expected kernel_size, stride and dilation to fit 32 bits");
    REQUIRE(sliding.before <= sliding.kernel >> 1,
            "expected padding to be at most half the kernel size {}, but got {}", sliding.kernel,
            sliding.before);
    return TINFER_OK;
}

ALWAYS_INLINE tinfer_status pooled_sizes(rule_call *call, tensor self, pooling pool,
                                         tinfer_dim *sizes)
{
    int first;

    TRY(check_pooling(call, self, pool));
    first = self->rank - pool.space;
    sizes[0] = self->sizes[0];
    sizes[first - 1] = self->sizes[first - 1];
#pragma GCC unroll 2
    for (int i = 0; i < pool.space; i++) {
        window sliding = pooling_window(pool, i);

        TRY(slide_along(call, self, first + i, sliding, pool.ceil_mode, &sizes[first + i]));
        TRY(check_pooling_window(call, sliding));
    }
    return TINFER_OK;
}

/* The 3-d kernel sees an input without a batch as channels-last when it is so with one added. */
static bool is_unbatched_channels_last(rule_call *call, tensor self)
{
    const tinfer_dim *sizes = self->sizes, *strides = self->strides;
    const tinfer_tensor batched = {
        .rank = 5,
        .sizes = (const tinfer_dim[]){1, sizes[0], sizes[1], sizes[2], sizes[3]},
        .strides = (const tinfer_dim[]){1, strides[0], strides[1], strides[2], strides[3]}};

    return !is_contiguous(call, self) && is_contiguous_in(call, &batched, TINFER_CHANNELS_LAST_3D);
}

COLD static tinfer_status output_unbatched_volume(rule_call *call, tensor self, tensor read,
                                                  int_list sizes)
{
    static const dim_order channels_first_dim = {0, 3, 2, 1};

    REQUIRE(!suggests_channels_last(call, self) && !suggests_channels_last(call, read),
            "3-d max pooling does not take the 2-d channels-last format");
    if (!is_unbatched_channels_last(call, read))
        return output_contiguous(call, sizes);
    return output_in_order(call, sizes, channels_first_dim);
}

/* The channels-last kernel counts places in an integer as narrow as the elements. */
COLD static tinfer_status check_narrow_indices(rule_call *call, tensor self, int64_t space)
{
    int64_t most = item_size(self->dtype) == 1 ? INT8_MAX : INT16_MAX;
    bool channels_last = space == 3 && self->rank == 4 ? is_unbatched_channels_last(call, self)
                                                       : is_channels_last_batch(call, self, space);

    REQUIRE(!channels_last || is_surely_empty(self) ||
                must_be_at_most(
                    call,
                    product_of(call, sizes_between(self, self->rank - (int)space, self->rank)),
                    most),
            "a channels-last {a} of {t} may have at most {} elements in each channel", ARG(self),
            self->dtype, most);
    return TINFER_OK;
}

/* `read` is the tensor whose values the kernel reads. */
static inline tinfer_status output_maxima(rule_call *call, tensor self, tensor read, int64_t space,
                                          int_list sizes)
{
    if (UNLIKELY(space == 3 && self->rank == 4))
        return output_unbatched_volume(call, self, read, sizes);
    return output_images(call, sizes, is_channels_last_batch(call, self, space));
}

HOT_RULE max_pool(rule_call *call, int64_t space, tensor self, int_list kernel, int_list stride,
                  int_list padding, int_list dilation, bool ceil_mode, bool with_indices)
{
    const pooling pool = {(int)space, kernel, stride, padding, dilation, ceil_mode};
    tinfer_dim sizes[MAX_IMAGE_RANK];
    bool lines = false;

    TRY(pooled_sizes(call, self, pool, sizes));
    if (space == 1 && !with_indices)
        TRY(ask_device(call, pools_lines, self, &lines));
    if (lines)
        return output_contiguous(call, INTS(sizes, self->rank));
    if (UNLIKELY(dtype_in(self->dtype, DTYPE_BIT(U8) | DTYPE_BIT(I8) | DTYPE_BIT(I16))))
        TRY(check_narrow_indices(call, self, space));
    TRY(output_maxima(call, self, self, space, INTS(sizes, self->rank)));
    return with_indices ? output_twin(call) : TINFER_OK;
}

/* Without a batch, the 3-d kernel restrides its out= arguments only to make them channels-last. */
RULE max_pool3d_with_indices_out(rule_call *call, tensor self, int_list kernel, int_list stride,
                                 int_list padding, int_list dilation, bool ceil_mode)
{
    LET(maxima, max_pool(call, 3, self, kernel, stride, padding, dilation, ceil_mode, false));
    for (int i = 0; i < 2; i++) {
        TRY(output_same(call, maxima));
        if (self->rank == 4 && !is_unbatched_channels_last(call, self))
            TRY(keep_fitting_destination(call, false));
    }
    return TINFER_OK;
}

RULE max_pool_backward(rule_call *call, int64_t space, tensor grad, tensor self, int_list kernel,
                       int_list stride, int_list padding, int_list dilation, bool ceil_mode,
                       tensor indices)
{
    const pooling pool = {(int)space, kernel, stride, padding, dilation, ceil_mode};
    tinfer_dim sizes[MAX_IMAGE_RANK];

    /* The 3-d kernel follows the indices, and does not ask whether the window fits. */
    if (space == 3) {
        TRY(check_pooling(call, self, pool));
        TRY(require_images(call, self, 3));
        for (int i = 0; i < 3; i++) {
            TRY(require_valid_window(call, pooling_window(pool, i)));
            TRY(check_pooling_window(call, pooling_window(pool, i)));
        }
        TRY(require_dim(call, grad, -3));
        TRY(require_rank(call, grad, self->rank));
        TRY(require_same_leading_sizes(call, self, grad, self->rank - 3));
        TRY(require_filled_from(call, grad, self->rank - 3));
    } else {
        TRY(pooled_sizes(call, self, pool, sizes));
        TRY(require_dim(call, grad, self->rank - 3));
        TRY(require_sizes(call, grad, INTS(sizes, self->rank)));
    }
    TRY(require_dim(call, indices, self->rank - (int)space - 1));
    TRY(require_sizes(call, indices, sizes_of(grad)));
    return output_maxima(call, self, grad, space, sizes_of(self));
}

COLD_RULE quantized_max_pool(rule_call *call, int64_t space, tensor self, int_list kernel,
                             int_list stride, int_list padding, int_list dilation, bool ceil_mode)
{
    const pooling pool = {(int)space, kernel, stride, padding, dilation, ceil_mode};
    draft result;

    if (space == 2 && (kernel.count == 1 || padding.count == 1 || dilation.count == 1))
        return decline(call, "what the kernel reads past a setting of one number is not known");
    TRY(require_list_length(call, kernel, space, "kernel_size"));
    TRY(require_list_length(call, stride_of(pool), space, "stride"));
    TRY(require_list_length(call, padding, space, "padding"));
    TRY(require_list_length(call, dilation, space, "dilation"));
    if (space == 3)
        TRY(require_rank(call, self, 5));
    TRY(begin_draft(call, self->rank, &result));
    TRY(pooled_sizes(call, self, pool, result.sizes));
    if (space == 1 && self->rank == 3) {
        TRY(unsqueezed(call, self, 2));
        TRY(take_output(call, &self));
    }
    return finish_images(call, result,
                         suggests_channels_last(call, self) &&
                             is_contiguous_in(call, self, channels_last_format(self->rank)));
}

static tinfer_status averaged_sizes(rule_call *call, tensor self, const pooling *pool,
                                    optional_int divisor, tinfer_dim *sizes)
{
    REQUIRE(!divisor.given || divisor.value != 0, "expected divisor_override not to be 0");
    if (pool->space == 2)
        TRY(require_dim(call, self, -3));
    TRY(pooled_sizes(call, self, *pool, sizes));
    for (int i = 0; pool->space == 3 && i < 3; i++)
        REQUIRE(must_be_at_most(call, setting_at(pool->kernel, i), size_at(self, i - 3)),
                "a kernel of size {} does not fit in size {}", setting_at(pool->kernel, i),
                size_at(self, i - 3));
    return TINFER_OK;
}

RULE avg_pool(rule_call *call, int64_t space, tensor self, int_list kernel, int_list stride,
              int_list padding, bool ceil_mode, optional_int divisor)
{
    const pooling pool = {(int)space, kernel, stride, padding, DIMS(1), ceil_mode};
    draft result;

    TRY(begin_draft(call, self->rank, &result));
    TRY(averaged_sizes(call, self, &pool, divisor, result.sizes));
    return finish_images(call, result, space < 3 && is_channels_last_batch(call, self, space));
}

RULE avg_pool_backward(rule_call *call, int64_t space, tensor grad, tensor self, int_list kernel,
                       int_list stride, int_list padding, bool ceil_mode, optional_int divisor)
{
    const pooling pool = {(int)space, kernel, stride, padding, DIMS(1), ceil_mode};
    tinfer_dim sizes[MAX_IMAGE_RANK];

    TRY(averaged_sizes(call, self, &pool, divisor, sizes));
    TRY(require_dim(call, grad, self->rank - (int)space - 1));
    TRY(require_sizes(call, grad, INTS(sizes, self->rank)));
    return output_images_like(call, self, space < 3 && is_channels_last_batch(call, self, space));
}

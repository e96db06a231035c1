/* Upsampling and grid sampling. */
#include "rules/kit/images.h"
#include "rules/targets/target.h"

#include <math.h>

/* As grid_sampler numbers its interpolation modes. */
enum { BICUBIC = 2 };

/* A symbolic size is scaled by a fraction whose denominator is at most this. */
enum { FINEST_SCALE = 1024 };

static tinfer_status require_positive(rule_call *call, int_list sizes, const char *name)
{
    for (int i = 0; i < sizes.count; i++)
        TRY(require_at_least(call, sizes.items[i], 1, name));
    return TINFER_OK;
}

/* The AVX2 kernel for bytes takes any result to be packed. It also pads an RGB image that is not
 * channels-last to four channels, which overrun a result that is: a single pixel, for one. */
static COLD tinfer_status decline_odd_bytes(rule_call *call, tensor self, int_list size)
{
    optional_tensor out = out_argument(call);
    bool kept =
        out && same_sizes(call, sizes_of(out),
                          DIMS(self->sizes[0], self->sizes[1], size.items[0], size.items[1]));
    bool interleaved = kept && is_contiguous_in(call, out, TINFER_CHANNELS_LAST);

    if (kept && !interleaved && !is_contiguous(call, out))
        return decline(call,
                       "what this processor's kernel does to the strided bytes of {a} is not known",
                       ARG(out));
    if ((interleaved || dim_equal(call, product_of(call, size), 1)) &&
        dim_equal(call, self->sizes[1], 3) && !is_contiguous_in(call, self, TINFER_CHANNELS_LAST))
        return decline(
            call,
            "whether this processor's kernel can interleave planes of RGB bytes is not known");
    return TINFER_OK;
}

/* With `filters`, each result is a weighted sum of a plane's elements. */
HOT_RULE upsampling(rule_call *call, int64_t space, tensor self, int_list size, bool filters)
{
    draft result;

    TRY(require_list_length(call, size, space, "output_size"));
    TRY(require_rank(call, self, (int)space + 2));
    TRY(require_positive(call, size, "output_size"));
    TRY(require_filled_from(call, self, 1));
    if (filters && UNLIKELY(self->dtype == TINFER_U8))
        TRY(decline_odd_bytes(call, self, size));
    TRY(begin_resized_draft(call, self, size, &result));
    return finish_images(call, result, suggests_channels_last(call, self));
}

/* The denominator of the fraction that rounds to `scale`, or 0. */
static int64_t denominator_of(double scale)
{
    for (int64_t parts = 1; parts <= FINEST_SCALE; parts++)
        if (round(scale * (double)parts) / (double)parts == scale)
            return parts;
    return 0;
}

/* The kernel cuts a product of doubles to an integer. Where the fraction gives a whole number, that
 * product rounds to it too, unless the scale lies more than 2^-54 of itself below the fraction. */
static tinfer_status scale_size(rule_call *call, tinfer_dim size, double scale, tinfer_dim *scaled)
{
    double product = scale * (double)(is_number(size) ? size : 1);

    REQUIRE(product >= 0 && product < -(double)TINFER_DIM_MIN, "cannot scale size {} by {f}", size,
            REAL(scale));
    if (is_number(size)) {
        *scaled = (tinfer_dim)product;
        return TINFER_OK;
    }

    int64_t parts = denominator_of(scale);
    double whole = round(scale * (double)parts);

    if (parts && (fma(scale, (double)parts, -whole) >= -whole * 0x1p-54 ||
                  !dim_equal(call, dim_mod(call, size, parts), 0))) {
        *scaled = dim_div(call, dim_mul(call, size, (int64_t)whole), parts);
        return TINFER_OK;
    }
    TRY(dim_number(call, size, &size));
    return scale_size(call, size, scale, scaled);
}

RULE upsampling_by_size_or_scale(rule_call *call, int64_t space, tensor self, int_list size,
                                 any_value scales, bool filters)
{
    tinfer_dim scaled[MAX_SPACE];

    REQUIRE(size.given == is_none(scales), "expected exactly one of output_size and scale_factors");
    if (size.given)
        return upsampling(call, space, self, size, filters);
    REQUIRE(scales->tag == TINFER_LIST && scales->length == space && space <= MAX_SPACE,
            "expected scale_factors to have {} numbers, but got {}", space, scales->length);
    TRY(require_rank(call, self, (int)space + 2));
    for (int i = 0; i < space; i++)
        TRY(scale_size(call, self->sizes[i + 2], scalar_real(&scales->as.items[i]), &scaled[i]));
    return upsampling(call, space, self, INTS(scaled, (int)space), filters);
}

RULE upsampling_backward(rule_call *call, int64_t space, tensor grad, int_list size,
                         int_list input_size, bool keeps_format)
{
    TRY(require_list_length(call, size, space, "output_size"));
    TRY(require_list_length(call, input_size, space + 2, "input_size"));
    TRY(require_positive(call, size, "output_size"));
    TRY(require_positive(call, INTS(input_size.items + 2, size.count), "input_size"));
    if (space == 1)
        TRY(require_dim(call, grad, 0));
    TRY(require_rank(call, grad, input_size.count));
    for (int i = 0; i < grad->rank; i++)
        TRY(require_size(call, grad, i, i < 2 ? input_size.items[i] : size.items[i - 2]));
    return output_in_format(call, input_size,
                            keeps_format ? suggested_format(call, grad) : NO_FORMAT);
}

/* [N,C,*in] sampled at [N,*out,space] gives [N,C,*out]. */
static tinfer_status begin_sampled_draft(rule_call *call, optional_int space, tensor input,
                                         tensor grid, int64_t interpolation, draft *begun)
{
    TRY(require_dim(call, input, 0));
    TRY(require_dim(call, grid, 0));
    TRY(space.given ? require_rank(call, input, space.value == 2 ? 4 : 5)
                    : require_rank_between(call, input, 4, 5));
    TRY(require_rank(call, grid, input->rank));
    TRY(require_same_size(call, input, 0, grid, 0));
    TRY(require_size(call, grid, -1, input->rank - 2));
    TRY(require_filled_from(call, input, 2));
    REQUIRE(input->rank == 4 || interpolation != BICUBIC, "bicubic sampling is only 2-d");
    return begin_resized_draft(call, input, sizes_between(grid, 1, grid->rank - 1), begun);
}

RULE grid_sampler(rule_call *call, optional_int space, tensor input, tensor grid,
                  int64_t interpolation)
{
    draft result;

    TRY(begin_sampled_draft(call, space, input, grid, interpolation, &result));
    return finish_contiguous(call, result);
}

RULE grid_sampler_backward(rule_call *call, optional_int space, tensor grad, tensor input,
                           tensor grid, int64_t interpolation, any_value wanted)
{
    draft sampled;

    TRY(begin_sampled_draft(call, space, input, grid, interpolation, &sampled));
    if (is_none(wanted))
        TRY(require_dim(call, grad, 3));
    TRY(require_sizes(call, grad, INTS(sampled.sizes, sampled.rank)));
    TRY(is_wanted(wanted, 0) ? output_contiguous(call, sizes_of(input)) : output_undefined(call));
    return output_contiguous(call, sizes_of(grid));
}

static tinfer_status affine_grid_sizes(rule_call *call, int_list size, shape *grid)
{
    REQUIRE(size.count == 4 || size.count == 5, "expected size to have 4 or 5 numbers, but got {}",
            size.count);
    grid->rank = 0;
    shape_push(grid, size.items[0]);
    shape_append(grid, INTS(size.items + 2, size.count - 2));
    shape_push(grid, size.count - 2);
    return TINFER_OK;
}

static tinfer_status require_grid_kernel(rule_call *call, tensor self, int_list size)
{
    if (item_size(self->dtype) != 2 || !is_floating(self->dtype) || call->target->assumes_kernels)
        return TINFER_OK;
    for (int i = 2; i < size.count; i++)
        if (dim_less(call, size.items[i], 2))
            return no_kernel(call, "no kernel makes a side of one point in {t}", self->dtype);
    return TINFER_OK;
}

RULE affine_grid_generator(rule_call *call, tensor theta, int_list size)
{
    tinfer_dim width;
    shape grid;

    TRY(affine_grid_sizes(call, size, &grid));
    TRY(require_dim(call, theta, 2));
    TRY(require_rank(call, theta, 3));
    TRY(require_grid_kernel(call, theta, size));
    /* An empty product can be viewed as the grid whatever its width. */
    width = product_of(call, shape_sizes(&grid)) == 0 ? theta->sizes[1] : size.count - 2;
    TRY(require_sizes(call, theta, DIMS(size.items[0], width, size.count - 1)));
    return output_contiguous(call, shape_sizes(&grid));
}

RULE affine_grid_generator_backward(rule_call *call, tensor grad, int_list size)
{
    shape grid;

    TRY(affine_grid_sizes(call, size, &grid));
    TRY(require_sizes(call, grad, shape_sizes(&grid)));
    TRY(require_grid_kernel(call, grad, size));
    return output_column_major(call, DIMS(size.items[0], size.count - 2, size.count - 1));
}

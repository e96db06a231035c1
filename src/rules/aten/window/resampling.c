/* Upsampling and grid sampling. */
#include "rules/kit/images.h"

/* As grid_sampler numbers its interpolation modes. */
enum { BICUBIC = 2 };

/* A symbolic size can be scaled exactly by a multiple of one over this. */
enum { FINEST_SCALE = 1024 };

static tinfer_status require_positive(rule_call *call, int_list sizes, const char *name)
{
    for (int i = 0; i < sizes.count; i++)
        TRY(require_at_least(call, sizes.items[i], 1, name));
    return TINFER_OK;
}

HOT_RULE upsampling(rule_call *call, int64_t space, tensor self, int_list size)
{
    draft result;

    TRY(require_list_length(call, size, space, "output_size"));
    TRY(require_rank(call, self, (int)space + 2));
    TRY(require_positive(call, size, "output_size"));
    TRY(require_filled_from(call, self, 1));
    TRY(begin_resized_draft(call, self, size, &result));
    return finish_images(call, result, suggests_channels_last(call, self));
}

static tinfer_status scale_size(rule_call *call, tinfer_dim size, double scale, tinfer_dim *scaled)
{
    double product = scale * (double)(is_number(size) ? size : 1);
    int64_t parts = 1;

    REQUIRE(product >= 0 && product < -(double)TINFER_DIM_MIN, "cannot scale size {} by {f}", size,
            REAL(scale));
    if (is_number(size)) {
        *scaled = (tinfer_dim)product;
        return TINFER_OK;
    }
    for (; scale != (double)(int64_t)scale; scale *= 2, parts *= 2)
        if (parts == FINEST_SCALE)
            return decline(call, "the rounding of a scaled size depends on the size");
    *scaled = dim_div(call, dim_mul(call, size, (int64_t)scale), parts);
    return TINFER_OK;
}

SYMBOLIC_RULE upsampling_by_size_or_scale(rule_call *call, int64_t space, tensor self,
                                          int_list size, any_value scales)
{
    tinfer_dim scaled[MAX_SPACE];

    REQUIRE(size.given == is_none(scales), "expected exactly one of output_size and scale_factors");
    if (size.given)
        return upsampling(call, space, self, size);
    REQUIRE(scales->tag == TINFER_LIST && scales->length == space && space <= MAX_SPACE,
            "expected scale_factors to have {} numbers, but got {}", space, scales->length);
    TRY(require_rank(call, self, (int)space + 2));
    for (int i = 0; i < space; i++)
        TRY(scale_size(call, self->sizes[i + 2], scalar_real(&scales->as.items[i]), &scaled[i]));
    return upsampling(call, space, self, INTS(scaled, (int)space));
}

SYMBOLIC_RULE upsampling_backward(rule_call *call, int64_t space, tensor grad, int_list size,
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

SYMBOLIC_RULE grid_sampler(rule_call *call, optional_int space, tensor input, tensor grid,
                           int64_t interpolation)
{
    draft result;

    TRY(begin_sampled_draft(call, space, input, grid, interpolation, &result));
    return finish_contiguous(call, result);
}

SYMBOLIC_RULE grid_sampler_backward(rule_call *call, optional_int space, tensor grad, tensor input,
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

SYMBOLIC_RULE affine_grid_generator(rule_call *call, tensor theta, int_list size)
{
    tinfer_dim width;
    shape grid;

    TRY(affine_grid_sizes(call, size, &grid));
    TRY(require_dim(call, theta, 2));
    TRY(require_rank(call, theta, 3));
    /* An empty product can be viewed as the grid whatever its width. */
    width = product_of(call, shape_sizes(&grid)) == 0 ? theta->sizes[1] : size.count - 2;
    TRY(require_sizes(call, theta, DIMS(size.items[0], width, size.count - 1)));
    return output_contiguous(call, shape_sizes(&grid));
}

SYMBOLIC_RULE affine_grid_generator_backward(rule_call *call, tensor grad, int_list size)
{
    shape grid;

    TRY(affine_grid_sizes(call, size, &grid));
    TRY(require_sizes(call, grad, shape_sizes(&grid)));
    return output_column_major(call, DIMS(size.items[0], size.count - 2, size.count - 1));
}

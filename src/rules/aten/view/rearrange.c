/* Copies whose elements are moved or repeated. */
#include "rules/aten/view/view.h"
#include "rules/targets/kernels.h"

/* Runs of adjacent elements are moved as bytes, whatever their dtype. */
static COLD bool flips_single_elements(rule_call *call, tensor self, tensor result, dim_set dims)
{
    bool moves = false;

    for (int i = 0; i < self->rank; i++) {
        if (!dim_less(call, 1, self->sizes[i]))
            continue;
        if (dims & DIM_BIT(i))
            moves |= self->strides[i] != 0;
        else if (dim_equal(call, self->strides[i], 1) && dim_equal(call, result->strides[i], 1))
            return false;
    }
    return moves && !is_empty(call, self);
}

RULE flipped(rule_call *call, tensor self, int_list dims, int64_t least_rank)
{
    dim_set wrapped;

    TRY(require_rank_at_least(call, self, (int)least_rank));
    TRY(wrap_dims(call, dims, self->rank, &wrapped));
    TRY(output_like(call, self, NO_FORMAT));
    if (suits_every_kernel(self->dtype) || self->dtype == TINFER_B8 ||
        !flips_single_elements(call, self, &last_output(call)->tensor, wrapped))
        return TINFER_OK;
    return require_kernel(call, FLIP_KERNEL, self->dtype);
}

RULE rot90(rule_call *call, tensor self, int64_t turns, int_list dims)
{
    dim_set distinct;

    REQUIRE(dims.count == 2, "expected 2 dims to rotate, but got {}", dims.count);
    for (int i = 0; i < 2 && !is_since(call, RELEASE(2, 13)); i++)
        REQUIRE(dims.items[i] >= -self->rank && dims.items[i] < self->rank,
                "expected a dim in [{}, {}], but got {}", -self->rank, self->rank - 1,
                dims.items[i]);
    TRY(require_rank_at_least(call, self, 2));
    TRY(wrap_dims(call, dims, self->rank, &distinct));
    if (turns % 4 == 0)
        return output_contiguous(call, sizes_of(self));
    LET(mirrored, flipped(call, self, turns % 2 ? DIMS(dims.items[(turns & 3) == 1]) : dims, 2));
    return turns % 2 ? transposed(call, mirrored, dims.items[0], dims.items[1])
                     : output_same(call, mirrored);
}

/* The kernel joins the two parts, and their sizes have a say in the memory format. */
static tinfer_status rolled_once(rule_call *call, tensor self, tinfer_dim shift, int64_t dim)
{
    tinfer_dim size, start;
    int axis;

    if (is_surely_empty(self))
        return output_like(call, self, NO_FORMAT);
    TRY(wrap_real_dim(call, self, dim, &axis));
    if (channels_last_format(self->rank) == TINFER_CONTIGUOUS_FORMAT || is_packed(call, self) ||
        is_empty(call, self))
        return output_contiguous(call, sizes_of(self));
    size = self->sizes[axis];
    start = dim_mod(call, dim_sub(call, size, dim_mod(call, shift, size)), size);
    LET(tail, narrowed(call, self, axis, start, dim_sub(call, size, start)));
    LET(head, narrowed(call, self, axis, 0, start));
    const tinfer_value parts[] = {tinfer_tensor_value(tail), tinfer_tensor_value(head)};
    return concatenated(call, (tensor_list){parts, 2}, axis);
}

RULE rolled(rule_call *call, tensor self, int_list shifts, int_list dims)
{
    REQUIRE(shifts.count > 0, "expected at least one shift");
    if (dims.count == 0 && shifts.count == 1)
        return output_contiguous(call, sizes_of(self));
    REQUIRE(shifts.count == dims.count, "expected as many dims as shifts ({}), but got {}",
            shifts.count, dims.count);
    for (int i = 0; i < dims.count; i++) {
        TRY(rolled_once(call, self, shifts.items[i], dims.items[i]));
        TRY(take_output(call, &self));
    }
    return output_same(call, self);
}

RULE tiled(rule_call *call, tensor self, int_list repeats)
{
    draft result;

    TRY(begin_draft(call, repeats.count > self->rank ? repeats.count : self->rank, &result));
    for (int back = 1; back <= result.rank; back++)
        result.sizes[result.rank - back] =
            dim_mul(call, back <= self->rank ? size_at(self, -back) : 1,
                    back <= repeats.count ? repeats.items[repeats.count - back] : 1);
    return finish_contiguous(call, result);
}

RULE repeat(rule_call *call, tensor self, int_list repeats)
{
    REQUIRE(repeats.count >= self->rank,
            "expected at least {} repeats, the rank of {a}, but got {}", self->rank, ARG(self),
            repeats.count);
    return tiled(call, self, repeats);
}

static tinfer_status require_multiple(rule_call *call, tensor self, int dim, tinfer_dim factor)
{
    REQUIRE(must_be_multiple(call, self->sizes[dim], factor),
            "expected size {} of {a} at dim {} to be a multiple of {}", self->sizes[dim], ARG(self),
            dim, factor);
    return TINFER_OK;
}

static tinfer_status require_shuffle(rule_call *call, tensor self, tinfer_dim factor)
{
    TRY(require_rank_at_least(call, self, 3));
    REQUIRE(must_be_filled(call, factor), "expected a positive factor, but got {}", factor);
    return TINFER_OK;
}

static tinfer_status output_pixels(rule_call *call, tensor self, int_list image)
{
    memory_format format = suggested_format(call, self);
    shape sizes;

    REQUIRE(format != TINFER_CHANNELS_LAST_3D, "the kernel does not take channels_last_3d");
    shape_set(&sizes, sizes_between(self, 0, self->rank - 3));
    shape_append(&sizes, image);
    return output_in_format(call, shape_sizes(&sizes), format);
}

RULE pixel_shuffle(rule_call *call, tensor self, int64_t factor)
{
    tinfer_dim area;

    TRY(require_shuffle(call, self, factor));
    area = dim_mul(call, factor, factor);
    TRY(require_multiple(call, self, self->rank - 3, area));
    return output_pixels(call, self,
                         DIMS(dim_div(call, size_at(self, -3), area),
                              dim_mul(call, size_at(self, -2), factor),
                              dim_mul(call, size_at(self, -1), factor)));
}

RULE pixel_unshuffle(rule_call *call, tensor self, int64_t factor)
{
    TRY(require_shuffle(call, self, factor));
    TRY(require_multiple(call, self, self->rank - 2, factor));
    TRY(require_multiple(call, self, self->rank - 1, factor));
    /* The kernel gives an empty input back with its sizes unchanged. */
    if (is_empty(call, self))
        return output_like(call, self, NO_FORMAT);
    return output_pixels(call, self,
                         DIMS(dim_mul(call, size_at(self, -3), dim_mul(call, factor, factor)),
                              dim_div(call, size_at(self, -2), factor),
                              dim_div(call, size_at(self, -1), factor)));
}

RULE channel_shuffle(rule_call *call, tensor self, tinfer_dim groups)
{
    TRY(require_shuffle(call, self, groups));
    TRY(require_multiple(call, self, 1, groups));
    if (is_empty(call, self))
        return aliased(call, self);
    return output_in_format(call, sizes_of(self), suggested_format(call, self));
}

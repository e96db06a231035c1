/* Copies whose elements are moved or repeated. */
#include "rules/aten/view/view.h"
#include "rules/targets/target.h"

SYMBOLIC_RULE flipped(rule_call *call, tensor self, int_list dims, int64_t least_rank)
{
    dim_set wrapped;

    TRY(require_rank_at_least(call, self, (int)least_rank));
    TRY(wrap_dims(call, dims, self->rank, &wrapped));
    return output_like(call, self, NO_FORMAT);
}

SYMBOLIC_RULE rot90(rule_call *call, tensor self, int64_t turns, int_list dims)
{
    REQUIRE(dims.count == 2, "expected 2 dims to rotate, but got {}", dims.count);
    for (int i = 0; i < 2 && !is_since(call, RELEASE(2, 13)); i++)
        REQUIRE(dims.items[i] >= -self->rank && dims.items[i] < self->rank,
                "expected a dim in [{}, {}], but got {}", -self->rank, self->rank - 1,
                dims.items[i]);
    LET(mirrored, flipped(call, self, dims, 2));
    if (turns % 4 == 0)
        return output_contiguous(call, sizes_of(self));
    return turns % 2 ? transposed(call, mirrored, dims.items[0], dims.items[1])
                     : output_same(call, mirrored);
}

/* The kernel joins the two parts, and their sizes have a say in the memory format. */
static tinfer_status rolled_once(rule_call *call, tensor self, int64_t shift, int64_t dim)
{
    tinfer_dim size, start;
    int axis;

    if (is_empty(self))
        return output_like(call, self, NO_FORMAT);
    TRY(wrap_real_dim(call, self, dim, &axis));
    if (channels_last_format(self->rank) == TINFER_CONTIGUOUS_FORMAT)
        return output_contiguous(call, sizes_of(self));
    size = self->sizes[axis];
    start = dim_mod(call, dim_sub(call, size, dim_mod(call, shift, size)), size);
    LET(tail, narrowed(call, self, axis, start, dim_sub(call, size, start)));
    LET(head, narrowed(call, self, axis, 0, start));
    const tinfer_value parts[] = {tinfer_tensor_value(tail), tinfer_tensor_value(head)};
    return concatenated(call, (tensor_list){parts, 2}, axis);
}

SYMBOLIC_RULE rolled(rule_call *call, tensor self, int_list shifts, int_list dims)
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

SYMBOLIC_RULE tiled(rule_call *call, tensor self, int_list repeats)
{
    draft result;

    TRY(begin_draft(call, repeats.count > self->rank ? repeats.count : self->rank, &result));
    for (int back = 1; back <= result.rank; back++)
        result.sizes[result.rank - back] =
            dim_mul(call, back <= self->rank ? size_at(self, -back) : 1,
                    back <= repeats.count ? repeats.items[repeats.count - back] : 1);
    return finish_contiguous(call, result);
}

SYMBOLIC_RULE repeat(rule_call *call, tensor self, int_list repeats)
{
    REQUIRE(repeats.count >= self->rank,
            "expected at least {} repeats, the rank of {a}, but got {}", self->rank, ARG(self),
            repeats.count);
    return tiled(call, self, repeats);
}

static tinfer_status require_multiple(rule_call *call, tensor self, int dim, tinfer_dim factor)
{
    REQUIRE(must_equal(call, dim_mod(call, self->sizes[dim], factor), 0),
            "expected size {} of {a} at dim {} to be a multiple of {}", self->sizes[dim], ARG(self),
            dim, factor);
    return TINFER_OK;
}

static tinfer_status require_shuffle(rule_call *call, tensor self, int64_t factor)
{
    TRY(require_rank_at_least(call, self, 3));
    REQUIRE(factor > 0, "expected a positive factor, but got {}", factor);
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

SYMBOLIC_RULE pixel_shuffle(rule_call *call, tensor self, int64_t factor)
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

SYMBOLIC_RULE pixel_unshuffle(rule_call *call, tensor self, int64_t factor)
{
    TRY(require_shuffle(call, self, factor));
    TRY(require_multiple(call, self, self->rank - 2, factor));
    TRY(require_multiple(call, self, self->rank - 1, factor));
    /* The kernel gives an empty input back with its sizes unchanged. */
    if (is_empty(self))
        return output_like(call, self, NO_FORMAT);
    return output_pixels(call, self,
                         DIMS(dim_mul(call, size_at(self, -3), dim_mul(call, factor, factor)),
                              dim_div(call, size_at(self, -2), factor),
                              dim_div(call, size_at(self, -1), factor)));
}

SYMBOLIC_RULE channel_shuffle(rule_call *call, tensor self, int64_t groups)
{
    TRY(require_shuffle(call, self, groups));
    TRY(require_multiple(call, self, 1, groups));
    if (is_empty(self))
        return aliased(call, self);
    return output_in_format(call, sizes_of(self), suggested_format(call, self));
}

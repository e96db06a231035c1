#include "rules/aten/linalg/fourier.h"
#include "rules/targets/kernels.h"

/* From the greatest stride down; equal strides keep their order. */
static void sort_by_stride(rule_call *call, tensor self, uint8_t *dims, int count)
{
    for (int i = 1; i < count; i++) {
        uint8_t moving = dims[i];
        int place = i;

        for (; place > 0 && dim_less(call, self->strides[dims[place - 1]], self->strides[moving]);
             place--)
            dims[place] = dims[place - 1];
        dims[place] = moving;
    }
}

/* The dims that are not transformed, as std::partition leaves them: each hole is filled from the
 * end. That shows in the layout where their strides are equal. */
static void list_batch_dims(int rank, int batch_count, dim_set transformed, uint8_t *dims)
{
    for (int i = 0, spare = rank - 1; i < batch_count; i++) {
        while (transformed & DIM_BIT(i) && transformed & DIM_BIT(spare))
            spare--;
        dims[i] = (uint8_t)(transformed & DIM_BIT(i) ? spare-- : i);
    }
}

static tinfer_status transformed_dims(rule_call *call, tensor self, int_list dims, dim_set *set)
{
    *set = 0;
    for (int i = 0; i < dims.count; i++) {
        int64_t dim = dims.items[i];

        if (dim < 0 || dim >= self->rank || *set & DIM_BIT(dim))
            return decline(
                call, "the kernel does not check dim {}, and what it reads for it is not known",
                dim);
        *set |= DIM_BIT(dim);
    }
    if (!dims.count)
        return decline(call, "what the kernel does with no dim to transform is not known");
    return require_filled_dims(call, self, EVERY_DIM);
}

/* The batch lies outermost and the signal innermost, each in the order of the input's strides. With
 * `halved`, the last of `dims` stays innermost and gets `last_size`. */
static tinfer_status output_transformed(rule_call *call, tensor self, int_list dims, bool halved,
                                        tinfer_dim last_size)
{
    int batch_count = self->rank - dims.count;
    dim_order outermost_first, order;
    dim_set transformed;
    shape sizes;

    TRY(transformed_dims(call, self, dims, &transformed));
    TRY(ask_device(call, fourier_transform, self));
    TRY(resolve_lazy(call, &self));
    list_batch_dims(self->rank, batch_count, transformed, outermost_first);
    for (int i = 0; i < dims.count; i++)
        outermost_first[batch_count + i] = (uint8_t)dims.items[i];
    sort_by_stride(call, self, outermost_first, batch_count);
    sort_by_stride(call, self, outermost_first + batch_count, dims.count - halved);
    for (int i = 0; i < self->rank; i++)
        order[i] = outermost_first[self->rank - 1 - i];
    shape_set(&sizes, sizes_of(self));
    if (halved)
        sizes.sizes[dims.items[dims.count - 1]] = last_size;
    return output_in_order(call, shape_sizes(&sizes), order);
}

static tinfer_status last_points(rule_call *call, tensor self, int_list dims, tinfer_dim *points)
{
    dim_set transformed;

    TRY(transformed_dims(call, self, dims, &transformed));
    *points = self->sizes[dims.items[dims.count - 1]];
    return TINFER_OK;
}

RULE fft_c2c(rule_call *call, tensor self, int_list dims)
{
    TRY(settle_numbers(call, &dims));
    return dims.count ? output_transformed(call, self, dims, false, 0)
                      : output_like(call, self, NO_FORMAT);
}

RULE fft_r2c(rule_call *call, tensor self, int_list dims, bool onesided)
{
    tinfer_dim points;

    TRY(last_points(call, self, dims, &points));
    return output_transformed(call, self, dims, true,
                              onesided ? half_spectrum(call, points) : points);
}

RULE fft_c2r(rule_call *call, tensor self, int_list dims, tinfer_dim last_size)
{
    tinfer_dim points;

    TRY(last_points(call, self, dims, &points));
    TRY(require_at_least(call, last_size, 0, "last_dim_size"));
    TRY(unchecked(require_at_least(call, last_size, 1, "last_dim_size")));
    REQUIRE(provably_equal(points, last_size) ||
                provably_equal(half_spectrum(call, points), last_size) ||
                usually_equal(call, points, half_spectrum(call, last_size)) ||
                usually_equal(call, points, last_size) ||
                must_equal(call, half_spectrum(call, points), last_size),
            "cannot make {} real points of {} complex ones", last_size, points);
    if (dims.count > 1) {
        TRY(fft_c2c(call, self, all_but_last(dims)));
        TRY(take_output(call, &self));
    }
    return output_transformed(call, self, DIMS(dims.items[dims.count - 1]), true, last_size);
}

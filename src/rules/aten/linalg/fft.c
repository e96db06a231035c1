/* The functions of torch.fft: they convert, trim or pad their input, and then transform it. */
#include "rules/aten/linalg/fourier.h"
#include "rules/aten/view/view.h"

/* The dims to transform, and the points that each is to have. */
typedef struct signal_plan {
    shape dims, points;
} signal_plan;

/* Only the functions for several dims take -1 for a dim's own size. */
static tinfer_status plan_signal(rule_call *call, tensor self, int_list points, int_list dims,
                                 string_value norm, bool one_dim, signal_plan *plan)
{
    int count = dims.given ? dims.count : points.given ? points.count : self->rank;
    dim_set distinct;

    REQUIRE(is_none(norm) || string_is(norm, "backward") || string_is(norm, "forward") ||
                string_is(norm, "ortho"),
            "expected norm to be backward, forward or ortho");
    if (dims.count)
        TRY(require_dim(call, self, 0));
    TRY(wrap_dims(call, dims, self->rank, &distinct));
    REQUIRE(!points.given || points.count == count, "expected s to have {} sizes, but got {}",
            count, points.count);
    TRY(require_rank_at_least(call, self, count));
    plan->dims.rank = plan->points.rank = 0;
    for (int i = 0, dim; i < count; i++) {
        bool own = !points.given || (points.items[i] == -1 && !one_dim);

        TRY(wrap_dim(call, dims.given ? dims.items[i] : i - count, self->rank, &dim));
        shape_push(&plan->dims, dim);
        shape_push(&plan->points, own ? self->sizes[dim] : points.items[i]);
        REQUIRE(must_be_filled(call, plan->points.sizes[i]),
                "expected at least one point at dim {}, but got {}", dim, plan->points.sizes[i]);
    }
    return TINFER_OK;
}

static tinfer_status output_fitted(rule_call *call, tensor self, const signal_plan *plan,
                                   bool to_complex)
{
    shape trimmed, padded;

    if (!is_complex(self->dtype) && (to_complex || !is_floating(self->dtype))) {
        TRY(output_like(call, self, NO_FORMAT));
        TRY(take_output(call, &self));
    }
    shape_set(&trimmed, sizes_of(self));
    shape_set(&padded, sizes_of(self));
    for (int i = 0; i < plan->dims.rank; i++) {
        int64_t dim = plan->dims.sizes[i];

        padded.sizes[dim] = plan->points.sizes[i];
        trimmed.sizes[dim] = dim_min(call, self->sizes[dim], plan->points.sizes[i]);
    }
    LET(kept, output_view(call, self, shape_sizes(&trimmed), self->strides, self->offset));
    if (same_sizes(call, shape_sizes(&trimmed), shape_sizes(&padded)))
        return output_same(call, kept);
    return output_in_format(call, shape_sizes(&padded), suggested_format(call, kept));
}

static tinfer_status output_conjugate(rule_call *call, tensor self)
{
    TRY(output_same(call, self));
    last_output(call)->tensor.flags |= TINFER_TENSOR_CONJUGATE;
    return TINFER_OK;
}

static tinfer_status require_signal_dims(rule_call *call, const signal_plan *plan)
{
    REQUIRE(plan->dims.rank > 0, "expected at least one dim to transform");
    return TINFER_OK;
}

COLD_RULE full_spectrum(rule_call *call, tensor self, int_list points, int_list dims,
                        string_value norm)
{
    signal_plan plan;

    TRY(plan_signal(call, self, points, dims, norm, false, &plan));
    LET(fitted, output_fitted(call, self, &plan, true));
    return fft_c2c(call, fitted, shape_sizes(&plan.dims));
}

/* The inverse of a real signal is the lazy conjugate of its transform. That of a complex one is
 * copied to out=. */
COLD_RULE full_spectrum_of_dim(rule_call *call, tensor self, int_list points, int_list dim,
                               string_value norm, bool inverse)
{
    signal_plan plan;

    TRY(plan_signal(call, self, points, dim, norm, true, &plan));
    LET(fitted, output_fitted(call, self, &plan, false));
    LET(spectrum, fft_c2c(call, fitted, shape_sizes(&plan.dims)));
    if (inverse && !is_complex(self->dtype))
        return output_conjugate(call, spectrum);
    if (!inverse || !out_argument(call))
        return output_same(call, spectrum);
    return output_contiguous(call, sizes_of(spectrum));
}

COLD_RULE half_spectrum_of_real(rule_call *call, tensor self, int_list points, int_list dims,
                                string_value norm, bool one_dim, bool inverse)
{
    signal_plan plan;

    TRY(plan_signal(call, self, points, dims, norm, one_dim, &plan));
    TRY(require_signal_dims(call, &plan));
    LET(fitted, output_fitted(call, self, &plan, false));
    if (!inverse)
        return fft_r2c(call, fitted, shape_sizes(&plan.dims), true);
    LET(half, fft_r2c(call, fitted, DIMS(plan.dims.sizes[plan.dims.rank - 1]), true));
    if (plan.dims.rank > 1)
        return fft_c2c(call, half, all_but_last(shape_sizes(&plan.dims)));
    /* For one dim, ihfftn swaps the arguments of its last step and so never writes to out=. */
    return !one_dim && out_argument(call) ? output_same(call, out_argument(call))
                                          : output_conjugate(call, half);
}

/* The forward transform starts from the input's conjugate, which is a copy. */
COLD_RULE real_of_half_spectrum(rule_call *call, tensor self, int_list points, int_list dims,
                                string_value norm, bool one_dim, bool forward)
{
    tinfer_dim *last, real_points;
    signal_plan plan;

    TRY(plan_signal(call, self, points, dims, norm, one_dim, &plan));
    TRY(require_signal_dims(call, &plan));
    last = &plan.points.sizes[plan.points.rank - 1];
    real_points = points.given && points.items[points.count - 1] != -1
                      ? *last
                      : dim_mul(call, dim_sub(call, *last, 1), 2);
    REQUIRE(must_be_filled(call, real_points), "expected at least one real point, but got {}",
            real_points);
    *last = half_spectrum(call, real_points);
    LET(fitted, output_fitted(call, self, &plan, true));
    LET(input, forward && plan.dims.rank == 1 ? output_like(call, fitted, NO_FORMAT)
                                              : output_same(call, fitted));
    return fft_c2r(call, input, shape_sizes(&plan.dims), real_points);
}

COLD_RULE fft_shift(rule_call *call, tensor self, int_list dims, bool inverse)
{
    int count = dims.given ? dims.count : self->rank;

    REQUIRE(count > 0, "expected at least one dim to shift");
    for (int i = 0, dim; i < count; i++) {
        TRY(wrap_real_dim(call, self, dims.given ? dims.items[i] : i, &dim));
        TRY(rolled(call, self, DIMS(dim_div(call, dim_add(call, self->sizes[dim], inverse), 2)),
                   DIMS(dim)));
        TRY(take_output(call, &self));
    }
    return output_same(call, self);
}

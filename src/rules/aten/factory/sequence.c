/* Ranges, windows and other sequences whose length follows from numbers. */
#include "rules/aten/factory/factory.h"
#include "rules/kit/dtype_vocabulary.h"
#include "rules/targets/target.h"

#include <math.h>

/* An out= tensor with that many elements keeps its sizes. */
static tinfer_status output_sequence(rule_call *call, tinfer_dim length)
{
    optional_tensor out = out_argument(call);

    if (out && dim_equal(call, element_count(call, out), length))
        return contiguous_like(call, out);
    return output_contiguous(call, DIMS(length));
}

static tinfer_status output_length(rule_call *call, double length)
{
    REQUIRE(length >= 0 && length < 0x1p63, "the range's length {f} overflows", REAL(length));
    return output_sequence(call, (tinfer_dim)length);
}

static tinfer_status require_range(rule_call *call, double start, double end, double step)
{
    REQUIRE(step > 0 || step < 0, "step cannot be {f}", REAL(step));
    REQUIRE(isfinite(start) && isfinite(end), "expected finite bounds, but got {f} and {f}",
            REAL(start), REAL(end));
    REQUIRE(step > 0 ? end >= start : end <= start, "a step of {f} does not lead from {f} to {f}",
            REAL(step), REAL(start), REAL(end));
    return TINFER_OK;
}

static tinfer_status integer_range(rule_call *call, tinfer_dim start, tinfer_dim end,
                                   tinfer_dim step, bool inclusive)
{
    bool rises = dim_less(call, 0, step);
    tinfer_dim distance = rises ? dim_sub(call, end, start) : dim_sub(call, start, end);

    REQUIRE(rises || must_be_less(call, step, 0), "step cannot be 0");
    REQUIRE(must_be_at_most(call, 0, distance), "a step of {} does not lead from {} to {}", step,
            start, end);
    return output_sequence(call, dim_ceil_div(call, dim_add(call, distance, inclusive),
                                              rises ? step : dim_sub(call, 0, step)));
}

/* Whether one of a range's three numbers is a symbol, and the others are whole. */
static COLD bool read_symbolic_range(const scalar_value given[3], tinfer_dim dims[3])
{
    bool has_symbol = false;

    for (int i = 0; i < 3; i++) {
        double real = scalar_real(given[i]);

        if (given[i]->tag != TINFER_INT && !(real == trunc(real) && fabs(real) < 0x1p53))
            return false;
        dims[i] = given[i]->tag == TINFER_INT ? given[i]->as.integer : (tinfer_dim)real;
        has_symbol |= !is_number(dims[i]);
    }
    return has_symbol;
}

RULE arange(rule_call *call, scalar_value start, scalar_value end, scalar_value step)
{
    tinfer_dim dims[3];

    if (start->tag == TINFER_INT && end->tag == TINFER_INT && step->tag == TINFER_INT &&
        call->dtypes[0] == TINFER_I64)
        return integer_range(call, start->as.integer, end->as.integer, step->as.integer, false);
    if (call->symbols && read_symbolic_range((const scalar_value[]){start, end, step}, dims))
        return integer_range(call, dims[0], dims[1], dims[2], false);

    double from = scalar_number(call, start), to = scalar_number(call, end),
           by = scalar_number(call, step);

    TRY(require_range(call, from, to, by));
    /* For this dtype alone, older kernels count after cutting the numbers to integers. */
    if (call->dtypes[0] == TINFER_I64 && !is_since(call, RELEASE(2, 14))) {
        from = trunc(from), to = trunc(to), by = trunc(by);
        REQUIRE_AS(VALUE_ERROR, by != 0, "a step of {f} is 0 as an integer",
                   REAL(scalar_real(step)));
        TRY(require_range(call, from, to, by));
    }
    return output_length(call, ceil((to - from) / by));
}

COLD_RULE range_inclusive(rule_call *call, scalar_value start, scalar_value end, scalar_value step)
{
    tinfer_dim dims[3];

    if (call->symbols && read_symbolic_range((const scalar_value[]){start, end, step}, dims))
        return integer_range(call, dims[0], dims[1], dims[2], true);

    double from = scalar_number(call, start), to = scalar_number(call, end),
           by = scalar_number(call, step);

    /* The kernel counts in the result's accumulation type. */
    if (is_integral(call->dtypes[0]))
        from = trunc(from), to = trunc(to), by = trunc(by);
    TRY(require_range(call, from, to, by));
    return output_length(call, floor((to - from) / by) + 1);
}

COLD_RULE dim_arange(rule_call *call, tensor like, int64_t dim)
{
    int wrapped;

    TRY(wrap_real_dim(call, like, dim, &wrapped));
    return output_contiguous(call, DIMS(like->sizes[wrapped]));
}

/* A bound that is a number is left out. */
COLD_RULE spaced_points(rule_call *call, tinfer_dim steps, optional_tensor start,
                        optional_tensor end)
{
    if (start)
        TRY(require_rank(call, start, 0));
    if (end)
        TRY(require_rank(call, end, 0));
    TRY(require_at_least(call, steps, 0, "steps"));
    return output_sequence(call, steps);
}

/* A single step is a fill, which refuses a number that overflows all but the narrow floats. */
COLD_RULE logspace(rule_call *call, tinfer_dim steps, scalar_value start, double base,
                   optional_tensor end)
{
    tinfer_dtype dtype = call->dtypes[0];

    TRY(spaced_points(call, steps, NULL, end));
    if (steps == 1 && start->tag != TINFER_COMPLEX &&
        (is_integral(dtype) || item_size(real_dtype_of(dtype)) > 2)) {
        tinfer_value power =
            tinfer_double(pow(is_complex(dtype) ? fabs(base) : base, scalar_number(call, start)));

        REQUIRE(!conversion_fails(&power, dtype),
                "base to the power of start is {f}, which {t} cannot hold", REAL(power.as.real),
                dtype);
    }
    return TINFER_OK;
}

COLD_RULE fft_frequencies(rule_call *call, tinfer_dim n, bool real)
{
    /* It slices its destination, which a single point does not resize. */
    if (!real && out_argument(call) && dim_equal(call, n, 1))
        TRY(unchecked(require_rank(call, out_argument(call), 1)));
    return output_sequence(call, real ? n / 2 + 1 : n);
}

/* The elements on and below the diagonal `offset`. */
static tinfer_dim lower_triangle_count(rule_call *call, tinfer_dim rows, tinfer_dim columns,
                                       int64_t offset)
{
    tinfer_dim first_row = dim_min(call, rows, dim_max(call, 0, dim_sub(call, 0, offset)));
    tinfer_dim first_full_row =
        dim_max(call, first_row, dim_min(call, rows, dim_sub(call, columns, offset)));
    tinfer_dim partial_rows = first_full_row - first_row;
    tinfer_dim ends = dim_add(call, dim_mul(call, 2, dim_add(call, first_row, offset)),
                              dim_add(call, partial_rows, 1));

    return dim_add(call, dim_mul(call, ends, partial_rows) / 2,
                   dim_mul(call, rows - first_full_row, columns));
}

COLD_RULE triangle_indices(rule_call *call, tinfer_dim rows, tinfer_dim columns, int64_t offset,
                           bool upper)
{
    tinfer_dim count;

    REQUIRE(rows >= 0 && columns >= 0, "expected row and col to be 0 or more, but got {} and {}",
            rows, columns);
    count = upper ? lower_triangle_count(call, columns, rows, dim_sub(call, 0, offset))
                  : lower_triangle_count(call, rows, columns, offset);
    return output_contiguous(call, DIMS(2, count));
}

/* Random fills and draws, which check the parameters of their distributions. */
#include "rules/aten/factory/factory.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/targets/target.h"

static double dtype_property(tinfer_dtype dtype, tinfer_dtype_property property)
{
    double number = 0;

    tinfer_dtype_get(real_dtype_of(dtype), property, &number);
    return number;
}

static tinfer_status require_representable(rule_call *call, tinfer_dtype dtype, double number)
{
    if (number >= 0 && number <= (dtype == TINFER_B8 ? 1 : INT8_MAX))
        return TINFER_OK;

    double least = dtype == TINFER_B8 ? 0 : dtype_property(dtype, TINFER_PROPERTY_MIN);
    double most = dtype == TINFER_B8 ? 1 : dtype_property(dtype, TINFER_PROPERTY_MAX);

    REQUIRE(number >= least && number <= most, "{f} is out of bounds for {t}", REAL(number), dtype);
    return TINFER_OK;
}

COLD_RULE uniform_draw(rule_call *call, tensor self, double from, double to)
{
    TRY(require_representable(call, self->dtype, from));
    TRY(require_representable(call, self->dtype, to));
    REQUIRE(from <= to, "expected from to be at most to, but got {f} and {f}", REAL(from),
            REAL(to));
    TRY(require_representable(call, self->dtype, to - from));
    return output_like(call, self, NO_FORMAT);
}

COLD_RULE normal_like(rule_call *call, tensor self, double deviation)
{
    TRY(require_not_negative(call, deviation, "std"));
    return output_like(call, self, NO_FORMAT);
}

/* The kernel broadcasts the means with an out= tensor that is already there. */
COLD_RULE normal_draw_around(rule_call *call, tensor mean, double deviation)
{
    optional_tensor out = out_argument(call);

    TRY(require_not_negative(call, deviation, "std"));
    return contiguous_broadcast(call, mean, out ? out : mean);
}

COLD_RULE new_normal_draw(rule_call *call, int_list sizes, double deviation)
{
    TRY(require_not_negative(call, deviation, "std"));
    return output_contiguous(call, sizes);
}

COLD_RULE scaled_draw(rule_call *call, tensor self, double scale)
{
    REQUIRE(scale > 0, "expected the distribution's scale or rate to be above 0, but got {f}",
            REAL(scale));
    return output_like(call, self, NO_FORMAT);
}

COLD_RULE geometric_draw(rule_call *call, tensor self, double p)
{
    REQUIRE(p > 0 && p < 1, "expected p in (0, 1), but got {f}", REAL(p));
    return output_like(call, self, NO_FORMAT);
}

RULE bernoulli_draw(rule_call *call, tensor self, double p, memory_format format)
{
    TRY(require_probability(call, p, "p"));
    return output_like(call, self, format);
}

COLD_RULE bernoulli_draw_by_tensor(rule_call *call, tensor self, tensor p)
{
    if (!is_surely_empty(self))
        TRY(require_expandable(call, p, sizes_of(self)));
    return output_like(call, self, NO_FORMAT);
}

/* No size is out of the bounds of a dtype as wide as a dim. */
static tinfer_status require_countable(rule_call *call, tinfer_dtype dtype, tinfer_dim count)
{
    if (!call->symbols || is_number(count))
        return require_representable(call, dtype, (double)count);

    double least = dtype == TINFER_B8 ? 0 : dtype_property(dtype, TINFER_PROPERTY_MIN);
    double most = dtype == TINFER_B8 ? 1 : dtype_property(dtype, TINFER_PROPERTY_MAX);

    REQUIRE((least < (double)TINFER_DIM_MIN || must_be_at_most(call, (tinfer_dim)least, count)) &&
                (most > -(double)TINFER_DIM_MIN || must_be_at_most(call, count, (tinfer_dim)most)),
            "{} is out of bounds for {t}", count, dtype);
    return TINFER_OK;
}

static tinfer_status require_integer_bounds(rule_call *call, tinfer_dim low, optional_int high)
{
    REQUIRE(!high.given || must_be_less(call, low, high.value),
            "expected a low bound below the high one, but got {} and {}", low, high.value);
    TRY(require_countable(call, call->dtypes[0], low));
    if (!high.given && call->dtypes[0] == TINFER_U64)
        return decline(call, "only some forms can draw up to the greatest {t}", TINFER_U64);
    return high.given ? require_countable(call, call->dtypes[0], dim_sub(call, high.value, 1))
                      : TINFER_OK;
}

COLD_RULE integer_draw(rule_call *call, tensor self, tinfer_dim low, optional_int high,
                       memory_format format)
{
    TRY(output_like(call, self, format));
    return require_integer_bounds(call, low, high);
}

COLD_RULE randint(rule_call *call, int_list sizes, tinfer_dim low, tinfer_dim high)
{
    TRY(output_contiguous(call, sizes));
    return require_integer_bounds(call, low, SOME_INT(high));
}

COLD_RULE randint_like_tensor(rule_call *call, tensor self, tensor high, memory_format format)
{
    TRY(require_rank(call, high, 0));
    return output_like(call, self, format);
}

/* A float must hold each of the n numbers exactly. */
COLD_RULE randperm(rule_call *call, tinfer_dim n)
{
    tinfer_dtype dtype = call->dtypes[0];

    TRY(require_at_least(call, n, 0, "n"));
    TRY(require_countable(call, dtype, dim_max(call, dim_sub(call, n, 1), 0)));
    if (is_floating(dtype) && dtype != TINFER_BF16) {
        int bits = (int)dtype_property(dtype, TINFER_PROPERTY_MANTISSA_BITS);

        REQUIRE(must_be_at_most(call, dim_sub(call, n, 1), INT64_C(2) << bits),
                "{t} cannot count to {}", dtype, n);
    }
    return output_contiguous(call, DIMS(n));
}

/* The iterator keeps a contiguous tensor of the sizes of `self` unless broadcasting changes them.
 */
COLD_RULE draw_for_pairs(rule_call *call, tensor self, tensor second, optional_tensor third)
{
    LET(model, contiguous_like(call, self));
    return output_elementwise_like(call, model, (const tensor[]){self, second, third},
                                   third ? 3 : 2);
}

COLD_RULE sobol_engine_draw(rule_call *call, tensor quasi, tinfer_dim n, tensor state,
                            tinfer_dim dimension)
{
    TRY_AS(INDEX_ERROR, require_rank_at_least(call, quasi, 1));
    TRY_AS(INDEX_ERROR, require_rank_at_least(call, state, 2));
    TRY(output_contiguous(call, DIMS(n, dimension)));
    return contiguous_like(call, quasi);
}

/* The state has 30 bits for each dimension, and scrambling takes a matrix for each. */
COLD_RULE sobol_update(rule_call *call, tensor self, tensor state, optional_tensor matrices)
{
    TRY(state == self ? require_rank_at_least(call, self, 1) : require_dim(call, self, 0));
    if (matrices)
        TRY(require_rank(call, matrices, 3));
    TRY(unchecked(require_no_overlap(call, self)));
    if (state != self)
        TRY(require_dim(call, state, 1));
    TRY(require_rank(call, state, 2));
    TRY(require_size(call, state, 1, 30));
    return output_same(call, self);
}

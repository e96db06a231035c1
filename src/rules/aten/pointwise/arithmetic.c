/* Arithmetic that checks a parameter, or is made of several elementwise steps. */
#include "rules/aten/factory/factory.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/kit/overlap.h"

static bool is_exact(tinfer_dtype dtype)
{
    return !is_floating(dtype) && !is_complex(dtype);
}

/* The kernel raises at the first element that it divides by an integer zero. */
static tinfer_status require_divisor(rule_call *call, tensor self, scalar_value divisor)
{
    REQUIRE(!divisor || !is_exact(self->dtype) ||
                (divisor->tag != TINFER_INT && divisor->tag != TINFER_BOOL) ||
                !dim_equal(call, divisor->as.integer, 0) || is_empty(call, self),
            "integer division by zero");
    return TINFER_OK;
}

static tinfer_status require_rounding_mode(rule_call *call, string_value mode)
{
    REQUIRE(is_none(mode) || string_is(mode, "trunc") || string_is(mode, "floor"),
            "expected rounding_mode to be None, \"trunc\" or \"floor\"");
    return TINFER_OK;
}

RULE division(rule_call *call, tensor self, tensor other, string_value rounding_mode)
{
    TRY(require_rounding_mode(call, rounding_mode));
    if (is_none(rounding_mode))
        return binary_to_float(call, self, other);
    TRY(require_divisor(call, self, other->contents));
    return binary(call, self, other);
}

RULE division_by_number(rule_call *call, tensor self, scalar_value other,
                        string_value rounding_mode)
{
    TRY(require_rounding_mode(call, rounding_mode));
    if (!is_none(rounding_mode))
        TRY(require_divisor(call, self, other));
    return binary_with_number(call, self);
}

/* Given a destination of another dtype, the kernel returns the temporary that it computed in. */
RULE add_relu(rule_call *call, tensor self, tensor other)
{
    optional_tensor destination = call->op->form == FORM_IN_PLACE ? self : out_argument(call);

    TRY(binary(call, self, other));
    if (destination && destination->dtype != call->dtypes[0])
        return decline(
            call, "the kernel returns a tensor of its own in place of {a}, which has another dtype",
            ARG(destination));
    return TINFER_OK;
}

RULE pow_of_number(rule_call *call, tensor exponent)
{
    TRY(decline_expanded_destinations(call));
    return contiguous_like(call, exponent);
}

RULE pow_to_number(rule_call *call, tensor self, scalar_value exponent)
{
    REQUIRE(!is_exact(self->dtype) || exponent->tag != TINFER_INT ||
                must_be_at_most(call, 0, exponent->as.integer),
            "integers cannot be raised to the negative power {}", exponent->as.integer);
    return unary(call, self);
}

COLD_RULE float_power(rule_call *call, tensor self, tensor other)
{
    /* An operand of another dtype reaches the kernel as a copy. */
    TRY(require_out_apart(call, 0, self->dtype == call->dtypes[0] ? self : NULL));
    TRY(require_out_apart(call, 0, other->dtype == call->dtypes[0] ? other : NULL));
    return output_elementwise(call, (const tensor[]){self, other}, 2, CAST_TO_RESULT);
}

/* self * 2 ** other. Integer exponents of floats have a kernel of their own. The 2 is a number
 * beside integers and f32, and a tensor beside other dtypes. */
COLD_RULE ldexp_tensor(rule_call *call, tensor self, tensor other)
{
    TRY(require_out_apart(call, 0, self));
    if (is_floating(self->dtype) && is_exact(other->dtype))
        return output_elementwise_like(call, self, (const tensor[]){self, other}, 2);

    const tinfer_tensor two = {.dtype = self->dtype};

    LET(powers, is_exact(self->dtype) || self->dtype == TINFER_F32
                    ? contiguous_like(call, other)
                    : output_elementwise(call, (const tensor[]){&two, other}, 2, CAST_TO_COMMON));
    return float_power(call, self, powers);
}

COLD_RULE polygamma(rule_call *call, tensor self, int64_t n)
{
    TRY(require_at_least(call, n, 0, "n"));
    return unary(call, self);
}

COLD_RULE mvlgamma(rule_call *call, tensor self, int64_t p)
{
    TRY(require_at_least(call, p, 1, "p"));
    return contiguous_like(call, self);
}

COLD_RULE frexp_tensor(rule_call *call, tensor self)
{
    optional_tensor mantissa = out_argument(call);

    if (mantissa && self->rank > 1 &&
        same_sizes(call, sizes_of(mantissa), sizes_of(self)) !=
            same_sizes(call, sizes_of(out_argument_at(call, 1)), sizes_of(self)))
        return decline(call, "what order the kept destination lends the resized one is not known");
    TRY(tensor_like(call, self, NO_FORMAT));
    return tensor_like(call, self, NO_FORMAT);
}

static tinfer_status require_tolerances(rule_call *call, double rtol, double atol)
{
    REQUIRE(rtol >= 0 && atol >= 0, "expected rtol and atol to be 0 or more, but got {f} and {f}",
            REAL(rtol), REAL(atol));
    return TINFER_OK;
}

COLD_RULE isclose(rule_call *call, tensor self, tensor other, double rtol, double atol)
{
    TRY(require_tolerances(call, rtol, atol));
    return binary(call, self, other);
}

COLD_RULE allclose(rule_call *call, tensor self, tensor other, double rtol, double atol)
{
    LET(close, isclose(call, self, other, rtol, atol));
    return is_surely_empty(close) ? output_value(call, tinfer_bool(true))
                                  : output_unknown_value(call);
}

COLD_RULE conj_physical(rule_call *call, tensor self)
{
    return is_complex(self->dtype) ? tensor_like(call, self, NO_FORMAT) : output_same(call, self);
}

COLD_RULE conj_physical_in_place(rule_call *call, tensor self)
{
    if (is_complex(self->dtype))
        TRY(require_no_overlap(call, self));
    return output_same(call, self);
}

/* Real results of complex numbers are computed apart, and copied into a resized tensor. */
RULE polar_coordinate(rule_call *call, tensor self)
{
    return is_complex(self->dtype) && !is_complex(call->dtypes[0]) ? contiguous_like(call, self)
                                                                   : unary(call, self);
}

/* Integers are all finite, so they are only copied. */
COLD_RULE nan_to_num_out(rule_call *call, tensor self)
{
    if (!is_exact(self->dtype))
        return unary(call, self);
    if (call->op->form != FORM_OUT)
        return output_same(call, self);
    TRY(contiguous_like(call, self));
    return same_sizes(call, sizes_of(out_argument(call)), sizes_of(self))
               ? TINFER_OK
               : restride_destination(call);
}

#include "rules/scalars.h"

#include "rules/dims.h"
#include "types/dtype.h"

#include <float.h>
#include <math.h>

/* 0 for a dtype that takes any number. */
static double largest_value(tinfer_dtype dtype)
{
    static const double largest[DTYPE_COUNT] = {
        [TINFER_U8] = UINT8_MAX,   [TINFER_I8] = INT8_MAX,       [TINFER_U16] = UINT16_MAX,
        [TINFER_I16] = INT16_MAX,  [TINFER_U32] = UINT32_MAX,    [TINFER_I32] = INT32_MAX,
        [TINFER_U64] = 0x1p64,     [TINFER_I64] = 0x1p63,        [TINFER_F16] = 65504,
        [TINFER_C32] = 65504,      [TINFER_BF16] = 0x1.fep127,   [TINFER_F32] = FLT_MAX,
        [TINFER_C64] = FLT_MAX,    [TINFER_F64] = DBL_MAX,       [TINFER_C128] = DBL_MAX,
        [TINFER_F8E5M2] = 57344,   [TINFER_F8E5M2FNUZ] = 57344,  [TINFER_F8E4M3FN] = 448,
        [TINFER_F8E4M3FNUZ] = 240, [TINFER_F8E8M0FNU] = 0x1p127,
    };

    return largest[dtype];
}

static bool real_fits(double number, bool from_integer, tinfer_dtype dtype)
{
    double largest = largest_value(dtype);
    bool is_signed = tinfer_dtype_is(dtype, TINFER_CLASS_SIGNED);

    if (!is_integral(dtype))
        return !isfinite(number) || fabs(number) <= largest;
    /* A negative integer may wrap around into an unsigned type. */
    return number <= largest && number >= (is_signed ? -largest - 1 : from_integer ? -largest : 0);
}

tinfer_status require_unusual_scalar_fits(rule_call *call, scalar_value number, tinfer_dtype dtype)
{
    bool is_integer = number->tag == TINFER_INT;
    double imaginary = number->tag == TINFER_COMPLEX ? number->as.complex_number->imag : 0;

    if (largest_value(dtype) == 0 || (is_integer && call->symbols && !is_number(number->as.integer)))
        return TINFER_OK;
    REQUIRE(imaginary == 0 || (is_complex(dtype) && real_fits(imaginary, false, dtype)),
            "the imaginary part {f} does not fit in {t}", REAL(imaginary), dtype);
    REQUIRE(real_fits(scalar_real(number), is_integer, dtype), "the value {f} does not fit in {t}",
            REAL(scalar_real(number)), dtype);
    return TINFER_OK;
}

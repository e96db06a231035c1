/* The widths, range and precision of each dtype, as onnx_ir.DataType and ml_dtypes give them. */
#include <float.h>
#include <math.h>

#include "types/dtype.h"

typedef struct float_format {
    tinfer_dtype dtype;
    uint8_t exponent_bits, mantissa_bits, precision;
    double tiny, max;
    double resolution; /* ten to the power of minus `precision`, rounded to the format */
} float_format;

static const float_format float_formats[] = {
    {TINFER_F16, 5, 10, 3, 0x1p-14, 65504, 0x1.064p-10},
    {TINFER_F32, 8, 23, 6, FLT_MIN, FLT_MAX, 1e-6F},
    {TINFER_F64, 11, 52, 15, DBL_MIN, DBL_MAX, 1e-15},
    {TINFER_BF16, 8, 7, 2, 0x1p-126, 0x1.fep127, 0x1.48p-7},
    {TINFER_F8E5M2, 5, 2, 1, 0x1p-14, 57344, 0x1.8p-4},
    {TINFER_F8E4M3FN, 4, 3, 1, 0x1p-6, 448, 0x1.ap-4},
    {TINFER_F8E5M2FNUZ, 5, 2, 1, 0x1p-15, 57344, 0x1.8p-4},
    {TINFER_F8E4M3FNUZ, 4, 3, 1, 0x1p-7, 240, 0x1.ap-4},
    {TINFER_F8E8M0FNU, 8, 0, 1, 0x1p-127, 0x1p127, 0x1p-3},
    {TINFER_F4E2M1, 2, 1, 0, 1, 6, 1},
};

static double float_property(const float_format *format, tinfer_dtype_property property)
{
    bool has_sign = format->exponent_bits + format->mantissa_bits < item_bits[format->dtype];

    switch (property) {
    case TINFER_PROPERTY_EXPONENT_BITS:
        return format->exponent_bits;
    case TINFER_PROPERTY_MANTISSA_BITS:
        return format->mantissa_bits;
    case TINFER_PROPERTY_PRECISION:
        return format->precision;
    case TINFER_PROPERTY_EPS:
        return 1 / (double)(INT64_C(1) << format->mantissa_bits);
    case TINFER_PROPERTY_TINY:
        return format->tiny;
    case TINFER_PROPERTY_MIN:
        return has_sign ? -format->max : format->tiny;
    case TINFER_PROPERTY_MAX:
        return format->max;
    case TINFER_PROPERTY_RESOLUTION:
        return format->resolution;
    default:
        return NAN;
    }
}

static double integer_property(tinfer_dtype dtype, tinfer_dtype_property property)
{
    int64_t min = 0;
    uint64_t max = 0;

    if (tinfer_dtype_integer_range(dtype, &min, &max) != TINFER_OK)
        return NAN;
    switch (property) {
    case TINFER_PROPERTY_PRECISION:
        return 0;
    case TINFER_PROPERTY_EPS:
    case TINFER_PROPERTY_TINY:
    case TINFER_PROPERTY_RESOLUTION:
        return 1;
    case TINFER_PROPERTY_MIN:
        return (double)min;
    case TINFER_PROPERTY_MAX:
        return (double)max;
    default:
        return NAN;
    }
}

/* NaN where the dtype lacks the property. */
static double find_property(tinfer_dtype dtype, tinfer_dtype_property property)
{
    if (!is_dtype(dtype) || dtype == TINFER_STR)
        return NAN;
    if (property == TINFER_PROPERTY_ITEM_SIZE)
        return item_bits[dtype] / 8.0;
    if (property == TINFER_PROPERTY_STORED_BYTES)
        return dtype_in(dtype, TORCH_DTYPES) ? (double)item_size(dtype) : NAN;
    if (property == TINFER_PROPERTY_BITS)
        return item_bits[dtype];
    for (size_t i = 0; i < sizeof float_formats / sizeof *float_formats; i++)
        if (float_formats[i].dtype == dtype)
            return float_property(&float_formats[i], property);
    return integer_property(dtype, property);
}

tinfer_status tinfer_dtype_get(tinfer_dtype dtype, tinfer_dtype_property property, double *number)
{
    double found = find_property(dtype, property);

    if (isnan(found))
        return TINFER_INVALID;
    *number = found;
    return TINFER_OK;
}

tinfer_status tinfer_dtype_integer_range(tinfer_dtype dtype, int64_t *min, uint64_t *max)
{
    if (!tinfer_dtype_is(dtype, TINFER_CLASS_INTEGER))
        return TINFER_INVALID;

    uint64_t all_ones = UINT64_MAX >> (64 - item_bits[dtype]);
    bool has_sign = tinfer_dtype_is(dtype, TINFER_CLASS_SIGNED);
    *max = has_sign ? all_ones / 2 : all_ones;
    *min = has_sign ? -(int64_t)*max - 1 : 0;
    return TINFER_OK;
}

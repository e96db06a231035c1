/* The table of dtypes, and their names and numbers in other systems. */
#include "types/dtype.h"

#include <string.h>

#include "types/ascii.h"

/* The bits of an element, the ONNX number, then the names in the order of tinfer_naming. A
 * quantized type has the ONNX number of the integers that hold it, and no ONNX name. */
/* clang-format off */
#define EACH_DTYPE(X) \
    X(U8, 8, 2, "u8", "uint8", "Byte", "uint8_t", "UINT8", "u8", "uint8") \
    X(I8, 8, 3, "i8", "int8", "Char", "int8_t", "INT8", "i8", "int8") \
    X(I16, 16, 5, "i16", "int16", "Short", "int16_t", "INT16", "i16", "int16") \
    X(I32, 32, 6, "i32", "int32", "Int", "int", "INT32", "i32", "int32") \
    X(I64, 64, 7, "i64", "int64", "Long", "int64_t", "INT64", "i64", "int64") \
    X(F16, 16, 10, "f16", "float16", "Half", "half", "FLOAT16", "f16", "float16") \
    X(F32, 32, 1, "f32", "float32", "Float", "float", "FLOAT", "f32", "float32") \
    X(F64, 64, 11, "f64", "float64", "Double", "double", "DOUBLE", "f64", "float64") \
    X(C32, 32, 0, "c32", "complex32", "ComplexHalf", "complex32", "", "", "") \
    X(C64, 64, 14, "c64", "complex64", "ComplexFloat", "complex64", "COMPLEX64", "c64", "complex64") \
    X(C128, 128, 15, "c128", "complex128", "ComplexDouble", "complex128", "COMPLEX128", "c128", "complex128") \
    X(B8, 8, 9, "b8", "bool", "Bool", "bool", "BOOL", "b8", "bool") \
    X(QINT8, 8, 3, "qint8", "qint8", "QInt8", "qint8", "", "", "") \
    X(QUINT8, 8, 2, "quint8", "quint8", "QUInt8", "quint8", "", "", "") \
    X(QINT32, 32, 6, "qint32", "qint32", "QInt32", "qint32", "", "", "") \
    X(BF16, 16, 16, "bf16", "bfloat16", "BFloat16", "bfloat16", "BFLOAT16", "bf16", "bfloat16") \
    X(QUINT4X2, 8, 0, "quint4x2", "quint4x2", "", "", "", "", "") \
    X(QUINT2X4, 8, 0, "quint2x4", "quint2x4", "", "", "", "", "") \
    X(BITS1X8, 8, 0, "b1x8", "bits1x8", "", "", "", "", "") \
    X(BITS2X4, 8, 0, "b2x4", "bits2x4", "", "", "", "", "") \
    X(BITS4X2, 8, 0, "b4x2", "bits4x2", "", "", "", "", "") \
    X(BITS8, 8, 0, "b8x1", "bits8", "", "", "", "", "") \
    X(BITS16, 16, 0, "b16x1", "bits16", "", "", "", "", "") \
    X(F8E5M2, 8, 19, "f8e5m2", "float8_e5m2", "Float8E5M2", "float8_e5m2", "FLOAT8E5M2", "f8e5m2", "float8_e5m2") \
    X(F8E4M3FN, 8, 17, "f8e4m3fn", "float8_e4m3fn", "Float8E4M3FN", "float8_e4m3fn", "FLOAT8E4M3FN", "f8e4m3fn", "float8_e4m3fn") \
    X(F8E5M2FNUZ, 8, 20, "f8e5m2fnuz", "float8_e5m2fnuz", "Float8E5M2FNUZ", "float8_e5m2fnuz", "FLOAT8E5M2FNUZ", "f8e5m2fnuz", "float8_e5m2fnuz") \
    X(F8E4M3FNUZ, 8, 18, "f8e4m3fnuz", "float8_e4m3fnuz", "Float8E4M3FNUZ", "float8_e4m3fnuz", "FLOAT8E4M3FNUZ", "f8e4m3fnuz", "float8_e4m3fnuz") \
    X(U16, 16, 4, "u16", "uint16", "", "", "UINT16", "u16", "uint16") \
    X(U32, 32, 12, "u32", "uint32", "", "", "UINT32", "u32", "uint32") \
    X(U64, 64, 13, "u64", "uint64", "", "", "UINT64", "u64", "uint64") \
    X(U1, 1, 0, "u1", "uint1", "", "", "", "", "") \
    X(U2, 2, 25, "u2", "uint2", "", "", "UINT2", "u2", "uint2") \
    X(U3, 3, 0, "u3", "uint3", "", "", "", "", "") \
    X(U4, 4, 21, "u4", "uint4", "", "", "UINT4", "u4", "uint4") \
    X(U5, 5, 0, "u5", "uint5", "", "", "", "", "") \
    X(U6, 6, 0, "u6", "uint6", "", "", "", "", "") \
    X(U7, 7, 0, "u7", "uint7", "", "", "", "", "") \
    X(I1, 1, 0, "i1", "int1", "", "", "", "", "") \
    X(I2, 2, 26, "i2", "int2", "", "", "INT2", "i2", "int2") \
    X(I3, 3, 0, "i3", "int3", "", "", "", "", "") \
    X(I4, 4, 22, "i4", "int4", "", "", "INT4", "i4", "int4") \
    X(I5, 5, 0, "i5", "int5", "", "", "", "", "") \
    X(I6, 6, 0, "i6", "int6", "", "", "", "", "") \
    X(I7, 7, 0, "i7", "int7", "", "", "", "", "") \
    X(F8E8M0FNU, 8, 24, "f8e8m0fnu", "float8_e8m0fnu", "", "", "FLOAT8E8M0", "f8e8m0", "float8_e8m0fnu") \
    X(F4E2M1FN_X2, 8, 0, "f4e2m1fnx2", "float4_e2m1fn_x2", "", "", "", "", "") \
    X(F4E2M1, 4, 23, "f4e2m1", "", "", "", "FLOAT4E2M1", "f4e2m1", "float4_e2m1fn") \
    X(STR, 0, 8, "str", "", "", "", "STRING", "s", "object")
/* clang-format on */

enum { NAMING_COUNT = TINFER_NAME_NUMPY + 1, NAME_BYTES = 17 };

typedef struct dtype_names {
    uint8_t onnx;
    char names[NAMING_COUNT][NAME_BYTES];
} dtype_names;

#define NAMES(dtype, bits, onnx, ...) [TINFER_##dtype] = {onnx, {__VA_ARGS__}},
#define BITS(dtype, bits, ...) [TINFER_##dtype] = (bits),
#define BYTES(dtype, bits, ...) [TINFER_##dtype] = ((bits) + 7) / 8,
static const dtype_names table[DTYPE_COUNT] = {EACH_DTYPE(NAMES)};
const uint8_t item_bits[DTYPE_SLOTS] = {EACH_DTYPE(BITS)};
const uint8_t item_sizes[DTYPE_SLOTS] = {EACH_DTYPE(BYTES)};

int tinfer_dtype_count(void)
{
    return DTYPE_COUNT;
}

const char *tinfer_dtype_name(tinfer_dtype dtype, tinfer_naming naming)
{
    if (!is_dtype(dtype) || (unsigned)naming >= NAMING_COUNT)
        return NULL;

    const char *name = table[dtype].names[naming];
    return *name ? name : NULL;
}

tinfer_dtype tinfer_dtype_from_name(const char *name, tinfer_naming naming)
{
    for (int dtype = 1; dtype < DTYPE_COUNT; dtype++) {
        const char *known = tinfer_dtype_name(dtype, naming);
        if (known && strcmp(known, name) == 0)
            return dtype;
    }
    return TINFER_DTYPE_UNKNOWN;
}

static tinfer_dtype from_alias(const char *name, size_t length)
{
    static const struct {
        char name[8];
        tinfer_dtype dtype;
    } aliases[] = {{"bit", TINFER_U1},
                   {"chalf", TINFER_C32},
                   {"cfloat", TINFER_C64},
                   {"cdouble", TINFER_C128}};

    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++)
        if (is_word(name, length, aliases[i].name))
            return aliases[i].dtype;
    return TINFER_DTYPE_UNKNOWN;
}

/* Nearly every name is the notation's own, and short enough to be compared as one integer. */
static tinfer_dtype from_short_name(const char *name, size_t length)
{
    char bytes[sizeof(uint64_t)] = {0};

    if (length >= sizeof bytes)
        return TINFER_DTYPE_UNKNOWN;
    for (size_t i = 0; i < length; i++)
        bytes[i] = name[i];
    for (int dtype = 1; dtype < DTYPE_COUNT; dtype++)
        if (!memcmp(bytes, table[dtype].names[TINFER_NAME_NOTATION], sizeof bytes))
            return dtype;
    return TINFER_DTYPE_UNKNOWN;
}

tinfer_dtype dtype_from_text(const char *name, size_t length)
{
    tinfer_dtype usual = from_short_name(name, length);

    if (usual)
        return usual;
    skip_prefix(&name, &length, "torch.");
    if (length == 0 || length >= NAME_BYTES)
        return TINFER_DTYPE_UNKNOWN;
    for (int naming = 0; naming < NAMING_COUNT; naming++)
        for (int dtype = 1; dtype < DTYPE_COUNT; dtype++)
            if (is_word(name, length, table[dtype].names[naming]))
                return dtype;
    return from_alias(name, length);
}

tinfer_dtype tinfer_dtype_parse(const char *name)
{
    return dtype_from_text(name, strlen(name));
}

/* The library numbers PyTorch's dtypes in PyTorch's order, from 1. */
int tinfer_dtype_to_torch(tinfer_dtype dtype)
{
    return is_dtype(dtype) && dtype_in(dtype, TORCH_DTYPES) ? dtype - 1 : -1;
}

tinfer_dtype tinfer_dtype_from_torch(int scalar_type)
{
    return scalar_type >= 0 && scalar_type < TINFER_F4E2M1FN_X2 ? (tinfer_dtype)(scalar_type + 1)
                                                                : TINFER_DTYPE_UNKNOWN;
}

int tinfer_dtype_to_onnx(tinfer_dtype dtype)
{
    return is_dtype(dtype) ? table[dtype].onnx : 0;
}

tinfer_dtype tinfer_dtype_from_onnx(int data_type)
{
    for (int dtype = 1; data_type && dtype < DTYPE_COUNT; dtype++)
        if (table[dtype].onnx == data_type && !is_quantized(dtype))
            return dtype;
    return TINFER_DTYPE_UNKNOWN;
}

bool tinfer_dtype_is(tinfer_dtype dtype, tinfer_dtype_class dtype_class)
{
    if (!is_dtype(dtype))
        return false;
    switch (dtype_class) {
    case TINFER_CLASS_FLOATING:
        return is_floating(dtype);
    case TINFER_CLASS_INTEGER:
        return dtype_in(dtype, INTEGRAL_DTYPES | SUB_BYTE_INTEGER_DTYPES);
    case TINFER_CLASS_COMPLEX:
        return is_complex(dtype);
    case TINFER_CLASS_SIGNED:
        return dtype_in(dtype, DTYPE_RANGE(I8, I64) | DTYPE_RANGE(I1, I7) | FLOATING_DTYPES |
                                   COMPLEX_DTYPES);
    case TINFER_CLASS_STRING:
        return dtype == TINFER_STR;
    case TINFER_CLASS_QUANTIZED:
        return is_quantized(dtype);
    case TINFER_CLASS_ONNX_COMPATIBLE:
        return table[dtype].onnx != 0;
    }
    return false;
}

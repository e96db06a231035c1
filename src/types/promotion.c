#include "types/result_type.h"

#define TO(other, result) [TINFER_##other] = TINFER_##result
#define ONLY_ITSELF(dtype) [TINFER_##dtype] = {TO(dtype, dtype)}

/* The unsigned types beside u8 have few kernels, and mix with floating types alone. */
#define BARE_UNSIGNED_TO(result)                                                                   \
    TO(U16, result), TO(U32, result), TO(U64, result), TO(U1, result), TO(U2, result),             \
        TO(U3, result), TO(U4, result), TO(U5, result), TO(U6, result), TO(U7, result)
#define BARE_UNSIGNED(dtype)                                                                       \
    [TINFER_##dtype] = {TO(dtype, dtype), TO(F16, F16),   TO(F32, F32),                            \
                        TO(F64, F64),     TO(BF16, BF16), TO(F4E2M1FN_X2, F4E2M1FN_X2)}

#define WITH(u8, i8, i16, i32, i64, f16, f32, f64, c32, c64, c128, b8, bf16)                       \
    TO(U8, u8), TO(I8, i8), TO(I16, i16), TO(I32, i32), TO(I64, i64), TO(F16, f16), TO(F32, f32),  \
        TO(F64, f64), TO(C32, c32), TO(C64, c64), TO(C128, c128), TO(B8, b8), TO(BF16, bf16)

/* clang-format off */
const tinfer_dtype promotion_table[DTYPE_SLOTS][DTYPE_SLOTS] = {
    /*                    u8    i8    i16   i32   i64   f16   f32   f64   c32   c64   c128  b8    bf16 */
    [TINFER_U8]   = {WITH(U8,   I16,  I16,  I32,  I64,  F16,  F32,  F64,  C32,  C64,  C128, U8,   BF16)},
    [TINFER_I8]   = {WITH(I16,  I8,   I16,  I32,  I64,  F16,  F32,  F64,  C32,  C64,  C128, I8,   BF16)},
    [TINFER_I16]  = {WITH(I16,  I16,  I16,  I32,  I64,  F16,  F32,  F64,  C32,  C64,  C128, I16,  BF16)},
    [TINFER_I32]  = {WITH(I32,  I32,  I32,  I32,  I64,  F16,  F32,  F64,  C32,  C64,  C128, I32,  BF16)},
    [TINFER_I64]  = {WITH(I64,  I64,  I64,  I64,  I64,  F16,  F32,  F64,  C32,  C64,  C128, I64,  BF16)},
    [TINFER_F16]  = {WITH(F16,  F16,  F16,  F16,  F16,  F16,  F32,  F64,  C32,  C64,  C128, F16,  F32), BARE_UNSIGNED_TO(F16)},
    [TINFER_F32]  = {WITH(F32,  F32,  F32,  F32,  F32,  F32,  F32,  F64,  C64,  C64,  C128, F32,  F32), BARE_UNSIGNED_TO(F32)},
    [TINFER_F64]  = {WITH(F64,  F64,  F64,  F64,  F64,  F64,  F64,  F64,  C128, C128, C128, F64,  F64), BARE_UNSIGNED_TO(F64)},
    [TINFER_C32]  = {WITH(C32,  C32,  C32,  C32,  C32,  C32,  C64,  C128, C32,  C64,  C128, C32,  C64)},
    [TINFER_C64]  = {WITH(C64,  C64,  C64,  C64,  C64,  C64,  C64,  C128, C64,  C64,  C128, C64,  C64)},
    [TINFER_C128] = {WITH(C128, C128, C128, C128, C128, C128, C128, C128, C128, C128, C128, C128, C128)},
    [TINFER_B8]   = {WITH(U8,   I8,   I16,  I32,  I64,  F16,  F32,  F64,  C32,  C64,  C128, B8,   BF16)},
    [TINFER_BF16] = {WITH(BF16, BF16, BF16, BF16, BF16, F32,  F32,  F64,  C64,  C64,  C128, BF16, BF16), BARE_UNSIGNED_TO(BF16)},

    [TINFER_F4E2M1FN_X2] = {TO(F4E2M1FN_X2, F4E2M1FN_X2), BARE_UNSIGNED_TO(F4E2M1FN_X2)},
    BARE_UNSIGNED(U16), BARE_UNSIGNED(U32), BARE_UNSIGNED(U64), BARE_UNSIGNED(U1), BARE_UNSIGNED(U2),
    BARE_UNSIGNED(U3), BARE_UNSIGNED(U4), BARE_UNSIGNED(U5), BARE_UNSIGNED(U6), BARE_UNSIGNED(U7),

    ONLY_ITSELF(QINT8), ONLY_ITSELF(QUINT8), ONLY_ITSELF(QINT32), ONLY_ITSELF(QUINT4X2), ONLY_ITSELF(QUINT2X4),
    ONLY_ITSELF(BITS1X8), ONLY_ITSELF(BITS2X4), ONLY_ITSELF(BITS4X2), ONLY_ITSELF(BITS8), ONLY_ITSELF(BITS16),
    ONLY_ITSELF(F8E5M2), ONLY_ITSELF(F8E4M3FN), ONLY_ITSELF(F8E5M2FNUZ), ONLY_ITSELF(F8E4M3FNUZ), ONLY_ITSELF(F8E8M0FNU),
    ONLY_ITSELF(I1), ONLY_ITSELF(I2), ONLY_ITSELF(I3), ONLY_ITSELF(I4), ONLY_ITSELF(I5), ONLY_ITSELF(I6), ONLY_ITSELF(I7),
    ONLY_ITSELF(F4E2M1), ONLY_ITSELF(STR),
};
/* clang-format on */

tinfer_dtype tinfer_promote_types(tinfer_dtype left, tinfer_dtype right)
{
    return is_dtype(left) && is_dtype(right) ? promote_types(left, right) : TINFER_DTYPE_UNKNOWN;
}

bool tinfer_can_cast(tinfer_dtype from, tinfer_dtype to)
{
    if (!is_dtype(from) || !is_dtype(to))
        return false;
    return from == TINFER_STR || to == TINFER_STR ? from == to : can_cast(from, to);
}

tinfer_dtype tinfer_result_type(const tinfer_value *operands, size_t count,
                                tinfer_dtype default_dtype)
{
    promotion state = {0};

    for (size_t i = 0; i < count; i++)
        promotion_add_value(&state, operands[i], default_dtype);
    return promotion_result(&state);
}

tinfer_dtype tinfer_value_dtype(tinfer_value value, tinfer_dtype otherwise)
{
    if (value.tag == TINFER_TENSOR)
        return value.as.tensor->dtype;
    if (value.tag == TINFER_DTYPE)
        return (tinfer_dtype)value.as.integer;

    tinfer_dtype dtype = number_dtype(value.tag);
    return dtype ? wrapped_dtype(dtype, TINFER_F32) : otherwise;
}

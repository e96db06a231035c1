/* The classes of dtypes and their promotion, as inference sees them. Any byte is a safe argument.
 */
#ifndef TINFER_TYPES_DTYPE_H
#define TINFER_TYPES_DTYPE_H

#include <tinfer/dtype.h>

enum { DTYPE_COUNT = TINFER_STR + 1, DTYPE_SLOTS = 64 };

#define DTYPE_BIT(name) TINFER_DTYPE_BIT(TINFER_##name)
#define DTYPE_RANGE(first, last) (2 * DTYPE_BIT(last) - DTYPE_BIT(first))

#define TORCH_DTYPES DTYPE_RANGE(U8, F4E2M1FN_X2)
#define FLOAT8_DTYPES (DTYPE_RANGE(F8E5M2, F8E4M3FNUZ) | DTYPE_BIT(F8E8M0FNU))
#define STANDARD_FLOATING_DTYPES (DTYPE_RANGE(F16, F64) | DTYPE_BIT(BF16))
#define FLOATING_DTYPES                                                                            \
    (STANDARD_FLOATING_DTYPES | FLOAT8_DTYPES | DTYPE_RANGE(F4E2M1FN_X2, F4E2M1))
#define COMPLEX_DTYPES DTYPE_RANGE(C32, C128)
/* As c10::isIntegralType: without bool, and without the types of fewer than eight bits. */
#define INTEGRAL_DTYPES (DTYPE_RANGE(U8, I64) | DTYPE_RANGE(U16, U64))
#define SUB_BYTE_INTEGER_DTYPES DTYPE_RANGE(U1, I7)
#define QUANTIZED_DTYPES (DTYPE_RANGE(QINT8, QINT32) | DTYPE_RANGE(QUINT4X2, QUINT2X4))
#define BITS_DTYPES DTYPE_RANGE(BITS1X8, BITS16)

#pragma GCC visibility push(hidden)
extern const tinfer_dtype promotion_table[DTYPE_SLOTS][DTYPE_SLOTS];
extern const uint8_t item_sizes[DTYPE_SLOTS], item_bits[DTYPE_SLOTS];
#pragma GCC visibility pop

static inline bool is_dtype(int64_t number)
{
    return number > TINFER_DTYPE_UNKNOWN && number < DTYPE_COUNT;
}

static inline bool dtype_in(tinfer_dtype dtype, tinfer_dtype_set set)
{
    return (set >> (dtype % DTYPE_SLOTS)) & 1;
}

static inline bool is_floating(tinfer_dtype dtype)
{
    return dtype_in(dtype, FLOATING_DTYPES);
}

static inline bool is_complex(tinfer_dtype dtype)
{
    return dtype_in(dtype, COMPLEX_DTYPES);
}

static inline bool is_integral(tinfer_dtype dtype)
{
    return dtype_in(dtype, INTEGRAL_DTYPES);
}

static inline bool is_quantized(tinfer_dtype dtype)
{
    return dtype_in(dtype, QUANTIZED_DTYPES);
}

/* The bytes that PyTorch stores an element in: never less than one, but 0 for a string. */
static inline int64_t item_size(tinfer_dtype dtype)
{
    return item_sizes[dtype % DTYPE_SLOTS];
}

/* TINFER_DTYPE_UNKNOWN where there is no promotion, and where either side is unknown. */
static inline tinfer_dtype promote_types(tinfer_dtype left, tinfer_dtype right)
{
    return promotion_table[left % DTYPE_SLOTS][right % DTYPE_SLOTS];
}

static inline bool can_cast(tinfer_dtype from, tinfer_dtype to)
{
    return !((is_complex(from) && !is_complex(to)) || (is_floating(from) && is_integral(to)) ||
             (from != TINFER_B8 && to == TINFER_B8));
}

/* As c10::toComplexType: bf16 gives c64, and a dtype with no complex form gives unknown. */
static inline tinfer_dtype complex_dtype_of(tinfer_dtype dtype)
{
    return dtype_in(dtype, STANDARD_FLOATING_DTYPES | COMPLEX_DTYPES)
               ? promote_types(dtype, TINFER_C32)
               : TINFER_DTYPE_UNKNOWN;
}

/* As c10::toRealValueType: a dtype that is not complex stays. */
static inline tinfer_dtype real_dtype_of(tinfer_dtype dtype)
{
    return is_complex(dtype) ? (tinfer_dtype)(dtype - TINFER_C32 + TINFER_F16) : dtype;
}

/* tinfer_dtype_parse for a name with no terminator. */
tinfer_dtype dtype_from_text(const char *name, size_t length);

#endif

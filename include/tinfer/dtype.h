/* Element types: those of PyTorch and of ONNX in one table, and PyTorch's promotion rules.
 * Any thread may call these functions, and every string that they return is static. */
#ifndef TINFER_DTYPE_H
#define TINFER_DTYPE_H

#include <tinfer/status.h>

/* The numbers are the library's own, and stay below 64. */
typedef uint8_t tinfer_dtype;
enum {
    TINFER_DTYPE_UNKNOWN = 0,
    TINFER_U8 = 1,
    TINFER_I8 = 2,
    TINFER_I16 = 3,
    TINFER_I32 = 4,
    TINFER_I64 = 5,
    TINFER_F16 = 6,
    TINFER_F32 = 7,
    TINFER_F64 = 8,
    TINFER_C32 = 9,
    TINFER_C64 = 10,
    TINFER_C128 = 11,
    TINFER_B8 = 12,
    TINFER_QINT8 = 13,
    TINFER_QUINT8 = 14,
    TINFER_QINT32 = 15,
    TINFER_BF16 = 16,
    TINFER_QUINT4X2 = 17,
    TINFER_QUINT2X4 = 18,
    TINFER_BITS1X8 = 19,
    TINFER_BITS2X4 = 20,
    TINFER_BITS4X2 = 21,
    TINFER_BITS8 = 22,
    TINFER_BITS16 = 23,
    TINFER_F8E5M2 = 24,
    TINFER_F8E4M3FN = 25,
    TINFER_F8E5M2FNUZ = 26,
    TINFER_F8E4M3FNUZ = 27,
    TINFER_U16 = 28,
    TINFER_U32 = 29,
    TINFER_U64 = 30,
    TINFER_U1 = 31,
    TINFER_U2 = 32,
    TINFER_U3 = 33,
    TINFER_U4 = 34,
    TINFER_U5 = 35,
    TINFER_U6 = 36,
    TINFER_U7 = 37,
    TINFER_I1 = 38,
    TINFER_I2 = 39,
    TINFER_I3 = 40,
    TINFER_I4 = 41,
    TINFER_I5 = 42,
    TINFER_I6 = 43,
    TINFER_I7 = 44,
    TINFER_F8E8M0FNU = 45,
    TINFER_F4E2M1FN_X2 = 46,
    TINFER_F4E2M1 = 47,
    TINFER_STR = 48
};

typedef uint64_t tinfer_dtype_set;
#define TINFER_DTYPE_BIT(dtype) ((tinfer_dtype_set)1 << (dtype))

/* One more than the highest dtype that this release knows. */
TINFER_API int tinfer_dtype_count(void);

/* The systems that name dtypes, each with its name for TINFER_I64. */
typedef enum tinfer_naming {
    TINFER_NAME_NOTATION = 0,   /* i64 */
    TINFER_NAME_TORCH = 1,      /* int64, as in torch.int64 */
    TINFER_NAME_JIT_SCALAR = 2, /* Long */
    TINFER_NAME_JIT_TORCH = 3,  /* int64_t */
    TINFER_NAME_ONNX = 4,       /* INT64 */
    TINFER_NAME_ONNX_SHORT = 5, /* i64 */
    TINFER_NAME_NUMPY = 6       /* int64 */
} tinfer_naming;

/* Null, or TINFER_DTYPE_UNKNOWN, where the system has no such type. */
TINFER_API const char *tinfer_dtype_name(tinfer_dtype dtype, tinfer_naming naming);
TINFER_API tinfer_dtype tinfer_dtype_from_name(const char *name, tinfer_naming naming);

/* Takes any usual name, in any letter case: "f32", "torch.float32", "Float", "long". */
TINFER_API tinfer_dtype tinfer_dtype_parse(const char *name);

/* To and from c10::ScalarType (-1 where there is none) and onnx.TensorProto.DataType (0). */
TINFER_API int tinfer_dtype_to_torch(tinfer_dtype dtype);
TINFER_API tinfer_dtype tinfer_dtype_from_torch(int scalar_type);
TINFER_API int tinfer_dtype_to_onnx(tinfer_dtype dtype);
TINFER_API tinfer_dtype tinfer_dtype_from_onnx(int data_type);

typedef enum tinfer_dtype_class {
    TINFER_CLASS_FLOATING = 0,
    TINFER_CLASS_INTEGER = 1,
    TINFER_CLASS_COMPLEX = 2,
    TINFER_CLASS_SIGNED = 3,
    TINFER_CLASS_STRING = 4,
    TINFER_CLASS_QUANTIZED = 5,
    TINFER_CLASS_ONNX_COMPATIBLE = 6
} tinfer_dtype_class;

TINFER_API bool tinfer_dtype_is(tinfer_dtype dtype, tinfer_dtype_class dtype_class);

/* As onnx_ir.DataType has them: an integer's eps, tiny and resolution are 1, and its precision 0.
 */
typedef enum tinfer_dtype_property {
    TINFER_PROPERTY_BITS = 0,
    TINFER_PROPERTY_ITEM_SIZE = 1,    /* in bytes, packed as in ONNX: 0.5 for i4 */
    TINFER_PROPERTY_STORED_BYTES = 2, /* as torch.dtype.itemsize: 1 for i4 */
    TINFER_PROPERTY_EXPONENT_BITS = 3,
    TINFER_PROPERTY_MANTISSA_BITS = 4,
    TINFER_PROPERTY_EPS = 5,
    TINFER_PROPERTY_TINY = 6, /* the least positive normal number */
    TINFER_PROPERTY_MIN = 7,
    TINFER_PROPERTY_MAX = 8,       /* rounded for i64 and u64: see tinfer_dtype_integer_range */
    TINFER_PROPERTY_PRECISION = 9, /* in decimal digits */
    TINFER_PROPERTY_RESOLUTION = 10
} tinfer_dtype_property;

/* These two give TINFER_INVALID, and write nothing, where the dtype has no such property. */
TINFER_API tinfer_status tinfer_dtype_get(tinfer_dtype dtype, tinfer_dtype_property property,
                                          double *number);
TINFER_API tinfer_status tinfer_dtype_integer_range(tinfer_dtype dtype, int64_t *min,
                                                    uint64_t *max);

/* The dtype of an operation on two dimensioned tensors; TINFER_DTYPE_UNKNOWN where PyTorch has no
 * promotion for the pair. See also tinfer_result_type. */
TINFER_API tinfer_dtype tinfer_promote_types(tinfer_dtype left, tinfer_dtype right);

/* Whether a result of dtype `from` may be written to a tensor of dtype `to`. */
TINFER_API bool tinfer_can_cast(tinfer_dtype from, tinfer_dtype to);

#endif

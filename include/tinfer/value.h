/* Dims, tensor descriptors and the tagged values that operators take. None of these owns memory.
 * The functions here write only to their outputs, so any thread may call them. */
#ifndef TINFER_VALUE_H
#define TINFER_VALUE_H

#include <tinfer/dtype.h>

/* A size, stride or offset, counted in elements. Values below TINFER_DIM_MIN are not numbers: one
 * means "unknown", and the others name expressions interned in a context. */
typedef int64_t tinfer_dim;
#define TINFER_DIM_MIN (-(INT64_C(1) << 62))
#define TINFER_DIM_UNKNOWN INT64_MIN
#define TINFER_RANK_UNKNOWN (-1)

/* All zeros is the CPU. */
typedef struct tinfer_device {
    uint8_t type;           /* a c10::DeviceType */
    uint8_t index_plus_one; /* 0 when no index is given */
} tinfer_device;

/* These two are numbered as in c10. */
typedef enum tinfer_layout {
    TINFER_STRIDED = 0,
    TINFER_SPARSE_COO = 1,
    TINFER_SPARSE_CSR = 2,
    TINFER_MKLDNN = 3,
    TINFER_SPARSE_CSC = 4,
    TINFER_SPARSE_BSR = 5,
    TINFER_SPARSE_BSC = 6,
    TINFER_JAGGED = 7
} tinfer_layout;

typedef enum tinfer_memory_format {
    TINFER_CONTIGUOUS_FORMAT = 0,
    TINFER_PRESERVE_FORMAT = 1,
    TINFER_CHANNELS_LAST = 2,
    TINFER_CHANNELS_LAST_3D = 3
} tinfer_memory_format;

enum {
    TINFER_TENSOR_WRAPPED_NUMBER = 1, /* a number that stands for a tensor, as in x + 2 */
    TINFER_TENSOR_CONJUGATE = 2,
    TINFER_TENSOR_NEGATIVE = 4,
    TINFER_TENSOR_STRIDES_UNKNOWN = 8,
    TINFER_TENSOR_REQUIRES_GRAD = 16 /* some operators then pick another kernel */
};

typedef struct tinfer_value tinfer_value;

/* Describes a dense tensor, and borrows all that it points to. Only the dtype, rank and sizes are
 * needed: left at zero, the rest describes a contiguous CPU tensor with a storage of its own. */
typedef struct tinfer_tensor {
    tinfer_dtype dtype;
    uint8_t flags;
    tinfer_device device;
    int32_t rank; /* or TINFER_RANK_UNKNOWN */
    const tinfer_dim *sizes;
    const tinfer_dim *strides; /* null: contiguous, unless flagged as unknown */
    tinfer_dim offset;
    tinfer_dim storage_bytes;     /* 0: just large enough */
    const void *storage;          /* only ever compared; null: shared with no other argument */
    const tinfer_value *contents; /* null, or a number, or the elements as a list in row order */
} tinfer_tensor;

typedef enum tinfer_tag {
    TINFER_NONE = 0,
    TINFER_TENSOR = 1,
    TINFER_INT = 2,
    TINFER_DOUBLE = 3,
    TINFER_COMPLEX = 4,
    TINFER_BOOL = 5,
    TINFER_SYMINT = 6, /* a tinfer_dim; in a TINFER_INT every bit pattern is a number */
    TINFER_STRING = 7,
    TINFER_DTYPE = 8,
    TINFER_DEVICE = 9,
    TINFER_LAYOUT = 10,
    TINFER_MEMORY_FORMAT = 11,
    TINFER_GENERATOR = 12,
    TINFER_INT_LIST = 13,
    TINFER_SYMINT_LIST = 14,
    TINFER_LIST = 15,
    TINFER_TUPLE = 16,
    TINFER_OPAQUE = 17 /* what no rule reads, such as a stream or a script object */
} tinfer_tag;

typedef struct tinfer_complex {
    double real, imag;
} tinfer_complex;

/* 16 bytes, passed by value. All zeros is None. */
struct tinfer_value {
    uint32_t tag;    /* a tinfer_tag */
    uint32_t length; /* of a string in bytes, of a list or tuple in items; else 0 */
    union {
        int64_t integer; /* int, symint, bool, dtype, layout, memory format */
        double real;
        tinfer_device device;
        const tinfer_tensor *tensor;
        const tinfer_complex *complex_number;
        const char *string; /* needs no terminator */
        const void *generator;
        const void *opaque;        /* only ever compared */
        const int64_t *integers;   /* int list, symint list */
        const tinfer_value *items; /* list, tuple */
    } as;
};

/* Constructors: tinfer_int(3), tinfer_int_list(sizes, 2) and so on. They copy nothing. */
#define TINFER_CONSTRUCTOR(name, parameters, value_tag, member, payload, count)                    \
    static inline tinfer_value name parameters                                                     \
    {                                                                                              \
        tinfer_value value = {value_tag, (uint32_t)(count), {0}};                                  \
        value.as.member = payload;                                                                 \
        return value;                                                                              \
    }
/* clang-format off */
TINFER_CONSTRUCTOR(tinfer_none, (void), TINFER_NONE, integer, 0, 0)
TINFER_CONSTRUCTOR(tinfer_tensor_value, (const tinfer_tensor *tensor), TINFER_TENSOR, tensor, tensor, 0)
TINFER_CONSTRUCTOR(tinfer_int, (int64_t number), TINFER_INT, integer, number, 0)
TINFER_CONSTRUCTOR(tinfer_double, (double number), TINFER_DOUBLE, real, number, 0)
TINFER_CONSTRUCTOR(tinfer_complex_value, (const tinfer_complex *number), TINFER_COMPLEX, complex_number, number, 0)
TINFER_CONSTRUCTOR(tinfer_bool, (bool truth), TINFER_BOOL, integer, truth, 0)
TINFER_CONSTRUCTOR(tinfer_symint, (tinfer_dim dim), TINFER_SYMINT, integer, dim, 0)
TINFER_CONSTRUCTOR(tinfer_string, (const char *bytes, size_t length), TINFER_STRING, string, bytes, length)
TINFER_CONSTRUCTOR(tinfer_dtype_value, (tinfer_dtype dtype), TINFER_DTYPE, integer, dtype, 0)
TINFER_CONSTRUCTOR(tinfer_device_value, (tinfer_device device), TINFER_DEVICE, device, device, 0)
TINFER_CONSTRUCTOR(tinfer_layout_value, (tinfer_layout layout), TINFER_LAYOUT, integer, layout, 0)
TINFER_CONSTRUCTOR(tinfer_memory_format_value, (tinfer_memory_format format), TINFER_MEMORY_FORMAT, integer, format, 0)
TINFER_CONSTRUCTOR(tinfer_generator, (const void *generator), TINFER_GENERATOR, generator, generator, 0)
TINFER_CONSTRUCTOR(tinfer_opaque, (const void *identity), TINFER_OPAQUE, opaque, identity, 0)
TINFER_CONSTRUCTOR(tinfer_int_list, (const int64_t *items, size_t count), TINFER_INT_LIST, integers, items, count)
TINFER_CONSTRUCTOR(tinfer_symint_list, (const tinfer_dim *items, size_t count), TINFER_SYMINT_LIST, integers, items, count)
TINFER_CONSTRUCTOR(tinfer_list, (const tinfer_value *items, size_t count), TINFER_LIST, items, items, count)
TINFER_CONSTRUCTOR(tinfer_tuple, (const tinfer_value *items, size_t count), TINFER_TUPLE, items, items, count)
/* clang-format on */
#undef TINFER_CONSTRUCTOR

/* Accessors: tinfer_get_int(value, &number) and so on. Each gives false, and writes nothing, unless
 * the value has just its tag; none converts. The count of a string or list is `value.length`. */
#define TINFER_ACCESSOR(name, destination, value_tag, payload)                                     \
    static inline bool name(tinfer_value value, destination)                                       \
    {                                                                                              \
        if (value.tag == (value_tag))                                                              \
            *out = payload;                                                                        \
        return value.tag == (value_tag);                                                           \
    }
/* clang-format off */
TINFER_ACCESSOR(tinfer_get_tensor, const tinfer_tensor **out, TINFER_TENSOR, value.as.tensor)
TINFER_ACCESSOR(tinfer_get_int, int64_t *out, TINFER_INT, value.as.integer)
TINFER_ACCESSOR(tinfer_get_double, double *out, TINFER_DOUBLE, value.as.real)
TINFER_ACCESSOR(tinfer_get_complex, tinfer_complex *out, TINFER_COMPLEX, *value.as.complex_number)
TINFER_ACCESSOR(tinfer_get_bool, bool *out, TINFER_BOOL, value.as.integer != 0)
TINFER_ACCESSOR(tinfer_get_symint, tinfer_dim *out, TINFER_SYMINT, value.as.integer)
TINFER_ACCESSOR(tinfer_get_string, const char **out, TINFER_STRING, value.as.string)
TINFER_ACCESSOR(tinfer_get_dtype, tinfer_dtype *out, TINFER_DTYPE, (tinfer_dtype)value.as.integer)
TINFER_ACCESSOR(tinfer_get_device, tinfer_device *out, TINFER_DEVICE, value.as.device)
TINFER_ACCESSOR(tinfer_get_layout, tinfer_layout *out, TINFER_LAYOUT, (tinfer_layout)value.as.integer)
TINFER_ACCESSOR(tinfer_get_memory_format, tinfer_memory_format *out, TINFER_MEMORY_FORMAT, (tinfer_memory_format)value.as.integer)
TINFER_ACCESSOR(tinfer_get_generator, const void **out, TINFER_GENERATOR, value.as.generator)
TINFER_ACCESSOR(tinfer_get_opaque, const void **out, TINFER_OPAQUE, value.as.opaque)
TINFER_ACCESSOR(tinfer_get_int_list, const int64_t **out, TINFER_INT_LIST, value.as.integers)
TINFER_ACCESSOR(tinfer_get_symint_list, const tinfer_dim **out, TINFER_SYMINT_LIST, value.as.integers)
TINFER_ACCESSOR(tinfer_get_list, const tinfer_value **out, TINFER_LIST, value.as.items)
TINFER_ACCESSOR(tinfer_get_tuple, const tinfer_value **out, TINFER_TUPLE, value.as.items)
/* clang-format on */
#undef TINFER_ACCESSOR

/* Deep comparison and hashing. Values of different tags differ; doubles compare by their bits. */
TINFER_API bool tinfer_value_equal(tinfer_value left, tinfer_value right);
TINFER_API uint64_t tinfer_value_hash(tinfer_value value);

/* Copies a value and all that it points to, generators and storage identities aside, into one
 * block that the caller frees with tinfer_value_free. Null when memory runs out. */
TINFER_API tinfer_value *tinfer_value_copy(tinfer_value value);
TINFER_API void tinfer_value_free(tinfer_value *copy); /* takes null */

/* The dtype of a tensor or dtype value, or the one that torch.tensor would give a number whose
 * floats are f32; `otherwise` for any other value. */
TINFER_API tinfer_dtype tinfer_value_dtype(tinfer_value value, tinfer_dtype otherwise);

/* torch.result_type over tensors, numbers and lists of them; None is passed over.
 * TINFER_DTYPE_UNKNOWN where PyTorch has no promotion, or a tensor's rank is unknown. */
TINFER_API tinfer_dtype tinfer_result_type(const tinfer_value *operands, size_t count,
                                           tinfer_dtype default_dtype);

#endif

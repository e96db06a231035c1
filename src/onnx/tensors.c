#include "onnx/tensors.h"

#include "types/dtype.h"

#include <math.h>

/* Real numbers take part in shapes only as a few scales and bounds. */
enum { MAX_READ_REALS = 64 };

static tinfer_status describe(walk *state, const Wire__Tensor *stored, const int64_t *dims,
                              size_t rank, tinfer_tensor **described)
{
    if (rank > MAX_RANK)
        return fail_walk(state, TINFER_OVER_LIMIT,
                         "the tensor {n} has rank {d}, past the limit of {d}", stored->name, rank,
                         (size_t)MAX_RANK);
    for (size_t i = 0; i < rank; i++)
        if (dims[i] < 0)
            return fail_walk(state, TINFER_INVALID, "the tensor {n} has a negative size",
                             stored->name);
    ALLOCATE(*described, &state->scratch, 1);
    **described = (tinfer_tensor){
        .dtype = tinfer_dtype_from_onnx(stored->data_type), .rank = (int32_t)rank, .sizes = dims};
    return TINFER_OK;
}

/* In bytes; 0 for a dtype whose contents are of no use. */
static size_t stored_width(tinfer_dtype dtype)
{
    double bytes = 0;

    if (dtype_in(dtype, INTEGRAL_DTYPES | STANDARD_FLOATING_DTYPES | DTYPE_BIT(B8)))
        tinfer_dtype_get(dtype, TINFER_PROPERTY_STORED_BYTES, &bytes);
    return (size_t)bytes;
}

static size_t listed_count(const Wire__Tensor *stored, tinfer_dtype dtype)
{
    return dtype == TINFER_F32                          ? stored->n_float_data
           : dtype == TINFER_F64                        ? stored->n_double_data
           : dtype == TINFER_I64                        ? stored->n_int64_data
           : dtype == TINFER_U32 || dtype == TINFER_U64 ? stored->n_uint64_data
                                                        : stored->n_int32_data;
}

static uint64_t element_bits(const Wire__Tensor *stored, tinfer_dtype dtype, size_t width,
                             size_t index)
{
    uint64_t bits = 0;
    uint32_t narrow;

    if (stored->has_raw_data) {
        for (size_t i = 0; i < width; i++)
            bits |= (uint64_t)stored->raw_data.data[index * width + i] << 8 * i;
        return bits;
    }
    if (dtype == TINFER_F32) {
        memcpy(&narrow, &stored->float_data[index], sizeof narrow);
        return narrow;
    }
    if (dtype == TINFER_F64)
        return (uint64_t)tinfer_double(stored->double_data[index]).as.integer;
    if (dtype == TINFER_U32 || dtype == TINFER_U64)
        return stored->uint64_data[index];
    return (uint64_t)(dtype == TINFER_I64 ? stored->int64_data[index] : stored->int32_data[index]);
}

static double half_value(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                       : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                      : ldexp(fraction, -24);

    return bits >> 15 & 1 ? -magnitude : magnitude;
}

static tinfer_value decode(uint64_t bits, tinfer_dtype dtype)
{
    uint32_t narrow = (uint32_t)(dtype == TINFER_BF16 ? bits << 16 : bits);
    float single;

    switch (dtype) {
    case TINFER_F16:
        return tinfer_double(half_value(bits));
    case TINFER_BF16:
    case TINFER_F32:
        memcpy(&single, &narrow, sizeof single);
        return tinfer_double(single);
    case TINFER_F64:
        return (tinfer_value){TINFER_DOUBLE, 0, {(int64_t)bits}};
    case TINFER_B8:
        return tinfer_int(bits != 0);
    case TINFER_I8:
        return tinfer_int((int8_t)bits);
    case TINFER_I16:
        return tinfer_int((int16_t)bits);
    case TINFER_I32:
        return tinfer_int((int32_t)bits);
    default:
        return dtype != TINFER_I64 && bits > INT64_MAX ? tinfer_symint(TINFER_DIM_UNKNOWN)
                                                       : tinfer_int((int64_t)bits);
    }
}

/* External data has no elements here, and so gives no contents. */
tinfer_status read_tensor(walk *state, const Wire__Tensor *stored, tinfer_value *type)
{
    tinfer_tensor *described;
    tinfer_value *list;
    size_t count = 1, most, width;

    TRY(describe(state, stored, stored->dims, stored->n_dims, &described));
    *type = tinfer_tensor_value(described);
    most = is_floating(described->dtype) ? MAX_READ_REALS : MAX_READ_CONTENTS;
    for (size_t i = 0; i < stored->n_dims && count <= most; i++)
        count = (size_t)stored->dims[i] > most ? SIZE_MAX : count * (size_t)stored->dims[i];
    width = count && count <= most ? stored_width(described->dtype) : 0;
    if (!width || (stored->has_raw_data ? stored->raw_data.len != count * width
                                        : listed_count(stored, described->dtype) != count))
        return TINFER_OK;
    ALLOCATE(list, &state->scratch, count + 1);
    for (size_t i = 0; i < count; i++)
        list[1 + i] = decode(element_bits(stored, described->dtype, width, i), described->dtype);
    *list = tinfer_list(list + 1, count);
    described->contents = list;
    return TINFER_OK;
}

tinfer_status read_sparse_tensor(walk *state, const Wire__SparseTensor *stored, tinfer_value *type)
{
    tinfer_tensor *described;

    if (!stored->values)
        return fail_walk(state, TINFER_INVALID, "a sparse tensor has no values");
    TRY(describe(state, stored->values, stored->dims, stored->n_dims, &described));
    *type = tinfer_tensor_value(described);
    return TINFER_OK;
}

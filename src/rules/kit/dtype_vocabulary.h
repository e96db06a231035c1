/* The words that dtype rules and conditions are made of; docs/rules.md gives their text. Generated
 * typing functions, custom operators and the prober all evaluate these same definitions.
 * TINFER_DTYPE_UNKNOWN stands for "none": an absent argument, or a promotion that does not exist.
 */
#ifndef TINFER_RULES_KIT_DTYPE_VOCABULARY_H
#define TINFER_RULES_KIT_DTYPE_VOCABULARY_H

#include <math.h>

#include "rules/kit/hints.h"
#include "rules/kit/row.h"
#include "types/result_type.h"

#define PURE __attribute__((pure))

/* The dtypes of arguments. */

static inline tinfer_dtype tensor_dtype(const tinfer_value *tensor)
{
    return tensor->as.tensor->dtype;
}

/* Of a tensor, a dtype or a number, which counts as b8, i64, f64 or c128. */
static inline tinfer_dtype value_dtype(const tinfer_value *value)
{
    if (value->tag == TINFER_TENSOR)
        return tensor_dtype(value);
    return value->tag == TINFER_DTYPE ? (tinfer_dtype)value->as.integer : number_dtype(value->tag);
}

static inline tinfer_dtype_set dtype_bit(tinfer_dtype dtype)
{
    return TINFER_DTYPE_BIT(dtype % DTYPE_SLOTS);
}

/* These pass over the items that are None. */
PURE tinfer_dtype_set item_dtypes(const tinfer_value *list);
PURE tinfer_dtype first_dtype(const tinfer_value *list);

/* None when the items differ. */
static inline tinfer_dtype shared_dtype(const tinfer_value *list)
{
    tinfer_dtype_set dtypes = item_dtypes(list);

    return dtypes && !(dtypes & (dtypes - 1)) ? (tinfer_dtype)__builtin_ctzll(dtypes) : 0;
}

/* Promotion. `given` and `sources` have a bit for each argument that is meant. */

#define NO_OPERANDS ((promotion){0})

/* Adds the dtype of another rule. It ranks as a dimensioned tensor, unless it has sources and none
 * of them is one. */
PURE promotion with_derived(promotion state, tinfer_dtype dtype, const tinfer_value *args,
                            uint64_t sources);

/* As torch.result_type. */
PURE tinfer_dtype rule_promote(promotion state, const tinfer_value *args, uint64_t given,
                               tinfer_dtype default_dtype);

/* The same, quicker, for two operands each of which is a tensor, a number or None. */
PURE tinfer_dtype rule_promote_pair(const tinfer_value *left, const tinfer_value *right,
                                    tinfer_dtype default_dtype);

/* As torch.promote_types: every operand counts alike, whatever its rank. */
PURE tinfer_dtype rule_promote_types(promotion state, const tinfer_value *args, uint64_t given);

/* True only where a number cannot promote a tensor of this dtype; a short cut for rule_promote. */
static inline bool absorbs(tinfer_dtype dtype, const tinfer_value *number)
{
    return number->tag == TINFER_DOUBLE
               ? dtype_in(dtype, STANDARD_FLOATING_DTYPES)
               : number->tag == TINFER_INT &&
                     dtype_in(dtype, STANDARD_FLOATING_DTYPES | INTEGRAL_DTYPES);
}

static inline tinfer_dtype rule_either(tinfer_dtype wanted, tinfer_dtype otherwise)
{
    return wanted ? wanted : otherwise;
}

/* Rules that turn one dtype into another: a name, and the result. */

#define WHOLE_DTYPES (INTEGRAL_DTYPES | DTYPE_BIT(B8))

static inline tinfer_dtype kind_of_number(tinfer_dtype dtype)
{
    if (is_complex(dtype))
        return TINFER_C128;
    if (is_floating(dtype) || is_quantized(dtype))
        return TINFER_F64;
    return is_integral(dtype) ? TINFER_I64 : dtype;
}

static inline tinfer_dtype quantized_dtype_of(tinfer_dtype dtype)
{
    if (dtype == TINFER_U8)
        return TINFER_QUINT8;
    if (dtype == TINFER_I8)
        return TINFER_QINT8;
    return dtype == TINFER_I32 ? TINFER_QINT32 : dtype;
}

static inline tinfer_dtype underlying_dtype_of(tinfer_dtype dtype)
{
    if (dtype == TINFER_QINT8)
        return TINFER_I8;
    if (dtype == TINFER_QINT32)
        return TINFER_I32;
    return is_quantized(dtype) ? TINFER_U8 : dtype;
}

static inline tinfer_dtype opmath_dtype_of(tinfer_dtype dtype)
{
    if (is_floating(dtype) && dtype != TINFER_F64)
        return TINFER_F32;
    return dtype == TINFER_C32 ? TINFER_C64 : dtype;
}

/* at::toAccumulateType, for the CPU. */
static inline tinfer_dtype accumulation_dtype_of(tinfer_dtype dtype)
{
    if (dtype == TINFER_F32 || dtype == TINFER_C64)
        return dtype == TINFER_F32 ? TINFER_F64 : TINFER_C128;
    return is_integral(dtype) ? TINFER_I64 : opmath_dtype_of(dtype);
}

#define EACH_UNARY_RULE(X)                                                                         \
    X(float, dtype_in(dtype, WHOLE_DTYPES) ? default_dtype : dtype)                                \
    X(long, dtype_in(dtype, WHOLE_DTYPES) ? TINFER_I64 : dtype)                                    \
    X(real, real_dtype_of(dtype))                                                                  \
    X(complex, complex_dtype_of(dtype))                                                            \
    X(bool_unless_byte, dtype == TINFER_U8 ? TINFER_U8 : TINFER_B8)                                \
    X(opmath, opmath_dtype_of(dtype))                                                              \
    X(accumulation, accumulation_dtype_of(dtype))                                                  \
    X(double, is_complex(dtype) ? TINFER_C128 : TINFER_F64)                                        \
    X(number, kind_of_number(dtype))                                                               \
    X(quantized, quantized_dtype_of(dtype))                                                        \
    X(underlying, underlying_dtype_of(dtype))

#define DEFINE_UNARY_RULE(name, result)                                                            \
    static inline tinfer_dtype rule_##name(tinfer_dtype dtype, tinfer_dtype default_dtype)         \
    {                                                                                              \
        (void)default_dtype;                                                                       \
        return dtype ? (result) : TINFER_DTYPE_UNKNOWN;                                            \
    }
EACH_UNARY_RULE(DEFINE_UNARY_RULE)
#undef DEFINE_UNARY_RULE

/* Relations. None of them holds where a side is none. */

static inline bool dtypes_differ(tinfer_dtype left, tinfer_dtype right)
{
    return left != right && left && right;
}

static inline bool dtypes_match(tinfer_dtype left, tinfer_dtype right)
{
    return left == right && left;
}

static inline bool items_differ(tinfer_dtype_set items, tinfer_dtype dtype)
{
    return (items & ~dtype_bit(dtype) & ~dtype_bit(TINFER_DTYPE_UNKNOWN)) && dtype;
}

PURE bool distinct_dtypes_cast(tinfer_dtype from, tinfer_dtype to, bool safely);

static inline bool cast_is_unsafe(tinfer_dtype from, tinfer_dtype to)
{
    return from != to && distinct_dtypes_cast(from, to, false);
}

static inline bool cast_is_safe(tinfer_dtype from, tinfer_dtype to)
{
    return from == to ? from != TINFER_DTYPE_UNKNOWN : distinct_dtypes_cast(from, to, true);
}

/* Whether PyTorch's checked conversion refuses a number: false for a value that is none. */
PURE bool conversion_fails(const tinfer_value *number, tinfer_dtype dtype);

static inline bool number_overflows(const tinfer_value *number, tinfer_dtype dtype)
{
    bool small = number->tag == TINFER_INT && (uint64_t)number->as.integer <= INT8_MAX;

    return !small && conversion_fails(number, dtype);
}

/* What is no dtype. A measure is NaN where there is nothing to measure, or only a symbol. */

static inline bool is_wrapped(const tinfer_value *value)
{
    return value->tag == TINFER_TENSOR && (value->as.tensor->flags & TINFER_TENSOR_WRAPPED_NUMBER);
}

/* A real number, or the one that all the items of a list are. */
PURE double measure_value(const tinfer_value *value);
PURE double measure_item(const tinfer_value *list, double index);
PURE double measure_length(const tinfer_value *list);
PURE double measure_rank(const tinfer_value *tensor);
PURE double measure_size(const tinfer_value *tensor, double dim);
PURE double measure_stride(const tinfer_value *tensor, double dim);

/* `dim`, counted from the front. */
PURE double measure_axis(const tinfer_value *tensor, double dim);

/* False where there is no tensor. `other` is a tensor or a list of sizes. */
PURE bool has_sizes_of(const tinfer_value *tensor, const tinfer_value *other);
PURE bool ends_in_sizes(const tinfer_value *tensor, const tinfer_value *other);

/* As Tensor::is_contiguous. True where there is no tensor, or not all is known of it. */
PURE bool has_dense_strides(const tinfer_value *tensor);

/* Counts of elements. A symbolic size counts as 2, so as neither empty nor single. */

/* Summed over a list. */
PURE double measure_numel(const tinfer_value *tensors);
PURE double measure_product(const tinfer_value *sizes);

/* Of a reduction: how many elements make one result, and how many results there are. `dims` is a
 * number or a list, and stands for all if it is None or empty. */
PURE bool is_reduced(const tinfer_value *tensor, const tinfer_value *dims, int32_t axis);
PURE double measure_reduced(const tinfer_value *tensor, const tinfer_value *dims);
PURE double measure_kept(const tinfer_value *tensor, const tinfer_value *dims);

#endif

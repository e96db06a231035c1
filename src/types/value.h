/* Deep copies of values into memory that the caller manages, and tests on their tags. */
#ifndef TINFER_TYPES_VALUE_H
#define TINFER_TYPES_VALUE_H

#include <tinfer/value.h>

/* Rounds up to the alignment of a value. */
static inline size_t padded(size_t bytes)
{
    return (bytes + 7) & ~(size_t)7;
}

/* The bytes that all that `value` points to takes, the value itself aside: a multiple of 8. */
size_t value_deep_size(tinfer_value value);

/* Copies that to `*cursor`, which is aligned to 8 bytes and advances by value_deep_size(value). */
tinfer_value value_copy_into(tinfer_value value, char **cursor);

/* Whether the strides are null, or numbers that equal the contiguous ones in every dimension. */
bool has_default_strides(const tinfer_tensor *tensor);

static inline bool holds_integers(tinfer_value value)
{
    return value.tag == TINFER_INT_LIST || value.tag == TINFER_SYMINT_LIST;
}

static inline bool holds_items(tinfer_value value)
{
    return value.tag == TINFER_LIST || value.tag == TINFER_TUPLE;
}

/* Of a list of any kind, or a tuple. A number in a list of symbolic ints is a plain int. */
static inline tinfer_value list_item(tinfer_value list, size_t index)
{
    if (holds_items(list))
        return list.as.items[index];
    return list.tag == TINFER_SYMINT_LIST && list.as.integers[index] < TINFER_DIM_MIN
               ? tinfer_symint(list.as.integers[index])
               : tinfer_int(list.as.integers[index]);
}

#endif

/* Sequences, optionals and maps, as onnx_ops.h lays them out. All is inline, since libtinfer-onnx
 * uses it too. */
#ifndef TINFER_RULES_ONNX_CONTAINERS_H
#define TINFER_RULES_ONNX_CONTAINERS_H

#include "rules/kit/shape.h"
#include "types/value.h"

/* A tensor of which nothing is known stands for any type. */
#define UNKNOWN_TENSOR                                                                             \
    ((tinfer_tensor){.flags = TINFER_TENSOR_STRIDES_UNKNOWN, .rank = TINFER_RANK_UNKNOWN})

#define CONTAINER(kind, ...)                                                                       \
    tinfer_tuple((const tinfer_value[]){tinfer_string(kind, sizeof(kind) - 1), __VA_ARGS__},       \
                 1 + sizeof((const tinfer_value[]){__VA_ARGS__}) / sizeof(tinfer_value))
#define SEQUENCE_OF(item, length) CONTAINER("seq", item, tinfer_symint(length))
#define OPTIONAL_OF(type) CONTAINER("optional", type)
#define MAP_OF(key, type) CONTAINER("map", tinfer_dtype_value(key), type)

static inline bool is_container(tinfer_value type, const char *kind, uint32_t length)
{
    return holds_items(type) && type.length == length && string_is(type.as.items, kind);
}

static inline bool is_optional(tinfer_value type)
{
    return is_container(type, "optional", 2);
}

static inline bool is_map(tinfer_value type)
{
    return is_container(type, "map", 3);
}

static inline bool is_uniform_sequence(tinfer_value type)
{
    return is_container(type, "seq", 3);
}

static inline bool is_itemized_sequence(tinfer_value type)
{
    return holds_items(type) && type.length && type.as.items->tag == TINFER_TENSOR;
}

static inline bool is_any_sequence(tinfer_value type)
{
    return is_itemized_sequence(type) || is_uniform_sequence(type);
}

static inline bool is_unknown_type(tinfer_value type)
{
    return type.tag == TINFER_TENSOR && !type.as.tensor->dtype && type.as.tensor->rank < 0;
}

/* Of an optional, a map or a uniform sequence. */
static inline tinfer_value inner_type(tinfer_value container)
{
    return container.as.items[is_map(container) ? 2 : 1];
}

static inline tinfer_dim sequence_length(tinfer_value sequence)
{
    return is_itemized_sequence(sequence)  ? sequence.length
           : is_uniform_sequence(sequence) ? sequence.as.items[2].as.integer
                                           : TINFER_DIM_UNKNOWN;
}

/* A descriptor with sizes of its own, which can be changed. It must not be copied. */
typedef struct held_tensor {
    tinfer_tensor tensor;
    tinfer_dim sizes[MAX_RANK];
} held_tensor;

/* Leaves the contents out. */
static inline void hold_tensor(held_tensor *held, tensor copied)
{
    held->tensor = UNKNOWN_TENSOR;
    held->tensor.dtype = copied->dtype;
    held->tensor.rank = copied->rank;
    held->tensor.sizes = held->sizes;
    for (int i = 0; i < copied->rank; i++)
        held->sizes[i] = copied->sizes[i];
}

/* Keeps only what is true of `other` too. ONNX has such tensors agree in dtype. */
static inline void widen_tensor(held_tensor *held, tensor other)
{
    if (!held->tensor.dtype)
        held->tensor.dtype = other->dtype;
    if (held->tensor.rank != other->rank)
        held->tensor.rank = TINFER_RANK_UNKNOWN;
    for (int i = 0; i < held->tensor.rank; i++)
        if (held->sizes[i] != other->sizes[i])
            held->sizes[i] = TINFER_DIM_UNKNOWN;
}

/* A type that fits every item of a sequence, which may lie in `room`; unknown for any other type.
 */
static inline tinfer_value common_item(tinfer_value sequence, held_tensor *room)
{
    if (is_uniform_sequence(sequence))
        return inner_type(sequence);
    hold_tensor(room, &UNKNOWN_TENSOR);
    for (uint32_t i = 0; is_itemized_sequence(sequence) && i < sequence.length; i++)
        (i ? widen_tensor : hold_tensor)(room, sequence.as.items[i].as.tensor);
    return tinfer_tensor_value(&room->tensor);
}

#endif

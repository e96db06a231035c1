/* Copying, comparing and hashing values. */
#include "types/value.h"

#include <stdlib.h>
#include <string.h>

static size_t dims_bytes(const tinfer_tensor *tensor, const tinfer_dim *dims)
{
    return dims && tensor->rank > 0 ? (size_t)tensor->rank * sizeof *dims : 0;
}

/* The memory that a value points to directly. */
typedef struct span {
    const void *start;
    size_t bytes;
} span;

static span payload(tinfer_value value)
{
    if (holds_integers(value))
        return (span){value.as.integers, value.length * sizeof(int64_t)};
    if (value.tag == TINFER_STRING)
        return (span){value.as.string, value.length};
    if (value.tag == TINFER_COMPLEX)
        return (span){value.as.complex_number, sizeof(tinfer_complex)};
    return (span){NULL, 0};
}

size_t value_deep_size(tinfer_value value)
{
    if (value.tag == TINFER_TENSOR) {
        const tinfer_tensor *tensor = value.as.tensor;
        return sizeof *tensor + dims_bytes(tensor, tensor->sizes) +
               dims_bytes(tensor, tensor->strides) +
               (tensor->contents ? sizeof value + value_deep_size(*tensor->contents) : 0);
    }
    if (!holds_items(value))
        return padded(payload(value).bytes);

    size_t bytes = value.length * sizeof value;
    for (uint32_t i = 0; i < value.length; i++)
        bytes += value_deep_size(value.as.items[i]);
    return bytes;
}

static void *take(char **cursor, size_t bytes)
{
    void *taken = *cursor;

    *cursor += padded(bytes);
    return taken;
}

static const void *copy_bytes(const void *source, size_t bytes, char **cursor)
{
    return source ? memcpy(take(cursor, bytes), source, bytes) : NULL;
}

static tinfer_value *copy_values(const tinfer_value *values, size_t count, char **cursor)
{
    tinfer_value *copies = take(cursor, count * sizeof *copies);

    for (size_t i = 0; i < count; i++)
        copies[i] = value_copy_into(values[i], cursor);
    return copies;
}

static const tinfer_tensor *copy_tensor(const tinfer_tensor *tensor, char **cursor)
{
    tinfer_tensor *copy = take(cursor, sizeof *copy);

    *copy = *tensor;
    copy->sizes = copy_bytes(tensor->sizes, dims_bytes(tensor, tensor->sizes), cursor);
    copy->strides = copy_bytes(tensor->strides, dims_bytes(tensor, tensor->strides), cursor);
    if (tensor->contents)
        copy->contents = copy_values(tensor->contents, 1, cursor);
    return copy;
}

tinfer_value value_copy_into(tinfer_value value, char **cursor)
{
    span source = payload(value);

    if (value.tag == TINFER_TENSOR)
        value.as.tensor = copy_tensor(value.as.tensor, cursor);
    else if (holds_items(value))
        value.as.items = copy_values(value.as.items, value.length, cursor);
    else if (source.start) /* the pointers of the union are all alike */
        value.as.string = copy_bytes(source.start, source.bytes, cursor);
    return value;
}

tinfer_value *tinfer_value_copy(tinfer_value value)
{
    char *cursor = malloc(sizeof value + value_deep_size(value));

    return cursor ? copy_values(&value, 1, &cursor) : NULL;
}

void tinfer_value_free(tinfer_value *copy)
{
    free(copy);
}

bool has_default_strides(const tinfer_tensor *tensor)
{
    tinfer_dim stride = 1;

    for (int32_t i = tensor->rank - 1; tensor->strides && i >= 0; i--) {
        tinfer_dim size = tensor->sizes[i];
        if (tensor->strides[i] != stride)
            return false;
        if (i > 0 && (size < 0 || __builtin_mul_overflow(stride, size ? size : 1, &stride)))
            return false;
    }
    return true;
}

/* The bits of a value that points to nothing; a device fills only some of them. */
static uint64_t immediate(tinfer_value value)
{
    switch (value.tag) {
    case TINFER_DEVICE:
        return value.as.device.type | (uint64_t)value.as.device.index_plus_one << 8;
    case TINFER_GENERATOR:
        return (uintptr_t)value.as.generator;
    case TINFER_OPAQUE:
        return (uintptr_t)value.as.opaque;
    case TINFER_NONE:
    case TINFER_TENSOR:
    case TINFER_COMPLEX:
    case TINFER_STRING:
        return 0;
    default:
        return holds_integers(value) || holds_items(value) ? 0 : (uint64_t)value.as.integer;
    }
}

/* A tensor is compared and hashed as the tuple of its parts. */
enum { TENSOR_PARTS = 10 };

static tinfer_value tensor_parts(const tinfer_tensor *tensor, tinfer_value parts[TENSOR_PARTS])
{
    size_t rank = tensor->rank > 0 ? (size_t)tensor->rank : 0;

    parts[0] = tinfer_dtype_value(tensor->dtype);
    parts[1] = tinfer_int(tensor->flags);
    parts[2] = tinfer_device_value(tensor->device);
    parts[3] = tinfer_int(tensor->rank);
    parts[4] = tinfer_symint_list(tensor->sizes, rank);
    parts[5] = tinfer_symint_list(tensor->strides, has_default_strides(tensor) ? 0 : rank);
    parts[6] = tinfer_symint(tensor->offset);
    parts[7] = tinfer_symint(tensor->storage_bytes);
    parts[8] = tinfer_generator(tensor->storage);
    parts[9] = tensor->contents ? *tensor->contents : tinfer_none();
    return tinfer_tuple(parts, TENSOR_PARTS);
}

bool tinfer_value_equal(tinfer_value left, tinfer_value right)
{
    if (left.tag != right.tag || left.length != right.length)
        return false;
    if (left.tag == TINFER_TENSOR) {
        tinfer_value left_parts[TENSOR_PARTS], right_parts[TENSOR_PARTS];
        return tinfer_value_equal(tensor_parts(left.as.tensor, left_parts),
                                  tensor_parts(right.as.tensor, right_parts));
    }
    for (uint32_t i = 0; holds_items(left) && i < left.length; i++)
        if (!tinfer_value_equal(left.as.items[i], right.as.items[i]))
            return false;

    span bytes = payload(left);
    return bytes.bytes ? memcmp(bytes.start, payload(right).start, bytes.bytes) == 0
                       : immediate(left) == immediate(right);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 32);
}

uint64_t tinfer_value_hash(tinfer_value value)
{
    uint64_t hash = mix(mix(1, value.tag | (uint64_t)value.length << 32), immediate(value));

    if (value.tag == TINFER_TENSOR) {
        tinfer_value parts[TENSOR_PARTS];
        return mix(hash, tinfer_value_hash(tensor_parts(value.as.tensor, parts)));
    }
    for (uint32_t i = 0; holds_items(value) && i < value.length; i++)
        hash = mix(hash, tinfer_value_hash(value.as.items[i]));

    span bytes = payload(value);
    for (size_t done = 0; done < bytes.bytes; done += sizeof hash) {
        uint64_t word = 0;
        size_t rest = bytes.bytes - done;
        memcpy(&word, (const char *)bytes.start + done, rest < sizeof word ? rest : sizeof word);
        hash = mix(hash, word);
    }
    return hash;
}

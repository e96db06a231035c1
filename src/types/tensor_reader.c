#include "types/tensor_reader.h"

#include "types/device.h"
#include "types/dim_text.h"
#include "types/dtype.h"
#include "types/limits.h"
#include "types/names.h"
#include "types/result_type.h"
#include "types/symbols/bounds.h"
#include "types/value.h"
#include "types/value_reader.h"

enum { MAX_DEVICE_INDEX = 127 };

bool is_extent(const scanner *in, tinfer_dim dim)
{
    return dim >= 0 || dim == TINFER_DIM_UNKNOWN ||
           (dim < TINFER_DIM_MIN && dim_range(*in->symbols, dim).most >= 0);
}

static bool read_extent(scanner *in, const char *what, tinfer_dim *dim)
{
    const char *start = in->at;

    if (!read_dim(in, dim))
        return false;
    if (is_extent(in, *dim))
        return true;
    in->at = start;
    return scanner_fail(in, TINFER_INVALID, "a tensor's %s cannot be negative", what);
}

/* Reads from after the opening bracket. */
static bool read_extents(scanner *in, const char *what, const tinfer_dim **kept, int32_t *count)
{
    tinfer_dim dims[MAX_RANK];

    for (*count = 0; !scanner_accept(in, ']'); ++*count) {
        if (*count == MAX_RANK)
            return scanner_fail(in, TINFER_OVER_LIMIT, "the rank is over the limit of %d",
                                MAX_RANK);
        if (!(accept_plain_integer(in, &dims[*count]) || read_extent(in, what, &dims[*count])) ||
            !read_separator(in, ']'))
            return false;
    }

    size_t bytes = (size_t)*count * sizeof *dims;
    *kept = scanner_keep(in, dims, bytes, bytes);
    return *kept;
}

static bool read_strides(scanner *in, tinfer_tensor *tensor)
{
    int32_t count = 0;

    if (!read_extents(in, "stride", &tensor->strides, &count))
        return false;
    if (tensor->rank == TINFER_RANK_UNKNOWN)
        return scanner_fail(in, TINFER_INVALID, "a tensor of unknown rank cannot have strides");
    return count == tensor->rank ||
           scanner_fail(in, TINFER_INVALID, "a tensor of rank %d needs as many strides, not %d",
                        tensor->rank, count);
}

static bool has_concrete_sizes(const tinfer_tensor *tensor)
{
    for (int32_t i = 0; i < tensor->rank; i++)
        if (tensor->sizes[i] < 0)
            return false;
    return tensor->rank != TINFER_RANK_UNKNOWN;
}

bool imply_strides(scanner *in, tinfer_tensor *tensor)
{
    if (!has_concrete_sizes(tensor))
        return true;

    tinfer_dim *strides = scanner_allocate(in, (size_t)tensor->rank * sizeof *strides), stride = 1;
    for (int32_t i = tensor->rank - 1; strides && i >= 0; i--) {
        tinfer_dim size = tensor->sizes[i];
        strides[i] = stride;
        if (__builtin_mul_overflow(stride, size ? size : 1, &stride))
            return scanner_fail(in, TINFER_OVER_LIMIT,
                                "the product of the sizes overflows 64 bits");
    }
    tensor->strides = strides;
    return strides;
}

static bool has_elements(const tinfer_tensor *tensor, int64_t count)
{
    int64_t elements = 1;

    for (int32_t i = 0; i < tensor->rank; i++)
        if (__builtin_mul_overflow(elements, tensor->sizes[i], &elements))
            return false;
    return elements == count;
}

/* Reads from after the opening brace. */
static bool read_contents(scanner *in, tinfer_tensor *tensor)
{
    tinfer_value *contents = scanner_allocate(in, sizeof *contents);

    if (!contents || !read_list(in, '}', contents))
        return false;
    for (uint32_t i = 0; i < contents->length; i++)
        if (!number_dtype(list_item(*contents, i).tag))
            return scanner_fail(in, TINFER_INVALID, "a tensor's contents must be numbers");
    if (!has_concrete_sizes(tensor) || !has_elements(tensor, contents->length))
        return scanner_fail(in, TINFER_INVALID, "the tensor's sizes do not make %u elements",
                            contents->length);
    if (tensor->rank == 0)
        *contents = list_item(*contents, 0);
    tensor->contents = contents;
    return true;
}

int device_type_named(word name)
{
    return word_is(name, "delayed") ? DEVICE_PRIVATE_USE : enumerator_number(TINFER_DEVICE, name);
}

bool set_device_index(scanner *in, int64_t index, tinfer_device *device)
{
    device->index_plus_one = (uint8_t)((uint64_t)index + 1);
    if (index < 0)
        return scanner_fail(in, TINFER_INVALID, "a device's index cannot be negative");
    return index <= MAX_DEVICE_INDEX ||
           scanner_fail(in, TINFER_INVALID, "a device's index is at most %d", MAX_DEVICE_INDEX);
}

bool read_device_index(scanner *in, int type, tinfer_device *device)
{
    int64_t index = 0;

    *device = (tinfer_device){(uint8_t)type, 0};
    return !scanner_accept(in, ':') ||
           (scan_integer(in, false, &index) && set_device_index(in, index, device));
}

static bool read_device_and_flag(scanner *in, tinfer_tensor *tensor)
{
    word name = scan_name(in);
    int type = device_type_named(name);

    if (type >= 0) {
        if (!read_device_index(in, type, &tensor->device))
            return false;
        name = scan_name(in);
    }
    if (word_is(name, "requires_grad"))
        tensor->flags |= TINFER_TENSOR_REQUIRES_GRAD;
    else if (name.length) {
        in->at = name.bytes;
        return scanner_expected(in, "a comma, or a device after the tensor");
    }
    return true;
}

static bool read_sizes(scanner *in, tinfer_tensor *tensor)
{
    if (!scanner_accept(in, '*'))
        return read_extents(in, "size", &tensor->sizes, &tensor->rank);
    tensor->rank = TINFER_RANK_UNKNOWN;
    tensor->flags = TINFER_TENSOR_STRIDES_UNKNOWN;
    return scanner_require(in, ']');
}

bool read_tensor(scanner *in, word dtype_name, tinfer_value *value)
{
    tinfer_tensor *tensor = scanner_allocate(in, sizeof *tensor);

    if (!tensor)
        return false;
    *tensor = (tinfer_tensor){.dtype = dtype_from_text(dtype_name.bytes, dtype_name.length),
                              .device = in->device};
    *value = tinfer_tensor_value(tensor);
    if (!tensor->dtype && !word_is(dtype_name, "?")) {
        in->at = dtype_name.bytes;
        return scanner_fail(in, TINFER_INVALID, "'%.*s' is not a dtype", quoted_length(dtype_name),
                            dtype_name.bytes);
    }
    return read_sizes(in, tensor) &&
           (scanner_accept(in, '[') ? read_strides(in, tensor) : imply_strides(in, tensor)) &&
           (!scanner_accept(in, '+') || read_extent(in, "offset", &tensor->offset)) &&
           (!is_name_start(scanner_peek(in)) || read_device_and_flag(in, tensor)) &&
           (!scanner_accept(in, '{') || read_contents(in, tensor)) &&
           (scanner_peek(in) != '@' ||
            scanner_fail(in, TINFER_INVALID, "only a result can share storage with '@'"));
}

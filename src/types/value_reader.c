#include "types/value_reader.h"

#include "types/dim_text.h"
#include "types/dtype.h"
#include "types/limits.h"
#include "types/names.h"
#include "types/number_text.h"
#include "types/result_type.h"
#include "types/string_text.h"
#include "types/symbols/bounds.h"
#include "types/value.h"

enum { SHORT_LIST = 8, MAX_DEVICE_INDEX = 127 };

bool refuse_separator(scanner *in, char close)
{
    char expected[] = "',' or '_'";

    *strchr(expected, '_') = close;
    return scanner_expected(in, expected);
}

static void *keep(scanner *in, const void *source, size_t bytes, size_t capacity)
{
    void *kept = scanner_allocate(in, capacity);

    return kept ? memcpy(kept, source, bytes) : NULL;
}

/* The tag of the most compact list that holds these items. */
static tinfer_tag list_tag(const tinfer_value *items, size_t count)
{
    bool symbolic = false, all_dims = true;

    for (size_t i = 0; i < count; i++) {
        if (items[i].tag == TINFER_SYMINT)
            symbolic = true;
        else if (items[i].tag == TINFER_INT)
            all_dims &= items[i].as.integer >= TINFER_DIM_MIN;
        else
            return TINFER_LIST;
    }
    if (count == 0 || (symbolic && !all_dims))
        return TINFER_LIST;
    return symbolic ? TINFER_SYMINT_LIST : TINFER_INT_LIST;
}

static bool make_list(scanner *in, const tinfer_value *items, size_t count, tinfer_value *list)
{
    tinfer_tag tag = list_tag(items, count);

    if (tag == TINFER_LIST) {
        *list = tinfer_list(keep(in, items, count * sizeof *items, count * sizeof *items), count);
        return list->as.items;
    }

    int64_t *integers = scanner_allocate(in, count * sizeof *integers);
    for (size_t i = 0; integers && i < count; i++)
        integers[i] = items[i].as.integer;
    *list = tinfer_int_list(integers, count);
    list->tag = tag;
    return integers;
}

/* Reads from after the opening bracket. */
static bool read_list(scanner *in, char close, tinfer_value *list)
{
    tinfer_value first_items[SHORT_LIST], *items = first_items;
    size_t count = 0, capacity = SHORT_LIST;

    if (!scanner_enter(in))
        return false;
    while (!scanner_accept(in, close)) {
        if (count == MAX_LIST_LENGTH)
            return scanner_fail(in, TINFER_OVER_LIMIT, "the list is over the limit of %d items",
                                MAX_LIST_LENGTH);
        if (count == capacity) {
            capacity *= 2;
            items = keep(in, items, count * sizeof *items, capacity * sizeof *items);
        }
        if (!items || !read_value(in, &items[count++]) || !read_separator(in, close))
            return false;
    }
    scanner_leave(in);
    return make_list(in, items, count, list);
}

/* As in Python, `(n+1)` and `(1+2j)` are no lists; but `(2)` can hardly be meant as a number. */
static bool read_parenthesized(scanner *in, tinfer_value *value)
{
    if (!read_list(in, ')', value))
        return false;
    if (value->length != 1)
        return true;

    const char *last = in->at - 2;
    while (is_space(*last))
        last--;

    tinfer_value item = list_item(*value, 0);
    if (*last != ',' && (item.tag == TINFER_SYMINT || item.tag == TINFER_COMPLEX))
        *value = item;
    return true;
}

static bool read_extent(scanner *in, const char *what, tinfer_dim *dim)
{
    const char *start = in->at;

    if (!read_dim(in, dim))
        return false;
    if (*dim >= 0 || *dim == TINFER_DIM_UNKNOWN ||
        (*dim < TINFER_DIM_MIN && dim_range(*in->symbols, *dim).most >= 0))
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
    *kept = keep(in, dims, bytes, bytes);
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

/* Where a size is no number, null strides say that the tensor is contiguous. */
static bool imply_strides(scanner *in, tinfer_tensor *tensor)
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

/* Reads the `:1` of `cuda:1`, if it is there. */
static bool read_device_index(scanner *in, int type, tinfer_device *device)
{
    int64_t index = -1;

    if (scanner_accept(in, ':') && !scan_integer(in, false, &index))
        return false;
    if (index > MAX_DEVICE_INDEX)
        return scanner_fail(in, TINFER_INVALID, "a device's index is at most %d", MAX_DEVICE_INDEX);
    *device = (tinfer_device){(uint8_t)type, (uint8_t)(index + 1)};
    return true;
}

static bool read_tensor_device(scanner *in, tinfer_device *device)
{
    word name = scan_name(in);
    int type = enumerator_number(TINFER_DEVICE, name);

    if (type >= 0)
        return read_device_index(in, type, device);
    in->at = name.bytes;
    return scanner_expected(in, "a comma, or a device after the tensor");
}

static bool read_sizes(scanner *in, tinfer_tensor *tensor)
{
    if (!scanner_accept(in, '*'))
        return read_extents(in, "size", &tensor->sizes, &tensor->rank);
    tensor->rank = TINFER_RANK_UNKNOWN;
    tensor->flags = TINFER_TENSOR_STRIDES_UNKNOWN;
    return scanner_require(in, ']');
}

/* Reads from after the first opening bracket. */
static bool read_tensor(scanner *in, word dtype_name, tinfer_value *value)
{
    tinfer_tensor *tensor = scanner_allocate(in, sizeof *tensor);

    if (!tensor)
        return false;
    *tensor = (tinfer_tensor){.dtype = dtype_from_text(dtype_name.bytes, dtype_name.length)};
    *value = tinfer_tensor_value(tensor);
    if (!tensor->dtype && !word_is(dtype_name, "?")) {
        in->at = dtype_name.bytes;
        return scanner_fail(in, TINFER_INVALID, "'%.*s' is not a dtype", quoted_length(dtype_name),
                            dtype_name.bytes);
    }
    return read_sizes(in, tensor) &&
           (scanner_accept(in, '[') ? read_strides(in, tensor) : imply_strides(in, tensor)) &&
           (!scanner_accept(in, '+') || read_extent(in, "offset", &tensor->offset)) &&
           (!is_name_start(scanner_peek(in)) || read_tensor_device(in, &tensor->device)) &&
           (!scanner_accept(in, '{') || read_contents(in, tensor)) &&
           (scanner_peek(in) != '@' ||
            scanner_fail(in, TINFER_INVALID, "only a result can share storage with '@'"));
}

static bool read_symint(scanner *in, const char *start, tinfer_value *value)
{
    in->at = start;
    *value = tinfer_symint(0);
    if (!read_dim(in, &value->as.integer))
        return false;
    if (value->as.integer >= TINFER_DIM_MIN)
        value->tag = TINFER_INT;
    return true;
}

/* Some dtypes are named as sizes often are: `s`, which is ONNX's string, and PyTorch's `u1`. */
static tinfer_dtype bare_dtype(word name, bool in_list)
{
    tinfer_dtype dtype = dtype_from_text(name.bytes, name.length);

    if (name.length == 1 ||
        (in_list && name.length == 2 && dtype_in(dtype, SUB_BYTE_INTEGER_DTYPES)))
        return TINFER_DTYPE_UNKNOWN;
    return dtype;
}

static bool name_constant(word name, bool in_list, tinfer_value *value)
{
    int number = 0;

    if (word_is(name, "None"))
        *value = tinfer_none();
    else if (word_is(name, "True") || word_is(name, "False"))
        *value = tinfer_bool(word_is(name, "True"));
    else if ((number = enumerator_number(TINFER_LAYOUT, name)) >= 0)
        *value = tinfer_layout_value((tinfer_layout)number);
    else if ((number = enumerator_number(TINFER_MEMORY_FORMAT, name)) >= 0)
        *value = tinfer_memory_format_value((tinfer_memory_format)number);
    else if ((number = bare_dtype(name, in_list)) != TINFER_DTYPE_UNKNOWN)
        *value = tinfer_dtype_value((tinfer_dtype)number);
    else if (word_is(name, "Generator"))
        *value = tinfer_generator(NULL);
    else
        return false;
    return true;
}

bool is_reserved_name(word name, bool in_list)
{
    tinfer_value constant;

    return name_constant(name, in_list, &constant) || enumerator_number(TINFER_DEVICE, name) >= 0 ||
           word_is(name, "inf") || word_is(name, "infinity") || word_is(name, "nan");
}

static bool read_named(scanner *in, tinfer_value *value)
{
    const char *start = in->at;
    word name = scan_name(in);

    if (scanner_peek(in) == '.' && word_is(name, "torch") && scanner_accept(in, '.'))
        name = scan_name(in);
    if (scanner_accept(in, '['))
        return read_tensor(in, name, value);
    if (name_constant(name, in->depth > 0, value))
        return true;

    int device_type = enumerator_number(TINFER_DEVICE, name);
    if (device_type >= 0) {
        *value = tinfer_device_value((tinfer_device){0, 0});
        return read_device_index(in, device_type, &value->as.device);
    }
    if (name.bytes == start)
        return read_symint(in, start, value);
    in->at = name.bytes;
    return scanner_expected(in, "a dtype, a layout or a memory format");
}

/* A sign, a point, or the start of `inf` or `nan`. */
static bool may_begin_number(const scanner *in)
{
    char first = to_lower(scanner_ahead(in, 0)), second = to_lower(scanner_ahead(in, 1));

    return first == '-' || first == '+' || first == '.' || (first == 'i' && second == 'n') ||
           (first == 'n' && second == 'a');
}

static bool read_operand(scanner *in, tinfer_value *value)
{
    char first = scanner_peek(in);

    if (is_digit(first) || (may_begin_number(in) && at_number(in)))
        return read_number(in, value);
    if (is_name_start(first))
        return read_named(in, value);
    if (first == '"' || first == '\'')
        return read_string(in, value);
    if (scanner_accept_text(in, "?["))
        return read_tensor(in, (word){"?", 1}, value);
    if (first == '?' || first == '-')
        return read_symint(in, in->at, value);
    if (scanner_accept(in, '['))
        return read_list(in, ']', value);
    if (scanner_accept(in, '('))
        return read_parenthesized(in, value);
    return scanner_expected(in, "a value");
}

static bool is_operator(char c)
{
    return c == '+' || c == '-' || c == '*' || c == '/' || c == '%';
}

/* Only an operator after `2`, `(h+1)`, `half` or `"a b"` shows that a symbolic size began there. */
static bool may_begin_expression(const char *start, tinfer_value value)
{
    return value.tag == TINFER_INT || value.tag == TINFER_DTYPE || value.tag == TINFER_DEVICE ||
           *start == '(' || *start == '"';
}

bool read_value(scanner *in, tinfer_value *value)
{
    scanner_peek(in);
    *value = tinfer_int(0);
    if (accept_plain_integer(in, &value->as.integer))
        return true;

    const char *start = in->at;
    if (!read_operand(in, value))
        return false;
    if (is_operator(scanner_peek(in)) && may_begin_expression(start, *value))
        return read_symint(in, start, value);
    return true;
}

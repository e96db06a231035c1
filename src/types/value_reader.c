#include "types/value_reader.h"

#include "types/dim_text.h"
#include "types/dtype.h"
#include "types/limits.h"
#include "types/names.h"
#include "types/number_text.h"
#include "types/python_reader.h"
#include "types/string_text.h"
#include "types/tensor_reader.h"
#include "types/value.h"

enum { SHORT_LIST = 8 };

bool refuse_separator(scanner *in, char close)
{
    char expected[] = "',' or '_'";

    *strchr(expected, '_') = close;
    return scanner_expected(in, expected);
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

bool make_list(scanner *in, const tinfer_value *items, size_t count, tinfer_value *list)
{
    tinfer_tag tag = list_tag(items, count);

    if (tag == TINFER_LIST) {
        *list = tinfer_list(scanner_keep(in, items, count * sizeof *items, count * sizeof *items),
                            count);
        return list->as.items;
    }

    int64_t *integers = scanner_allocate(in, count * sizeof *integers);
    for (size_t i = 0; integers && i < count; i++)
        integers[i] = items[i].as.integer;
    *list = tinfer_int_list(integers, count);
    list->tag = tag;
    return integers;
}

bool read_list(scanner *in, char close, tinfer_value *list)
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
            items = scanner_keep(in, items, count * sizeof *items, capacity * sizeof *items);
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

    while (scanner_peek(in) == '.' && is_python_module(name) && scanner_accept(in, '.'))
        name = scan_name(in);
    if (scanner_accept(in, '['))
        return read_tensor(in, name, value);

    bool has_module = name.bytes != start;
    /* `delayed` is a device only with its index: alone it may be a symbol. */
    int device_type =
        scanner_peek(in) == ':' ? device_type_named(name) : enumerator_number(TINFER_DEVICE, name);
    if (scanner_peek(in) == '(' && is_python_constructor(name))
        return read_python_constructor(in, name, value);
    if (device_type >= 0) {
        *value = tinfer_device_value((tinfer_device){0, 0});
        return read_device_index(in, device_type, &value->as.device);
    }
    if (scanner_peek(in) == ':' || scanner_peek(in) == '$')
        return read_labelled(in, value);
    if (name_constant(name, in->depth > 0, value) || (has_module && module_constant(name, value)))
        return true;
    if (!has_module)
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
    if (first == '-' && at_negated_float(in))
        return read_negated_float(in, value);
    if (first == '?' || first == '-')
        return read_symint(in, in->at, value);
    if (scanner_accept(in, '['))
        return read_list(in, ']', value);
    if (scanner_accept(in, '('))
        return read_parenthesized(in, value);
    if (first == '$' || first == '%')
        return read_labelled(in, value);
    if (first == '<' || first == '{')
        return read_python_object(in, value);
    if (first == '.' && scanner_ahead(in, 1) == '.')
        return scanner_fail(in, TINFER_INVALID,
                            "'...' hides how many items there are; write a tensor as f32[2,3]");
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

bool read_quoted(scanner *in, tinfer_value string, tinfer_value *value)
{
    const char *start = in->start, *at = in->at, *end = in->end;
    tinfer_error *error = in->error, reason;
    int depth = in->depth;

    in->start = in->at = string.length ? string.as.string : "";
    in->end = in->at + string.length;
    in->error = &reason;

    bool good = scanner_enter(in) && read_value(in, value) && scanner_require_end(in);
    in->start = start, in->at = at, in->end = end;
    in->error = error;
    in->depth = depth;
    return good || scanner_fail(in, in->status, "in the string before it, %s", reason.text);
}

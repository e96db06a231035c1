#include "types/value_writer.h"

#include "types/device.h"
#include "types/limits.h"
#include "types/names.h"
#include "types/number_text.h"
#include "types/string_text.h"
#include "types/value.h"
#include "types/value_reader.h"

static void write_name(text *out, const char *name)
{
    text_string(out, name ? name : "?");
}

static void write_dims(text *out, const symbol_table *symbols, const tinfer_dim *dims, int32_t rank)
{
    text_bytes(out, "[", 1);
    for (int32_t i = 0; i < rank; i++) {
        if (i)
            text_bytes(out, ",", 1);
        write_dim(out, symbols, dims[i]);
    }
    text_bytes(out, "]", 1);
}

/* A lone symbol such as `half` would be read back as a dtype. */
static void write_symint(text *out, const symbol_table *symbols, tinfer_dim dim, bool in_list)
{
    char written[32];
    text trial = text_in(written, sizeof written);

    write_dim(&trial, symbols, dim);

    size_t length = text_finish(&trial);
    if (length < sizeof written && is_reserved_name((word){written, length}, in_list))
        text_string(out, "0+");
    write_dim(out, symbols, dim);
}

static bool has_known_strides(const tinfer_tensor *tensor)
{
    if (!tensor->strides || (tensor->flags & TINFER_TENSOR_STRIDES_UNKNOWN))
        return false;
    for (int32_t i = 0; i < tensor->rank; i++)
        if (tensor->strides[i] == TINFER_DIM_UNKNOWN)
            return false;
    return true;
}

static void write_device(text *out, tinfer_device device)
{
    write_name(out, enumerator_name(TINFER_DEVICE, device.type));
    if (device.index_plus_one) {
        text_string(out, ":");
        text_integer(out, device.index_plus_one - 1);
    }
}

/* `cuda` and `cuda:0` are both the device of the target `cuda`. A backend's own device has no name
 * here, and is the one that the CPU's target stands for. */
static bool is_elsewhere(const writing *style, tinfer_device device)
{
    bool is_backends = device.type == DEVICE_PRIVATE_USE && style->device.type == DEVICE_CPU;

    return (device.type != style->device.type && !is_backends) || device.index_plus_one > 1;
}

void write_tensor(text *out, const writing *style, const tinfer_tensor *tensor)
{
    write_name(out, tinfer_dtype_name(tensor->dtype, TINFER_NAME_NOTATION));
    if (tensor->rank < 0) {
        text_string(out, "[*]");
    } else {
        write_dims(out, style->symbols, tensor->sizes, tensor->rank);
        if (has_known_strides(tensor) && !strides_go_unwritten(style->symbols, tensor))
            write_dims(out, style->symbols, tensor->strides, tensor->rank);
    }
    if (tensor->offset != 0) {
        text_bytes(out, "+", 1);
        write_dim(out, style->symbols, tensor->offset);
    }
    if (!style->is_brief && is_elsewhere(style, tensor->device)) {
        text_string(out, tensor->offset < 0 ? " " : "");
        write_device(out, tensor->device);
    }
}

static void write_nested(text *out, const writing *style, tinfer_value value, int depth);

static void write_items(text *out, const writing *style, tinfer_value list, const char *separator,
                        int depth)
{
    for (uint32_t i = 0; i < list.length; i++) {
        text_string(out, i ? separator : "");
        if (list.tag == TINFER_INT_LIST)
            text_integer(out, list.as.integers[i]);
        else if (list.tag == TINFER_SYMINT_LIST)
            write_symint(out, style->symbols, list.as.integers[i], true);
        else
            write_nested(out, style, list.as.items[i], depth + 1);
    }
}

static void write_argument_tensor(text *out, const writing *style, const tinfer_tensor *tensor,
                                  int depth)
{
    const tinfer_value *contents = tensor->contents;

    if (contents && (tensor->flags & TINFER_TENSOR_WRAPPED_NUMBER)) {
        write_nested(out, style, *contents, depth + 1);
        return;
    }
    write_tensor(out, style, tensor);
    if (!style->is_brief && (tensor->flags & TINFER_TENSOR_REQUIRES_GRAD))
        text_string(out, " requires_grad");
    if (!contents)
        return;
    text_string(out, "{");
    if (holds_integers(*contents) || holds_items(*contents))
        write_items(out, style, *contents, ",", depth);
    else
        write_nested(out, style, *contents, depth + 1);
    text_string(out, "}");
}

static void write_nested(text *out, const writing *style, tinfer_value value, int depth)
{
    if (depth > MAX_NESTING + 1) {
        text_string(out, "...");
        return;
    }
    switch (value.tag) {
    case TINFER_NONE:
        text_string(out, "None");
        break;
    case TINFER_TENSOR:
        write_argument_tensor(out, style, value.as.tensor, depth);
        break;
    case TINFER_INT:
        text_integer(out, value.as.integer);
        break;
    case TINFER_DOUBLE:
        write_double(out, value.as.real);
        break;
    case TINFER_COMPLEX:
        write_complex(out, *value.as.complex_number);
        break;
    case TINFER_BOOL:
        text_string(out, value.as.integer ? "True" : "False");
        break;
    case TINFER_SYMINT:
        write_symint(out, style->symbols, value.as.integer, depth > 0);
        break;
    case TINFER_STRING:
        write_string(out, value.as.string, value.length);
        break;
    case TINFER_DTYPE:
        write_name(out, tinfer_dtype_name((tinfer_dtype)value.as.integer, TINFER_NAME_NOTATION));
        break;
    case TINFER_DEVICE:
        write_device(out, value.as.device);
        break;
    case TINFER_LAYOUT:
    case TINFER_MEMORY_FORMAT:
        write_name(out, enumerator_name((tinfer_tag)value.tag, value.as.integer));
        break;
    case TINFER_GENERATOR:
        text_string(out, "Generator");
        break;
    case TINFER_OPAQUE:
        text_string(out, "<opaque>");
        break;
    case TINFER_INT_LIST:
    case TINFER_SYMINT_LIST:
    case TINFER_LIST:
        text_string(out, "[");
        write_items(out, style, value, ", ", depth);
        text_string(out, "]");
        break;
    case TINFER_TUPLE:
        text_string(out, "(");
        write_items(out, style, value, ", ", depth);
        text_string(out, value.length == 1 ? ",)" : ")");
        break;
    default:
        write_name(out, NULL);
    }
}

void write_value(text *out, const writing *style, tinfer_value value)
{
    write_nested(out, style, value, 0);
}

/* A type in the notation. */
#include "onnx/walk.h"

typedef struct type_text {
    const tinfer_context *context;
    char *buffer;
    size_t capacity, length;
} type_text;

static void add_marks(type_text *out, const char *marks)
{
    for (; *marks; marks++, out->length++)
        if (out->length < out->capacity)
            out->buffer[out->length] = *marks;
}

static void add_type(type_text *out, tinfer_value type)
{
    bool has_room = out->length < out->capacity;
    tinfer_tensor bare;

    if (holds_items(type)) {
        add_marks(out, type.tag == TINFER_LIST ? "[" : "(");
        for (uint32_t i = 0; i < type.length; i++) {
            add_marks(out, i ? ", " : "");
            add_type(out, type.as.items[i]);
        }
        add_marks(out, type.tag == TINFER_LIST ? "]" : ")");
        return;
    }
    if (type.tag == TINFER_TENSOR) {
        bare = *type.as.tensor;
        bare.contents = NULL;
        type.as.tensor = &bare;
    }
    out->length +=
        tinfer_value_format(out->context, type, has_room ? out->buffer + out->length : NULL,
                            has_room ? out->capacity - out->length : 0);
}

size_t tinfer_onnx_type_format(const tinfer_context *context, tinfer_value type, char *buffer,
                               size_t capacity)
{
    type_text out = {context, buffer, capacity, 0};

    add_type(&out, type);
    if (capacity)
        buffer[out.length < capacity ? out.length : capacity - 1] = '\0';
    return out.length;
}

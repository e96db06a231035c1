/* Writing an inferred type into a declared one. */
#include "onnx/types.h"

/* A large model has few expressions, each at many values. */
static tinfer_status size_text(walk *state, tinfer_dim size, byte_string *text)
{
    struct written_size *slot = &state->written_sizes[(uint64_t)size % WRITTEN_SIZES];

    if (slot->size != size) {
        size_t length = tinfer_dim_format(state->context, size, NULL, 0);
        char *bytes;

        ALLOCATE(bytes, &state->memory, length + 1);
        tinfer_dim_format(state->context, size, bytes, length + 1);
        *slot = (struct written_size){size, {length, (uint8_t *)bytes}};
    }
    *text = slot->text;
    return TINFER_OK;
}

static tinfer_status write_size(walk *state, tinfer_dim size, bool numbers_only,
                                Wire__Dimension *dim)
{
    const char *name = tinfer_dim_name(state->context, size);

    if (dim->has_dim_value && dim->dim_value >= 0)
        return TINFER_OK;
    if (is_number(size)) {
        *dim = (Wire__Dimension){.base = dim->base, .has_dim_value = true, .dim_value = size};
        return TINFER_OK;
    }
    if (numbers_only || dim->has_dim_value || dim->dim_param.len || size == TINFER_DIM_UNKNOWN)
        return TINFER_OK;
    dim->has_dim_param = true;
    if (name) {
        dim->dim_param = bytes_of(name);
        return TINFER_OK;
    }
    return size_text(state, size, &dim->dim_param);
}

static tinfer_status write_tensor_type(walk *state, tensor type, bool numbers_only,
                                       Wire__TensorType *declared)
{
    Wire__Dimension *dims;

    if (!declared->elem_type && type->dtype) {
        declared->has_elem_type = true;
        declared->elem_type = tinfer_dtype_to_onnx(type->dtype);
    }
    if (!declared->shape && type->rank >= 0) {
        ALLOCATE(declared->shape, &state->scratch, 1);
        *declared->shape = (Wire__Shape)WIRE__SHAPE__INIT;
        ALLOCATE(declared->shape->dim, &state->scratch, (size_t)type->rank);
        ALLOCATE(dims, &state->scratch, (size_t)type->rank);
        for (int i = 0; i < type->rank; i++) {
            dims[i] = (Wire__Dimension)WIRE__DIMENSION__INIT;
            declared->shape->dim[declared->shape->n_dim++] = &dims[i];
        }
    }
    for (int i = 0; i < type->rank && declared->shape->n_dim == (size_t)type->rank; i++)
        TRY(write_size(state, type->sizes[i], numbers_only, declared->shape->dim[i]));
    return TINFER_OK;
}

static tinfer_status write_inner(walk *state, tinfer_value container, bool numbers_only,
                                 byte_string *declared, protobuf_c_boolean *is_declared)
{
    tinfer_value inner;

    if (is_any_sequence(container))
        TRY(item_type(state, container, &inner));
    else
        inner = inner_type(container);
    TRY(write_type(state, &state->scratch, inner, numbers_only, declared));
    *is_declared |= declared->len != 0;
    return TINFER_OK;
}

/* A declared type of another kind is left as it is. */
tinfer_status write_type(walk *state, arena *memory, tinfer_value type, bool numbers_only,
                         byte_string *declared)
{
    Wire__Type empty = WIRE__TYPE__INIT, *message = &empty;
    Wire__TensorType new_tensor = WIRE__TENSOR_TYPE__INIT;
    Wire__Wrapper new_wrapper = WIRE__WRAPPER__INIT, **wrapper;
    Wire__MapType new_map = WIRE__MAP_TYPE__INIT;
    bool is_new;

    if (declared->len)
        TRY(unpack(state, &state->scratch, &wire__type__descriptor, *declared, &message));
    is_new = !message->tensor_type && !message->sparse_tensor_type && !message->sequence_type &&
             !message->optional_type && !message->map_type && !message->has_opaque_type;
    wrapper = is_optional(type) ? &message->optional_type : &message->sequence_type;
    if (type.tag == TINFER_TENSOR) {
        /* ONNX has no way to give sizes without a data type. */
        if (is_new && !type.as.tensor->dtype)
            return TINFER_OK;
        message->tensor_type = is_new ? &new_tensor : message->tensor_type;
        if (message->tensor_type)
            TRY(write_tensor_type(state, type.as.tensor, numbers_only, message->tensor_type));
    } else if (is_map(type)) {
        new_map.has_key_type = true;
        new_map.key_type = tinfer_dtype_to_onnx((tinfer_dtype)type.as.items[1].as.integer);
        message->map_type = is_new ? &new_map : message->map_type;
        if (message->map_type)
            TRY(write_inner(state, type, numbers_only, &message->map_type->value_type,
                            &message->map_type->has_value_type));
    } else {
        *wrapper = is_new ? &new_wrapper : *wrapper;
        if (*wrapper)
            TRY(write_inner(state, type, numbers_only, &(*wrapper)->elem_type,
                            &(*wrapper)->has_elem_type));
        if (is_new && !new_wrapper.has_elem_type)
            return TINFER_OK;
    }
    return pack(state, memory, message, declared);
}

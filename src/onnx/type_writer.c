/* Writing an inferred type into a declared one. */
#include "onnx/types.h"

#include "onnx/sizes.h"

static tinfer_status write_size(walk *state, tinfer_dim size, writing mode, Wire__Dimension *dim)
{
    const char *name = tinfer_dim_name(state->context, size);
    bool is_open =
        mode == WRITE_ANEW ||
        (mode == WRITE_GAPS && (dim->has_dim_value ? dim->dim_value < 1 : !dim->dim_param.len));

    if (!is_open && !is_number(size))
        return TINFER_OK;
    *dim = (Wire__Dimension){.base = dim->base,
                             .has_dim_value = is_number(size),
                             .dim_value = size,
                             .has_dim_param = !is_number(size) && size != TINFER_DIM_UNKNOWN};
    if (name)
        dim->dim_param = bytes_of(name);
    return dim->has_dim_param && !name ? size_text(state, size, &dim->dim_param) : TINFER_OK;
}

static tinfer_status write_tensor_type(walk *state, tensor type, writing mode,
                                       Wire__TensorType *declared)
{
    Wire__Dimension *dims;

    if (mode == WRITE_ANEW && declared->shape && declared->shape->n_dim != (size_t)type->rank)
        declared->shape = NULL;
    if (type->dtype) {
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
        TRY(write_size(state, type->sizes[i], mode, declared->shape->dim[i]));
    return TINFER_OK;
}

static tinfer_status write_inner(walk *state, tinfer_value container, writing mode,
                                 byte_string *declared, protobuf_c_boolean *is_declared)
{
    tinfer_value inner;

    TRY(held_type(state, container, &inner));
    TRY(write_type(state, &state->scratch, inner, mode, declared));
    *is_declared |= declared->len != 0;
    return TINFER_OK;
}

static bool is_of_kind(const Wire__Type *declared, tinfer_value type)
{
    return type.tag == TINFER_TENSOR ? declared->tensor_type || declared->sparse_tensor_type
           : is_map(type)            ? declared->map_type != NULL
           : is_optional(type)       ? declared->optional_type != NULL
                                     : declared->sequence_type != NULL;
}

/* Unless it is written anew, a declared type of another kind is left as it is. */
tinfer_status write_type(walk *state, arena *memory, tinfer_value type, writing mode,
                         byte_string *declared)
{
    Wire__Type empty = WIRE__TYPE__INIT, *message = &empty;
    Wire__TensorType new_tensor = WIRE__TENSOR_TYPE__INIT;
    Wire__Wrapper new_wrapper = WIRE__WRAPPER__INIT, **wrapper;
    Wire__MapType new_map = WIRE__MAP_TYPE__INIT;
    bool is_new;

    if (declared->len)
        TRY(unpack(state, &state->scratch, &wire__type__descriptor, *declared, &message));
    if (mode == WRITE_ANEW && !is_unknown_type(type) && !is_of_kind(message, type))
        *message = (Wire__Type){.base = message->base};
    is_new = !message->tensor_type && !message->sparse_tensor_type && !message->sequence_type &&
             !message->optional_type && !message->map_type && !message->has_opaque_type;
    wrapper = is_optional(type) ? &message->optional_type : &message->sequence_type;
    if (type.tag == TINFER_TENSOR) {
        /* ONNX has no way to give sizes without a data type. */
        if (is_new && !type.as.tensor->dtype)
            return TINFER_OK;
        message->tensor_type = is_new ? &new_tensor : message->tensor_type;
        if (message->tensor_type)
            TRY(write_tensor_type(state, type.as.tensor, mode, message->tensor_type));
    } else if (is_map(type)) {
        new_map.has_key_type = true;
        new_map.key_type = tinfer_dtype_to_onnx((tinfer_dtype)type.as.items[1].as.integer);
        message->map_type = is_new || (mode == WRITE_ANEW && message->map_type &&
                                       message->map_type->key_type != new_map.key_type)
                                ? &new_map
                                : message->map_type;
        if (message->map_type)
            TRY(write_inner(state, type, mode, &message->map_type->value_type,
                            &message->map_type->has_value_type));
    } else {
        *wrapper = is_new ? &new_wrapper : *wrapper;
        if (*wrapper)
            TRY(write_inner(state, type, mode, &(*wrapper)->elem_type, &(*wrapper)->has_elem_type));
        if (is_new && !new_wrapper.has_elem_type)
            return TINFER_OK;
    }
    return pack(state, memory, message, declared);
}

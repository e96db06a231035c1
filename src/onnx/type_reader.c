/* Reading a declared type. */
#include "onnx/types.h"

#include "onnx/labels.h"

static tinfer_status read_tensor_type(walk *state, const Wire__TensorType *declared, reading mode,
                                      tinfer_value *type)
{
    size_t rank = declared->shape ? declared->shape->n_dim : 0;
    tinfer_tensor *read;
    tinfer_dim *sizes;

    if (rank > MAX_RANK)
        return fail_walk(state, TINFER_OVER_LIMIT, "a type has rank {d}, past the limit of {d}",
                         rank, (size_t)MAX_RANK);
    TRY(copy_tensor(state, &unknown_tensor, (int)rank, &read, &sizes));
    read->dtype = tinfer_dtype_from_onnx(declared->elem_type);
    read->rank = declared->shape ? (int32_t)rank : TINFER_RANK_UNKNOWN;
    for (size_t i = 0; i < rank; i++) {
        const Wire__Dimension *dim = declared->shape->dim[i];

        if (dim->has_dim_value && dim->dim_value >= (mode == AS_INPUT ? 0 : 1))
            sizes[i] = dim->dim_value;
        else
            TRY(read_label(state, dim->dim_param, mode, &sizes[i]));
    }
    *type = tinfer_tensor_value(read);
    return TINFER_OK;
}

static tinfer_status read_nested(walk *state, byte_string bytes, reading mode, int depth,
                                 tinfer_value *type)
{
    Wire__Type *declared;
    tinfer_value inner;

    *type = UNKNOWN_TYPE;
    if (!bytes.len)
        return TINFER_OK;
    if (depth == MAX_TYPE_DEPTH)
        return fail_walk(state, TINFER_OVER_LIMIT,
                         "a type's nesting is over the limit of {d} levels",
                         (size_t)MAX_TYPE_DEPTH);
    TRY(unpack(state, &state->scratch, &wire__type__descriptor, bytes, &declared));
    if (declared->tensor_type || declared->sparse_tensor_type)
        return read_tensor_type(
            state, declared->tensor_type ? declared->tensor_type : declared->sparse_tensor_type,
            mode, type);
    if (declared->sequence_type) {
        TRY(read_nested(state, declared->sequence_type->elem_type, mode, depth + 1, &inner));
        return keep_container(state, SEQUENCE_OF(inner, TINFER_DIM_UNKNOWN), type);
    }
    if (declared->optional_type) {
        TRY(read_nested(state, declared->optional_type->elem_type, mode, depth + 1, &inner));
        return keep_container(state, OPTIONAL_OF(inner), type);
    }
    if (!declared->map_type)
        return TINFER_OK;
    TRY(read_nested(state, declared->map_type->value_type, mode, depth + 1, &inner));
    return keep_container(
        state, MAP_OF(tinfer_dtype_from_onnx(declared->map_type->key_type), inner), type);
}

tinfer_status read_type(walk *state, byte_string declared, reading mode, tinfer_value *type)
{
    return read_nested(state, declared, mode, 0, type);
}

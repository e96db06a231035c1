/* Reading a declared type. */
#include "onnx/types.h"

#include "types/ascii.h"

/* Of a name or a number; any other character stands alone. */
static size_t word_length(const char *text)
{
    size_t length = 0;

    while (is_name_part(text[length]))
        length++;
    return length ? length : 1;
}

static const tinfer_binding *find_binding(walk *state, const char *name, size_t length)
{
    for (size_t i = 0; i < state->binding_count; i++) {
        if (spells((byte_string){length, (uint8_t *)name}, state->bindings[i].name)) {
            state->bindings_used[i] = true;
            return &state->bindings[i];
        }
    }
    return NULL;
}

/* Puts numbers in the place of the bound names. */
static void bind_names(walk *state, const char *text, line *bound)
{
    for (size_t length; *text; text += length) {
        const tinfer_binding *binding = find_binding(state, text, length = word_length(text));

        if (binding)
            write_line(state, bound, "{d}", (size_t)binding->value);
        for (size_t i = 0; !binding && i < length; i++)
            write_line(state, bound, "{s}", (char[]){text[i], '\0'});
    }
}

/* "past + 1" is an expression. A text that is none, or could be negative as "batch-size" could, is
 * one name. */
static tinfer_status read_named_size(walk *state, byte_string name, tinfer_dim *size)
{
    char text[MAX_NAME_BYTES + 1] = {0};
    const tinfer_binding *binding;
    tinfer_status status;
    int64_t least, most;
    line bound;

    *size = TINFER_DIM_UNKNOWN;
    if (!name.len || name.len > MAX_NAME_BYTES || memchr(name.data, '\0', name.len) ||
        spells(name, "?") || spells(name, "None") || spells(name, "-1"))
        return TINFER_OK;
    binding = find_binding(state, memcpy(text, name.data, name.len), name.len);
    if (binding) {
        *size = binding->value;
        return TINFER_OK;
    }
    if (word_length(text) == name.len && is_name_start(*text))
        return tinfer_dim_symbol(state->context, text, 1, INT64_MAX, size, state->error);
    bound.length = 0;
    bind_names(state, text, &bound);
    /* An expression that was cut off may read as another. */
    if (bound.length == sizeof bound.text - 1)
        return TINFER_OK;
    status = tinfer_dim_parse(state->context, bound.text, bound.length, size, NULL);
    if (status == TINFER_NO_MEMORY)
        return out_of_memory(state);
    tinfer_dim_bounds(state->context, *size, &least, &most);
    if (status == TINFER_OK && !strchr(text, '#') &&
        (least >= 0 || (strpbrk(text, "( ") && !is_number(*size))))
        return TINFER_OK;
    return tinfer_dim_symbol(state->context, text, 1, INT64_MAX, size, state->error);
}

static tinfer_status read_tensor_type(walk *state, const Wire__TensorType *declared, bool is_input,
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

        if (dim->has_dim_value && dim->dim_value >= 0)
            sizes[i] = dim->dim_value;
        else
            TRY(read_named_size(state, dim->dim_param, &sizes[i]));
        if (is_input && sizes[i] == TINFER_DIM_UNKNOWN)
            TRY(tinfer_dim_symbol(state->context, NULL, 1, INT64_MAX, &sizes[i], state->error));
    }
    *type = tinfer_tensor_value(read);
    return TINFER_OK;
}

static tinfer_status read_nested(walk *state, byte_string bytes, bool is_input, int depth,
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
            is_input, type);
    if (declared->sequence_type) {
        TRY(read_nested(state, declared->sequence_type->elem_type, false, depth + 1, &inner));
        return keep_container(state, SEQUENCE_OF(inner, TINFER_DIM_UNKNOWN), type);
    }
    if (declared->optional_type) {
        TRY(read_nested(state, declared->optional_type->elem_type, false, depth + 1, &inner));
        return keep_container(state, OPTIONAL_OF(inner), type);
    }
    if (!declared->map_type)
        return TINFER_OK;
    TRY(read_nested(state, declared->map_type->value_type, false, depth + 1, &inner));
    return keep_container(
        state, MAP_OF(tinfer_dtype_from_onnx(declared->map_type->key_type), inner), type);
}

tinfer_status read_type(walk *state, byte_string declared, bool is_input, tinfer_value *type)
{
    return read_nested(state, declared, is_input, 0, type);
}

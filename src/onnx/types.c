#include "onnx/types.h"

#include "onnx/sizes.h"

const tinfer_tensor unknown_tensor = {.rank = TINFER_RANK_UNKNOWN};

tinfer_status copy_tensor(walk *state, tensor original, int spare, tinfer_tensor **copy,
                          tinfer_dim **sizes)
{
    ALLOCATE(*copy, &state->scratch, 1);
    ALLOCATE(*sizes, &state->scratch, (size_t)(spare + (original->rank > 0 ? original->rank : 0)));
    for (int i = 0; i < original->rank; i++)
        (*sizes)[i] = original->sizes[i];
    **copy = (tinfer_tensor){.dtype = original->dtype, .rank = original->rank, .sizes = *sizes};
    return TINFER_OK;
}

tinfer_status keep_container(walk *state, tinfer_value container, tinfer_value *kept)
{
    tinfer_value *items;

    ALLOCATE(items, &state->scratch, container.length);
    *kept = tinfer_tuple(memcpy(items, container.as.items, container.length * sizeof *items),
                         container.length);
    return TINFER_OK;
}

tinfer_status item_type(walk *state, tinfer_value sequence, tinfer_value *item)
{
    held_tensor *room;

    ALLOCATE(room, &state->scratch, 1);
    *item = common_item(sequence, room);
    return TINFER_OK;
}

bool are_alike(tinfer_value one, tinfer_value other)
{
    return (one.tag == TINFER_TENSOR && other.tag == TINFER_TENSOR) ||
           (is_any_sequence(one) && is_any_sequence(other)) ||
           (is_optional(one) && is_optional(other)) ||
           (is_map(one) && is_map(other) &&
            one.as.items[1].as.integer == other.as.items[1].as.integer);
}

tinfer_status held_type(walk *state, tinfer_value container, tinfer_value *held)
{
    if (is_any_sequence(container))
        return item_type(state, container, held);
    *held = inner_type(container);
    return TINFER_OK;
}

static tinfer_status hold_instead(walk *state, tinfer_value *container, tinfer_value held,
                                  tinfer_dim length)
{
    if (is_any_sequence(*container))
        return keep_container(state, SEQUENCE_OF(held, length), container);
    if (is_optional(*container))
        return keep_container(state, OPTIONAL_OF(held), container);
    return keep_container(state, MAP_OF((tinfer_dtype)container->as.items[1].as.integer, held),
                          container);
}

static tinfer_status refine_tensor(walk *state, tinfer_value *type, tensor declared, bool *agrees)
{
    tensor inferred = type->as.tensor;
    tinfer_tensor *refined;
    tinfer_dim *sizes;

    *agrees = (!inferred->dtype || !declared->dtype || inferred->dtype == declared->dtype) &&
              (inferred->rank < 0 || declared->rank < 0 || inferred->rank == declared->rank);
    TRY(copy_tensor(state, inferred->rank < 0 ? declared : inferred, 0, &refined, &sizes));
    for (int i = 0; *agrees && i < declared->rank; i++) {
        if (sizes[i] == TINFER_DIM_UNKNOWN)
            sizes[i] = declared->sizes[i];
        *agrees = !is_number(sizes[i]) || !is_number(declared->sizes[i]) ||
                  sizes[i] == declared->sizes[i];
    }
    refined->dtype = inferred->dtype ? inferred->dtype : declared->dtype;
    refined->contents = inferred->contents;
    if (*agrees)
        *type = tinfer_tensor_value(refined);
    return TINFER_OK;
}

tinfer_status refine_type(walk *state, tinfer_value *type, tinfer_value declared, bool *agrees)
{
    tinfer_value held, declared_held;

    *agrees = is_unknown_type(*type) || is_unknown_type(declared) || are_alike(*type, declared);
    if (is_unknown_type(*type))
        *type = declared;
    if (!*agrees || is_unknown_type(declared))
        return TINFER_OK;
    if (type->tag == TINFER_TENSOR)
        return refine_tensor(state, type, declared.as.tensor, agrees);
    TRY(held_type(state, *type, &held));
    TRY(held_type(state, declared, &declared_held));
    TRY(refine_type(state, &held, declared_held, agrees));
    return is_itemized_sequence(*type) ? TINFER_OK
                                       : hold_instead(state, type, held, sequence_length(*type));
}

static size_t held_count(tensor self)
{
    const tinfer_value *held = self->contents;

    return !held || held->tag == TINFER_TUPLE                  ? 0
           : held->tag == TINFER_LIST || holds_integers(*held) ? held->length
                                                               : 1;
}

tinfer_dim integer_at(tensor self, size_t index)
{
    tinfer_value element;

    if (index >= held_count(self))
        return TINFER_DIM_UNKNOWN;
    element = *self->contents;
    if (element.tag == TINFER_LIST || holds_integers(element))
        element = list_item(element, index);
    return element.tag == TINFER_SYMINT ||
                   (element.tag == TINFER_INT && is_number(element.as.integer))
               ? element.as.integer
               : TINFER_DIM_UNKNOWN;
}

/* What overflows is unknown. */
static tinfer_status blend_dims(walk *state, tinfer_dim *one, tinfer_dim other, tinfer_dim weight)
{
    const tinfer_dim_operation steps[] = {TINFER_DIM_SUBTRACT, TINFER_DIM_MULTIPLY, TINFER_DIM_ADD};
    const tinfer_dim operands[] = {*one, weight, *one};
    tinfer_status status = TINFER_OK;
    bool is_partial = weight == TINFER_DIM_UNKNOWN;

    if (*one == other)
        return TINFER_OK;
    /* The one that has no say must still have a value. */
    for (int i = 0; i < 2 && !is_partial; i++)
        TRY(may_divide_by_zero(state, i ? other : *one, &is_partial));
    *one = is_partial ? TINFER_DIM_UNKNOWN : other;
    for (int i = 0; i < 3 && status == TINFER_OK; i++)
        status = tinfer_dim_compute(state->context, steps[i], *one, operands[i], one, NULL);
    if (status != TINFER_OK)
        *one = TINFER_DIM_UNKNOWN;
    return status == TINFER_NO_MEMORY ? out_of_memory(state) : TINFER_OK;
}

static tinfer_status blend_tensors(walk *state, tinfer_value *type, tensor other, tinfer_dim weight)
{
    tensor one = type->as.tensor;
    size_t count = held_count(one);
    bool has_integers = count && count <= MAX_CONTENTS && count == held_count(other) &&
                        one->rank == other->rank && one->dtype == other->dtype &&
                        (one->dtype == TINFER_I64 || one->dtype == TINFER_B8);
    tinfer_value *contents;
    tinfer_tensor *joint;
    tinfer_dim *sizes;

    TRY(copy_tensor(state, one, 0, &joint, &sizes));
    *type = tinfer_tensor_value(joint);
    joint->dtype = one->dtype ? one->dtype : other->dtype;
    joint->rank = one->rank == other->rank ? one->rank : TINFER_RANK_UNKNOWN;
    for (int i = 0; i < joint->rank; i++) {
        has_integers &= sizes[i] == other->sizes[i];
        TRY(blend_dims(state, &sizes[i], other->sizes[i], weight));
    }
    if (!has_integers)
        return TINFER_OK;
    ALLOCATE(contents, &state->scratch, count + 1);
    *contents = tinfer_list(contents + 1, count);
    joint->contents = contents;
    for (size_t i = 0; i < count; i++) {
        tinfer_dim element = integer_at(one, i);

        TRY(blend_dims(state, &element, integer_at(other, i), weight));
        contents[i + 1] = is_number(element) ? tinfer_int(element) : tinfer_symint(element);
    }
    return TINFER_OK;
}

/* Either may stand for an optional that holds it. */
tinfer_status blend_types(walk *state, tinfer_value *type, tinfer_value other, tinfer_dim weight)
{
    tinfer_dim length = sequence_length(*type), other_length = sequence_length(other);
    tinfer_value held, other_held;

    if (tinfer_value_equal(*type, other))
        return TINFER_OK;
    if (is_optional(*type) && !is_optional(other))
        TRY(keep_container(state, OPTIONAL_OF(other), &other));
    else if (is_optional(other) && !is_optional(*type))
        TRY(keep_container(state, OPTIONAL_OF(*type), type));
    if (!are_alike(*type, other)) {
        *type = UNKNOWN_TYPE;
        return TINFER_OK;
    }
    if (type->tag == TINFER_TENSOR)
        return blend_tensors(state, type, other.as.tensor, weight);
    TRY(held_type(state, length == 0 ? other : *type, &held));
    TRY(held_type(state, other_length == 0 ? *type : other, &other_held));
    /* Equal items too are made anew, so that the result has one form whatever their flags. */
    TRY(held.tag == TINFER_TENSOR && other_held.tag == TINFER_TENSOR
            ? blend_tensors(state, &held, other_held.as.tensor, TINFER_DIM_UNKNOWN)
            : widen_type(state, &held, other_held));
    TRY(blend_dims(state, &length, other_length, weight));
    return hold_instead(state, type, held, length);
}

tinfer_status widen_type(walk *state, tinfer_value *type, tinfer_value other)
{
    return blend_types(state, type, other, TINFER_DIM_UNKNOWN);
}

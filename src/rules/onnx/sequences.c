/* Sequences and optionals. */
#include "rules/onnx/contents.h"
#include "rules/onnx/slicing.h"

/* A longer sequence has one type for all its items, so that building it up takes linear time. */
enum { MAX_ITEMIZED = 256 };

static tinfer_status output_items(rule_call *call, const tinfer_value *items, uint32_t count)
{
    held_tensor room;

    if (count <= MAX_ITEMIZED)
        return output_type(call, tinfer_list(items, count));
    return output_type(call, SEQUENCE_OF(common_item(tinfer_list(items, count), &room), count));
}

static tinfer_status output_number(rule_call *call, tinfer_dim number)
{
    tinfer_value *element;

    TRY(output_sizes(call, NO_DIMS));
    if (begin_contents(call, &element))
        *element = dim_element(number);
    return TINFER_OK;
}

ONNX_RULE onnx_sequence_empty(rule_call *call, any_value data_type)
{
    tinfer_tensor item = UNKNOWN_TENSOR;

    call->dtypes[0] = TINFER_F32;
    TRY(choose_dtype(call, 0, data_type));
    item.dtype = call->dtypes[0];
    return output_type(call, SEQUENCE_OF(tinfer_tensor_value(&item), 0));
}

ONNX_RULE onnx_sequence_of(rule_call *call, any_value inputs)
{
    return output_items(call, inputs->as.items, inputs->length);
}

ONNX_RULE onnx_sequence_length(rule_call *call, any_value sequence)
{
    return output_number(call, sequence_length(*sequence));
}

/* -1 unless the sequence is itemized and the position known. `spare` lets it be the length. */
static tinfer_status find_item(rule_call *call, any_value sequence, tinfer_dim position, int spare,
                               int64_t *index)
{
    tinfer_dim length = sequence_length(*sequence);

    *index = -1;
    if (!is_number(position) || !is_number(length))
        return TINFER_OK;
    REQUIRE(position >= -length && position - spare < length,
            "the position {} is out of range for a sequence of {}", position, length);
    if (is_itemized_sequence(*sequence))
        *index = position < 0 ? position + length : position;
    return TINFER_OK;
}

ONNX_RULE onnx_sequence_at(rule_call *call, any_value sequence, tinfer_dim position)
{
    held_tensor room;
    int64_t index;

    TRY(find_item(call, sequence, position, 0, &index));
    return output_type(call, index < 0 ? common_item(*sequence, &room) : sequence->as.items[index]);
}

/* The sequence with the item at `index` taken out, or with `added` put in before it. */
static tinfer_status output_edited(rule_call *call, any_value sequence, int64_t index,
                                   optional_tensor added)
{
    tinfer_value *items = reserve(call, (sequence->length + 1) * sizeof *items);
    uint32_t count = 0;

    if (!items)
        return TINFER_BUFFER_TOO_SMALL;
    for (int64_t i = 0; i <= sequence->length; i++) {
        if (added && i == index)
            items[count++] = tinfer_tensor_value(added);
        if (i < sequence->length && (added || i != index))
            items[count++] = sequence->as.items[i];
    }
    return output_items(call, items, count);
}

ONNX_RULE onnx_sequence_insert(rule_call *call, any_value sequence, loose_tensor added,
                               optional_int position)
{
    tinfer_dim length = sequence_length(*sequence);
    tinfer_value lone = tinfer_tensor_value(added);
    held_tensor room, item;
    tensor common = common_item(*sequence, &room).as.tensor;
    int64_t index;

    REQUIRE(!common->dtype || !added->dtype || common->dtype == added->dtype,
            "cannot put {t} into a sequence of {t}", added->dtype, common->dtype);
    TRY(find_item(call, sequence, position.given ? position.value : length, 1, &index));
    if (length == 0)
        return output_items(call, &lone, 1);
    if (index >= 0)
        return output_edited(call, sequence, index, added);
    hold_tensor(&item, common);
    widen_tensor(&item, added);
    length = dim_add(call, length, 1);
    return output_type(call, SEQUENCE_OF(tinfer_tensor_value(&item.tensor), length));
}

ONNX_RULE onnx_sequence_erase(rule_call *call, any_value sequence, optional_int position)
{
    tinfer_dim left = dim_sub(call, sequence_length(*sequence), 1);
    held_tensor room;
    int64_t index;

    REQUIRE(left != -1, "cannot erase from an empty sequence");
    TRY(find_item(call, sequence, position.given ? position.value : -1, 0, &index));
    if (index >= 0 && left > 0)
        return output_edited(call, sequence, index, NULL);
    return output_type(call, SEQUENCE_OF(common_item(*sequence, &room), left));
}

static void remove_dim(held_tensor *held, int dim)
{
    for (held->tensor.rank--; dim < held->tensor.rank; dim++)
        held->sizes[dim] = held->sizes[dim + 1];
}

/* Makes one sequence of the outputs so far. */
static tinfer_status gather_outputs(rule_call *call)
{
    tinfer_output *first = call->result->outputs;
    uint32_t count = (uint32_t)(call->next_output - first);
    tinfer_value *items = reserve(call, count * sizeof *items);

    if (!items)
        return TINFER_BUFFER_TOO_SMALL;
    for (uint32_t i = 0; i < count; i++) {
        first[i].tensor.dtype = call->dtypes[0];
        items[i] = tinfer_tensor_value(&first[i].tensor);
    }
    TRY(output_items(call, items, count));
    *first = *last_output(call);
    drop_outputs_from(call, first + 1);
    return TINFER_OK;
}

/* Parts of one size, of which the last may be smaller. */
static tinfer_status output_chunks(rule_call *call, held_tensor *item, int dim, tinfer_dim size)
{
    tinfer_dim whole = item->sizes[dim], count;

    REQUIRE(must_be_at_most(call, 1, size), "expected a positive split, but got {}", size);
    count = dim_ceil_div(call, whole, size);
    if (count < 1 || count > MAX_ITEMIZED) {
        item->sizes[dim] = dim_mod(call, whole, size) == 0 || size == 1 ? size : UNKNOWN;
        return output_type(call, SEQUENCE_OF(tinfer_tensor_value(&item->tensor), count));
    }
    for (int i = 1; i < count; i++)
        TRY(output_resized(call, &item->tensor, dim, size));
    TRY(output_resized(call, &item->tensor, dim,
                       dim_sub(call, whole, dim_mul(call, count - 1, size))));
    return gather_outputs(call);
}

ONNX_RULE onnx_split_to_sequence(rule_call *call, loose_tensor input, any_value split, int64_t axis,
                                 bool keep_dims)
{
    int_list sizes = as_onnx_ints(call, split);
    tinfer_dim count = UNKNOWN;
    held_tensor item;
    int dim = 0;

    hold_tensor(&item, input);
    call->dtypes[0] = input->dtype;
    if (input->rank < 0)
        return output_type(call, SEQUENCE_OF(tinfer_tensor_value(&item.tensor), UNKNOWN));
    TRY(wrap_axis(call, axis, input->rank, &dim));
    if (sizes.given && split->as.tensor->rank == 0) {
        if (keep_dims)
            return output_chunks(call, &item, dim, item_or(sizes, 0, UNKNOWN));
        /* ONNX Runtime drops the dim, as PyTorch's `unbind` counts on; the standard keeps it. */
        item.tensor.rank = TINFER_RANK_UNKNOWN;
        count = item_or(sizes, 0, UNKNOWN) == 1 ? input->sizes[dim] : UNKNOWN;
        return output_type(call, SEQUENCE_OF(tinfer_tensor_value(&item.tensor), count));
    }
    if (sizes.count > 0) {
        TRY(onnx_split(call, input, sizes, SOME_INT(dim), NO_INT, NO_INT));
        return gather_outputs(call);
    }
    item.sizes[dim] = sizes.given ? UNKNOWN : 1;
    count = sizes.given ? UNKNOWN : input->sizes[dim];
    if (!sizes.given && !keep_dims)
        remove_dim(&item, dim);
    return output_type(call, SEQUENCE_OF(tinfer_tensor_value(&item.tensor), count));
}

ONNX_RULE onnx_concat_sequence(rule_call *call, any_value sequence, int64_t axis, bool new_axis)
{
    tinfer_dim length = sequence_length(*sequence);
    held_tensor room;
    tensor item = common_item(*sequence, &room).as.tensor;
    shape sizes;
    int dim;

    call->dtypes[0] = item->dtype;
    if (item->rank < 0)
        return TINFER_OK;
    if (is_itemized_sequence(*sequence) && !new_axis)
        return onnx_concat(call, as_tensor_list(sequence), SOME_INT(axis));
    TRY(wrap_axis(call, axis, item->rank + new_axis, &dim));
    if (!new_axis)
        return output_resized(call, item, dim, dim_mul(call, item->sizes[dim], length));
    shape_set(&sizes, sizes_between(item, 0, dim));
    shape_push(&sizes, length);
    shape_append(&sizes, sizes_between(item, dim, item->rank));
    return output_sizes(call, shape_sizes(&sizes));
}

ONNX_RULE onnx_optional(rule_call *call, any_value input, any_value type)
{
    REQUIRE(!is_none(input) || !is_none(type), "expected an input or the attribute type");
    return output_type(call, OPTIONAL_OF(is_none(input) ? *type : *input));
}

ONNX_RULE onnx_optional_element(rule_call *call, any_value input)
{
    return output_type(call, is_optional(*input) ? inner_type(*input) : *input);
}

ONNX_RULE onnx_has_element(rule_call *call, any_value input)
{
    return output_number(call, is_optional(*input) || is_unknown_type(*input) ? UNKNOWN
                                                                              : !is_none(input));
}

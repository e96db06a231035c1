#include "rules/onnx/contents.h"
#include "types/symbols/bounds.h"

bool have_ranks(any_value list)
{
    for (uint32_t i = 0; i < list->length; i++)
        if (!has_rank(&list->as.items[i]))
            return false;
    return true;
}

int_list as_onnx_ints(rule_call *call, any_value value)
{
    bool is_tensor = value->tag == TINFER_TENSOR;
    int64_t count = is_tensor ? known_element_count(value->as.tensor) : value->length;
    tinfer_dim *items;

    if (is_none(value) || value->tag == TINFER_INT)
        return as_int_list(value);
    if (count < 0 || (is_tensor && !has_elements(value->as.tensor) && count > MAX_CONTENTS))
        return INTS(NULL, -1);
    items = reserve_or_note(call, (size_t)count * sizeof *items);
    for (int i = 0; items && i < count; i++)
        items[i] = is_tensor ? integer_of(call, element_at(value->as.tensor, i))
                             : clamped_to_dim(value->as.integers[i]);
    return INTS(items, items ? (int)count : -1);
}

tinfer_dim as_onnx_int(rule_call *call, any_value value)
{
    if (value->tag != TINFER_TENSOR)
        return is_none(value) ? UNKNOWN : value->as.integer;
    return integer_of(call, sole_element(value->as.tensor));
}

optional_int as_optional_onnx_int(rule_call *call, any_value value)
{
    return is_none(value) ? NO_INT : SOME_INT(as_onnx_int(call, value));
}

bool are_all_numbers(int_list list)
{
    for (int i = 0; i < list.count; i++)
        if (!is_number(list.items[i]))
            return false;
    return list.count >= 0;
}

tinfer_status wrap_axes(rule_call *call, int_list axes, int count, int rank, dim_order wrapped)
{
    dim_set seen = 0;

    TRY(require_length(call, axes, "axes", count));
    REQUIRE(count <= rank, "expected at most {} axes, but got {}", rank, count);
    for (int i = 0, axis; i < count; i++) {
        TRY(wrap_axis(call, item_or(axes, i, i), rank, &axis));
        REQUIRE(!(seen & DIM_BIT(axis)), "axis {} is listed more than once", axis);
        seen |= DIM_BIT(axis);
        wrapped[i] = (uint8_t)axis;
    }
    return TINFER_OK;
}

tinfer_status merge_size(rule_call *call, tinfer_dim *size, tensor owner, int dim)
{
    TRY(require_size(call, owner, dim, *size));
    *size = simpler_size(call, *size, size_at(owner, dim));
    return TINFER_OK;
}

tinfer_status require_stretchable(rule_call *call, loose_tensor self, int_list sizes)
{
    shape joint;

    if (self->rank < 0)
        return TINFER_OK;
    TRY(require_rank_between(call, self, 0, sizes.count));
    shape_set(&joint, sizes);
    TRY(broadcast_into(call, &joint, sizes_of(self), self));
    for (int i = 0; i < sizes.count; i++)
        REQUIRE(must_equal(call, joint.sizes[i], sizes.items[i]),
                "expected {a} to broadcast to size {} at dim {}, but got {}", ARG(self),
                sizes.items[i], i, joint.sizes[i]);
    return TINFER_OK;
}

tinfer_dim fresh_size(rule_call *call, int64_t least, tinfer_dim most)
{
    int64_t bound = dim_range(call->symbols, most).most;

    return fresh_symbol(call->symbols, (range){least < bound ? least : bound, bound});
}

tinfer_status choose_dtype(rule_call *call, int return_index, any_value data_type)
{
    int64_t number = is_none(data_type) ? 0 : data_type->as.integer;

    if (!number)
        return TINFER_OK;
    call->dtypes[return_index] = tinfer_dtype_from_onnx(number == (int)number ? (int)number : 0);
    REQUIRE(call->dtypes[return_index], "{} is not the number of an ONNX data type", number);
    return TINFER_OK;
}

tinfer_status output_sizes(rule_call *call, int_list sizes)
{
    TRY(output_data_dependent(call, sizes));
    for (int i = 0; i < sizes.count; i++)
        REQUIRE(sizes.items[i] >= 0 || must_be_at_most(call, 0, sizes.items[i]),
                "the result would have the negative size {} at dim {}", sizes.items[i], i);
    return TINFER_OK;
}

tinfer_status output_unknown_sizes(rule_call *call, int rank)
{
    shape sizes;

    for (sizes.rank = 0; sizes.rank < rank;)
        shape_push(&sizes, UNKNOWN);
    return output_data_dependent(call, rank < 0 ? NO_LIST : shape_sizes(&sizes));
}

tinfer_status output_sizes_of(rule_call *call, loose_tensor self)
{
    return output_data_dependent(call, self->rank < 0 ? NO_LIST : sizes_of(self));
}

tinfer_status output_resized(rule_call *call, tensor self, int dim, tinfer_dim size)
{
    shape sizes;

    shape_set(&sizes, sizes_of(self));
    sizes.sizes[dim] = size;
    return output_sizes(call, shape_sizes(&sizes));
}

tinfer_status output_type(rule_call *call, tinfer_value type)
{
    tinfer_output *output = call->next_output;

    TRY(output_value(call, type));
    if (type.tag == TINFER_TENSOR)
        *output = (tinfer_output){.tensor = *output->value->as.tensor};
    return TINFER_OK;
}

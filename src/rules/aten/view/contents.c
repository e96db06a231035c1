#include "rules/aten/view/contents.h"

tinfer_status known_integers(rule_call *call, tensor self, int_list *elements)
{
    const tinfer_value *contents = self->contents;
    tinfer_dim count = element_count(call, self);
    int64_t *integers;

    *elements = count ? NO_LIST : NO_DIMS;
    if (!contents || count != (contents->tag == TINFER_INT ? 1 : contents->length))
        return TINFER_OK;
    if (contents->tag == TINFER_INT || contents->tag == TINFER_INT_LIST)
        *elements = as_int_list(contents);
    if (contents->tag != TINFER_LIST)
        return TINFER_OK;
    integers = reserve(call, contents->length * sizeof *integers);
    if (!integers)
        return TINFER_BUFFER_TOO_SMALL;
    for (uint32_t i = 0; i < contents->length; i++)
        if (!tinfer_get_int(contents->as.items[i], &integers[i]))
            return TINFER_OK;
    *elements = INTS(integers, (int)count);
    return TINFER_OK;
}

tinfer_status output_partly_known_along(rule_call *call, int_list sizes, int dim)
{
    dim_order order;

    if (sizes.count > MAX_RANK)
        return refuse_draft(call, sizes.count);
    for (int i = 0; i < sizes.count; i++) {
        if (sizes.items[i] == TINFER_DIM_UNKNOWN)
            return output_data_dependent(call, sizes);
        order[sizes.count - 1 - (i == dim ? 0 : i + (i < dim))] = (uint8_t)i;
    }
    return output_in_order(call, sizes, order);
}

tinfer_status output_partly_known(rule_call *call, int_list sizes)
{
    return output_partly_known_along(call, sizes, 0);
}

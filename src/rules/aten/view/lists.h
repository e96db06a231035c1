/* Lists of tensors that are made along the way. */
#ifndef TINFER_RULES_ATEN_VIEW_LISTS_H
#define TINFER_RULES_ATEN_VIEW_LISTS_H

#include "rules/kit/rule.h"

typedef tinfer_status tensor_family(rule_call *call, tensor self);

static inline tinfer_status reserve_list(rule_call *call, int count, tinfer_value **items)
{
    *items = reserve(call, (size_t)count * sizeof **items);
    return *items ? TINFER_OK : TINFER_BUFFER_TOO_SMALL;
}

/* Replaces each tensor by the output of `family` on it. None stays. */
static inline tinfer_status map_tensors(rule_call *call, tensor_list *list, tensor_family *family)
{
    tinfer_value *items;

    TRY(reserve_list(call, list->count, &items));
    for (int i = 0; i < list->count; i++) {
        items[i] = list->items[i];
        if (is_none(&items[i]))
            continue;
        LET(item, family(call, tensor_at(*list, i)));
        items[i] = tinfer_tensor_value(item);
    }
    list->items = items;
    return TINFER_OK;
}

#endif

/* Drafts that start from the geometry of another tensor. */
#ifndef TINFER_RULES_ATEN_VIEW_GEOMETRY_H
#define TINFER_RULES_ATEN_VIEW_GEOMETRY_H

#include "rules/aten/view/view.h"

ALWAYS_INLINE void set_dim(draft result, ptrdiff_t dim, tinfer_dim size, tinfer_dim stride)
{
    result.sizes[dim] = size;
    result.strides[dim] = stride;
}

ALWAYS_INLINE void copy_dim(draft result, ptrdiff_t dim, tensor source, ptrdiff_t source_dim)
{
    set_dim(result, dim, source->sizes[source_dim], source->strides[source_dim]);
}

/* Copies the dims of `source`, and leaves `added` more to be set after them. */
ALWAYS_INLINE tinfer_status draft_from(rule_call *call, tensor source, int added, draft *begun)
{
    TRY(begin_draft(call, source->rank + added, begun));
    FOR_ANY_ORDER(i, source->rank, copy_dim(*begun, i, source, i));
    return TINFER_OK;
}

/* The offset of the element at `index` along `dim`. */
ALWAYS_INLINE tinfer_dim offset_at(rule_call *call, tensor self, int dim, tinfer_dim index)
{
    if (index == 0)
        return self->offset;
    return dim_add(call, self->offset, dim_mul(call, index, self->strides[dim]));
}

/* The _copy form of a view is no view to the dispatcher. */
static inline tinfer_status resolve_for_copy(rule_call *call, tensor *self)
{
    return call->op->flags & OP_COPIES ? resolve_lazy(call, self) : TINFER_OK;
}

/* Notes an overflow of the element count, which finish_view trusts not to happen. */
ALWAYS_INLINE void check_element_count(rule_call *call, draft filled)
{
    tinfer_dim elements = 1;

    for (int i = 0; i < filled.rank; i++)
        if (filled.sizes[i] > 0 && __builtin_mul_overflow(elements, filled.sizes[i], &elements))
            call->notes |= NOTE_OVERFLOW;
}

#endif

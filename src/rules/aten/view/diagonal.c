/* Matrices built around their diagonals. */
#include "rules/aten/view/view.h"

RULE diag_embed(rule_call *call, tensor self, int64_t offset, int64_t dim1, int64_t dim2)
{
    tinfer_dim side;
    dim_set square;
    draft result;

    TRY(require_dim(call, self, -1));
    TRY(begin_draft(call, self->rank + 1, &result));
    TRY(wrap_dims(call, DIMS(dim1, dim2), result.rank, &square));
    side = offset < 0 ? dim_sub(call, size_at(self, -1), offset)
                      : dim_add(call, size_at(self, -1), offset);
    for (int i = 0, next = 0; i < result.rank; i++)
        result.sizes[i] = square & DIM_BIT(i) ? side : self->sizes[next++];
    return finish_contiguous(call, result);
}

RULE diagonal_embedded_or_taken(rule_call *call, tensor self, int64_t offset)
{
    TRY(require_rank_between(call, self, 1, 2));
    if (self->rank == 1)
        return diag_embed(call, self, offset, 0, 1);
    LET(diagonal, diagonal_of(call, self, offset, 0, 1));
    return output_contiguous(call, sizes_of(diagonal));
}

RULE diagflat(rule_call *call, tensor self, int64_t offset)
{
    LET(flat, output_contiguous(call, DIMS(element_count(call, self))));
    return diag_embed(call, flat, offset, 0, 1);
}

RULE fill_diagonal(rule_call *call, tensor self)
{
    TRY(require_rank_at_least(call, self, 2));
    for (int i = 1; self->rank > 2 && i < self->rank; i++)
        TRY(require_same_size(call, self, 0, self, i));
    return output_same(call, self);
}

RULE block_diag(rule_call *call, tensor_list blocks)
{
    tinfer_dim rows = blocks.count ? 0 : 1, columns = 0;

    for (int i = 0; i < blocks.count; i++) {
        tensor block = tensor_at(blocks, i);

        TRY(require_rank_between(call, block, 0, 2));
        rows = dim_add(call, rows, block->rank == 2 ? block->sizes[0] : 1);
        columns = dim_add(call, columns, block->rank ? size_at(block, -1) : 1);
    }
    return output_contiguous(call, DIMS(rows, columns));
}
